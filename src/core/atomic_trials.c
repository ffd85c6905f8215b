#include "core/atomic_trials.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "core/team.h"
#include "core/text.h"

const char *const pic_atomic_type_names[PIC_ATOMIC_TYPES] = {"int32",  "uint32", "int64",
                                                             "uint64", "float",  "double"};
const char *const pic_atomic_operation_names[PIC_ATOMIC_OPERATIONS] = {
    "add",     "subtract", "multiply",         "divide",    "minimum",
    "maximum", "exchange", "compare_and_swap", "fetch_add", "team_add"};

/* All values are whole, and below 2^24 in size, so that every type holds them exactly. */
enum { CALLS = 8192, DOUBLINGS = 16, START = 1 << DOUBLINGS };

/* From 1 to CALLS, each once, out of order. */
PIC_INLINE int ticket(int call)
{
    return 1 + (call * 37 + 11) % CALLS;
}

PIC_INLINE int factor(int call)
{
    return call % (CALLS / DOUBLINGS) ? 1 : 2;
}

#if PIC_OFFLOAD
#define TEAMS_ON(on, loop, ...)                                                                    \
    PIC_PRAGMA(omp target teams loop device((on)->id) if (target : !(on)->is_host)                 \
                   is_device_ptr(__VA_ARGS__))
#define ONE_TEAM(on, ...) TEAMS_ON(on, num_teams(1), __VA_ARGS__)
#define ALL_TEAMS(on, ...) TEAMS_ON(on, distribute parallel for, __VA_ARGS__)
#else
#define ONE_TEAM(on, ...)
#define ALL_TEAMS(on, ...) _Pragma("omp parallel for")
#endif

/* Defines try_TYPE, which sets seen[call] to the old value where there is one, and seen[CALLS] to
 * the last. `room` and `seen` are device memory. */
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define DEFINE_TRIAL(type)                                                                         \
    PIC_INLINE type call_of_##type(type *x, pic_atomic_operation operation, int call)              \
    {                                                                                              \
        const type mine = (type)ticket(call), by = (type)factor(call), none = 0, one = 1;          \
        type old = 0;                                                                              \
        switch (operation) {                                                                       \
        case PIC_ATOMIC_ADD:      _Pragma("omp atomic") *x += by; break;                           \
        case PIC_ATOMIC_SUBTRACT: _Pragma("omp atomic") *x -= by; break;                           \
        case PIC_ATOMIC_MULTIPLY: _Pragma("omp atomic") *x *= by; break;                           \
        case PIC_ATOMIC_DIVIDE:   _Pragma("omp atomic") *x /= by; break;                           \
        case PIC_ATOMIC_MINIMUM:                                                                   \
            _Pragma("omp atomic compare") if (mine < *x) { *x = mine; } break;                     \
        case PIC_ATOMIC_MAXIMUM:                                                                   \
            _Pragma("omp atomic compare") if (mine > *x) { *x = mine; } break;                     \
        case PIC_ATOMIC_EXCHANGE:                                                                  \
            _Pragma("omp atomic capture") { old = *x; *x = mine; } break;                          \
        case PIC_ATOMIC_COMPARE_AND_SWAP:                                                          \
            _Pragma("omp atomic compare capture") { old = *x; if (*x == none) { *x = mine; } }     \
            break;                                                                                 \
        default:                                                                                   \
            _Pragma("omp atomic capture") { old = *x; *x += one; }                                 \
        }                                                                                          \
        return old;                                                                                \
    }                                                                                              \
                                                                                                   \
    static void try_##type(const pic_device *device, pic_atomic_operation operation, int first,    \
                           void *room, double *seen)                                               \
    {                                                                                              \
        type *x = room;                                                                            \
        pic_upload(device, x, &(type){(type)first}, sizeof *x);                                    \
        if (operation == PIC_ATOMIC_TEAM_ADD) {                                                    \
            ONE_TEAM(device, seen)                                                                 \
            {                                                                                      \
                type local;                                                                        \
                PIC_TEAM_LOCAL(local)                                                              \
                PIC_THREADS(seen)                                                                  \
                {                                                                                  \
                    _Pragma("omp single") local = 0;                                               \
                    _Pragma("omp for")                                                             \
                    for (int call = 0; call < CALLS; call++)                                       \
                        seen[call] = (double)call_of_##type(&local, PIC_ATOMIC_TEAM_ADD, call);    \
                    _Pragma("omp single") seen[CALLS] = (double)local;                             \
                }                                                                                  \
            }                                                                                      \
            return;                                                                                \
        }                                                                                          \
        ALL_TEAMS(device, x, seen)                                                                 \
        for (int call = 0; call < CALLS; call++)                                                   \
            seen[call] = (double)call_of_##type(x, operation, call);                               \
        type last;                                                                                 \
        pic_download(device, &last, x, sizeof last);                                               \
        pic_upload(device, &seen[CALLS], &(double){(double)last}, sizeof *seen);                   \
    }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

