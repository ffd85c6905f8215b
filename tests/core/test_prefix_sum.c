/* Prefix sums, at the sizes where a device changes how it shares them out. */
#include "core/prefix_sum.h"
#include "grids.h"

static void check_scan(uint64_t *seed, int count, bool is_in_place)
{
    const pic_device device = pic_device_open(0);
    const size_t size = count + 1; /* the last must stay as it is */
    pic_error err = {0};
    uint32_t *values = test_calloc(size, sizeof *values), *found = test_calloc(size, sizeof *found);
    for (size_t k = 0; k < size; k++)
        values[k] = (uint32_t)draw_bits(seed);
    uint32_t *from = pic_device_clone(&device, values, size, sizeof *from, &err);
    uint32_t *to = pic_device_clone(&device, values, size, sizeof *to, &err);
    uint32_t *scratch = pic_device_alloc(&device, PIC_PREFIX_SUM_SCRATCH, sizeof *scratch, &err);
    assert_int_equal(err.status, PIC_OK);

    if (is_in_place)
        pic_prefix_sum(&device, to, count, scratch);
    else
        pic_prefix_sum_into(&device, to, from, count, scratch);
    pic_download(&device, found, to, size * sizeof *found);
    uint32_t sum = 0;
    for (int k = 0; k < count; sum += values[k++])
        assert_int_equal(found[k], sum);
    assert_int_equal(found[count], values[count]);

    pic_device_free(&device, from);
    pic_device_free(&device, to);
    pic_device_free(&device, scratch);
    test_free(values);
    test_free(found);
}

TEST(each_value_becomes_the_sum_of_those_before_it)
{
    enum { BATCH = 2304 };
    const int counts[] = {0,         1,     2, 257, BATCH, BATCH + 1, 4 * BATCH, 4 * BATCH + 1,
                          5 * BATCH, 100000};
    uint64_t seed = 1;
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        check_scan(&seed, counts[k], true);
        check_scan(&seed, counts[k], false);
    }
    check_scan(&seed, BATCH * PIC_PREFIX_SUM_SCRATCH + 7, true); /* two batches for each team */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_value_becomes_the_sum_of_those_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
