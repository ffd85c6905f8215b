/* Atomics on dual numbers, with many teams on one address. */
#include <string.h>

#include "core/device.h"
#include "pic/dual.h"
#include "support.h"

enum { TURNS = 40000 };

typedef struct {
    pic_dual number;
    uint64_t refused, torn, olds; /* the last sums the old values */
    pic_locks locks[TURNS / 1000];
} arena;

/* All stay whole, or within a few powers of two, so that every order gives the same bits. */
PIC_INLINE pic_dual operand_for(pic_atomic_operation operation, int turn)
{
    const bool scales = operation == PIC_ATOMIC_MULTIPLY || operation == PIC_ATOMIC_DIVIDE;
    pic_dual operand = {scales ? (turn % 7 ? 1 : -1) : turn * 37 % 1001, PIC_MOST_SLOPES, {0}};
    for (int k = 0; k < PIC_MOST_SLOPES; k++)
        operand.slope[k] = (k + 1) * (turn % 5);
    return operand;
}

/* Every number in these tests has derivatives in the ratio 1 : 2 : 3 and so on. */
PIC_INLINE bool is_torn(const pic_dual *a)
{
    bool differs = false;
    for (int k = 1; k < PIC_MOST_SLOPES; k++)
        differs |= a->slope[k] != (k + 1) * a->slope[0];
    return differs;
}

static const pic_dual FIRST = {500, PIC_MOST_SLOPES, {1, 2, 3, 4, 5, 6, 7, 8}};

typedef enum { LOCKED, LOCK_FREE, LOCK_TAKEN_OUT } manner;

PIC_INLINE void take_turn(arena *a, pic_atomic_operation operation, manner how, int turn)
{
    const pic_dual operand = operand_for(operation, turn);
    pic_dual before = {0}, after = {0};
    /* Threads that hold the locks of different tables keep each other out of nothing. */
    pic_locks *locks = &a->locks[how == LOCK_TAKEN_OUT ? turn / 1000 : 0];
    const pic_status status =
        how != LOCK_FREE ? pic_dual_update(locks, &a->number, operation, &operand, &before, &after)
        : operation == PIC_ATOMIC_ADD ? pic_dual_add(&a->number, &operand)
                                      : pic_dual_subtract(&a->number, &operand);
    pic_atomic_add(&a->refused, status != PIC_OK);
    pic_atomic_add(&a->torn, is_torn(&before) || is_torn(&after));
    pic_atomic_add(&a->olds, (uint64_t)(int64_t)before.value);
}

/* Whether the result is the serial one, and no thread has seen half of an update. */
static bool survives_contention(pic_atomic_operation operation, manner how)
{
    static arena host;
    const pic_device device = pic_device_open(0);
    host = (arena){.number = FIRST};
    arena *a = pic_device_clone(&device, &host, 1, sizeof host, &(pic_error){0});
#if PIC_OFFLOAD
#pragma omp target teams distribute parallel for device(device.id) is_device_ptr(a)
#else
#pragma omp parallel for num_threads(6)
#endif
    for (int turn = 0; turn < TURNS; turn++)
        take_turn(a, operation, how, turn);
    pic_download(&device, &host, a, sizeof host);
    pic_device_free(&device, a);

    pic_dual serial = FIRST;
    double put_in = FIRST.value;
    for (int turn = 0; turn < TURNS; turn++) {
        serial = pic_dual_combine(serial, operation, operand_for(operation, turn));
        put_in += operand_for(operation, turn).value;
    }
    bool is_serial = host.number.value == serial.value;
    for (int k = 0; k < PIC_MOST_SLOPES; k++)
        is_serial &= host.number.slope[k] == serial.slope[k];
    if (operation == PIC_ATOMIC_EXCHANGE) /* each value that went in has come out once */
        is_serial = (double)host.olds + host.number.value == put_in;
    assert_int_equal(host.refused, 0);
    return is_serial && !host.torn;
}

TEST(many_teams_give_the_serial_result)
{
    assert_true(survives_contention(PIC_ATOMIC_ADD, LOCK_FREE));
    assert_true(survives_contention(PIC_ATOMIC_SUBTRACT, LOCK_FREE));
    for (int operation = PIC_ATOMIC_ADD; operation <= PIC_ATOMIC_EXCHANGE; operation++)
        assert_true(survives_contention(operation, LOCKED));
}

/* A race needs two threads to meet, which on a busy machine takes some tries. */
TEST(without_the_lock_they_do_not)
{
    int tries = 1;
    while (tries < 5000 && survives_contention(PIC_ATOMIC_MULTIPLY, LOCK_TAKEN_OUT))
        tries++;
    assert_true(tries < 5000);
}

static pic_dual updated(pic_dual a, pic_atomic_operation operation, pic_dual b)
{
    static pic_locks locks;
    pic_dual before = {0}, after = {0}, number = a;
    assert_int_equal(pic_dual_update(&locks, &number, operation, &b, &before, &after), PIC_OK);
    assert_true(before.value == a.value && after.value == number.value);
    return number;
}

static void assert_dual(pic_dual found, double value, double first, double second)
{
    assert_true(found.count == 2 && found.value == value);
    assert_true(found.slope[0] == first && found.slope[1] == second);
}

TEST(the_rules_of_derivatives_hold)
{
    const pic_dual a = {6, 2, {1, 2}}, b = {2, 2, {4, -1}}, plain = {4, 0, {9, 9}};
    assert_dual(updated(a, PIC_ATOMIC_SUBTRACT, b), 4, -3, 3);
    assert_dual(updated(a, PIC_ATOMIC_MULTIPLY, b), 12, 26, -2);
    assert_dual(updated(a, PIC_ATOMIC_DIVIDE, b), 3, -5.5, 2.5);
    assert_dual(updated(a, PIC_ATOMIC_MINIMUM, b), 2, 4, -1);
    assert_dual(updated(a, PIC_ATOMIC_MAXIMUM, b), 6, 1, 2);
    assert_dual(updated(a, PIC_ATOMIC_MAXIMUM, (pic_dual){6, 2, {1, 3}}), 6, 1, 3);
    assert_dual(updated(a, PIC_ATOMIC_MULTIPLY, plain), 24, 4, 8);
    assert_dual(updated(a, PIC_ATOMIC_MINIMUM, plain), 4, 0, 0);
    pic_dual sum = a;
    assert_int_equal(pic_dual_add(&sum, &plain), PIC_OK);
    assert_dual(sum, 10, 1, 2);
}

TEST(different_counts_are_an_error)
{
    static pic_locks locks;
    pic_dual a = {6, 2, {1, 2}}, plain = {1, 0, {0}};
    const pic_dual b = {2, 3, {4, -1, 0}};
    assert_int_equal(pic_dual_add(&a, &b), PIC_ERR_INPUT);
    assert_int_equal(pic_dual_subtract(&a, &b), PIC_ERR_INPUT);
    assert_int_equal(pic_dual_add(&plain, &b), PIC_ERR_INPUT);
    assert_int_equal(pic_dual_update(&locks, &a, PIC_ATOMIC_MULTIPLY, &b, NULL, NULL),
                     PIC_ERR_INPUT);
    assert_int_equal(pic_dual_update(&locks, &a, PIC_ATOMIC_TEAM_ADD, &a, NULL, NULL),
                     PIC_ERR_INPUT);
    assert_dual(a, 6, 1, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_teams_give_the_serial_result),
        cmocka_unit_test(without_the_lock_they_do_not),
        cmocka_unit_test(the_rules_of_derivatives_hold),
        cmocka_unit_test(different_counts_are_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