DEFINE_TRIAL(int32_t)
DEFINE_TRIAL(uint32_t)
DEFINE_TRIAL(int64_t)
DEFINE_TRIAL(uint64_t)
DEFINE_TRIAL(float)
DEFINE_TRIAL(double)

static int first_value(pic_atomic_operation operation)
{
    const bool falls = operation == PIC_ATOMIC_SUBTRACT || operation == PIC_ATOMIC_DIVIDE ||
                       operation == PIC_ATOMIC_MINIMUM;
    return falls ? START : operation == PIC_ATOMIC_MULTIPLY;
}

/* Whether some order of the calls gives these values. */
static bool is_serial(pic_atomic_operation operation, const double *seen)
{
    const double last = seen[CALLS], n = CALLS;
    double sum = 0, squares = 0;
    for (int call = 0; call <= CALLS; call++) {
        sum += seen[call];
        squares += seen[call] * seen[call];
    }
    switch (operation) {
    case PIC_ATOMIC_ADD:
        return last == CALLS + DOUBLINGS;
    case PIC_ATOMIC_SUBTRACT:
        return last == START - CALLS - DOUBLINGS;
    case PIC_ATOMIC_MULTIPLY:
        return last == START;
    case PIC_ATOMIC_DIVIDE:
    case PIC_ATOMIC_MINIMUM:
        return last == 1;
    case PIC_ATOMIC_MAXIMUM:
        return last == CALLS;
    case PIC_ATOMIC_COMPARE_AND_SWAP: /* one call wins, and all others see its ticket */
        return last > 0 && sum == n * last && squares == n * last * last;
    default: /* each number from 0 to CALLS has been there once */
        return sum == n * (n + 1) / 2 && squares == n * (n + 1) * (2 * n + 1) / 6;
    }
}

static bool is_ruled_out(pic_atomic_type type, pic_atomic_operation operation, pic_error *err)
{
    enum { ALL = PIC_ATOMIC_TYPES * PIC_ATOMIC_OPERATIONS };
    const char *list = getenv("PIC_WITHOUT_ATOMICS");
    bool is_listed = false;
    for (size_t length; list && *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        const char *word = PIC_TEXT(64, "%.*s", (int)length, list);
        int k = 0;
        while (k < ALL &&
               strcasecmp(word, PIC_TEXT(64, "%s.%s", pic_atomic_type_names[k % PIC_ATOMIC_TYPES],
                                         pic_atomic_operation_names[k / PIC_ATOMIC_TYPES])) != 0)
            k++;
        if (k == ALL)
            pic_fail(err, PIC_ERR_INPUT,
                     "PIC_WITHOUT_ATOMICS: %s is not a TYPE.OPERATION of pic --device-info", word);
        is_listed |= k == (int)(operation * PIC_ATOMIC_TYPES + type);
    }
    return is_listed;
}

bool pic_atomic_works(const pic_device *device, pic_atomic_type type,
                      pic_atomic_operation operation, pic_error *err)
{
    static __typeof__(try_float) *const trials[PIC_ATOMIC_TYPES] = {
        try_int32_t, try_uint32_t, try_int64_t, try_uint64_t, try_float, try_double};
    double *seen = pic_alloc(CALLS + 1, sizeof *seen, err);
    double *on_device = pic_device_zeros(device, CALLS + 2, sizeof *seen, err);
    bool works = seen && on_device && !is_ruled_out(type, operation, err);
    if (works) {
        trials[type](device, operation, first_value(operation), on_device + CALLS + 1, on_device);
        pic_download(device, seen, on_device, (CALLS + 1) * sizeof *seen);
        works = is_serial(operation, seen);
    }
    pic_device_free(device, on_device);
    free(seen);
    return works;
}

pic_status pic_require_atomic(const pic_device *device, pic_atomic_type type,
                              pic_atomic_operation operation, const char *user, pic_error *err)
{
    char name[64];
    pic_device_describe(device, name, sizeof name);
    if (!pic_atomic_works(device, type, operation, err))
        pic_fail(err, PIC_ERR_DEVICE, "%s: the atomic %s does not work for %s%s%s%s", name,
                 pic_atomic_operation_names[operation], pic_atomic_type_names[type],
                 user ? ", and " : "", user ? user : "", user ? " needs it" : "");
    return err->status;
}
