#include <math.h>
#include <stdlib.h>

#include "fields/workload.h"
#include "support.h"

/* A Gaussian of `count` particles around the grid's low corner. */
static pic_workload corner_plasma(const pic_boxes *boxes, double count, double width)
{
    const pic_workload workload = pic_workload_create(boxes, &(pic_error){0});
    double total = 0;
    for (int bin = 0; bin < workload.bins.count; bin++) {
        const pic_box box = pic_box_at(&workload.bins, bin);
        double r2 = 0;
        for (int axis = 0; axis < boxes->grid.dims; axis++)
            r2 += pow((box.lo[axis] + 0.5 * box.cells[axis]) / boxes->grid.cells[axis], 2);
        total += workload.pushes[bin] = (double)pic_box_cells(&box) * exp(-r2 / (width * width));
    }
    for (int bin = 0; bin < workload.bins.count; bin++)
        workload.pushes[bin] *= count / total;
    return workload;
}

static double imbalance_of(const pic_partition *partition, const pic_workload *workload)
{
    const int ranks = partition->boxes.ranks;
    double *load = test_calloc(ranks, sizeof *load), total = 0, most = 0;
    for (int bin = 0; bin < workload->bins.count; bin++) {
        const pic_box box = pic_box_at(&workload->bins, bin);
        double *own = &load[pic_owner_of(partition, pic_box_of_cell(&partition->boxes, box.lo))];
        most = fmax(most, *own += workload->pushes[bin]);
        total += workload->pushes[bin];
    }
    test_free(load);
    return most * ranks / total;
}

static pic_boxes cube(int dims, int cells, int ranks)
{
    const pic_grid grid = {.dims = dims,
                           .cells = {cells, dims > 1 ? cells : 1, dims > 2 ? cells : 1}};
    return pic_boxes_divide(&grid, (int[3]){cells, cells, cells}, ranks);
}

TEST(a_corner_is_balanced_and_no_rank_takes_most_of_the_grid)
{
    const int cases[][3] = {{1, 1000, 7}, {2, 250, 2},  {2, 512, 12},
                            {3, 100, 5},  {3, 512, 64}, {3, 1024, 1024}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const int ranks = cases[k][2];
        const pic_boxes boxes = cube(cases[k][0], cases[k][1], ranks);
        pic_error err = {0};
        const double per_cell = PIC_IS_GPU ? 5e5 : 1e3; /* a GPU's boxes cost 500 times as much */
        const pic_workload workload =
            corner_plasma(&boxes, per_cell * pow(cases[k][1], cases[k][0]), ranks > 20 ? 0.5 : 0.2);
        pic_partition even = pic_partition_evenly(&boxes, &err);
        pic_partition best = pic_partition_by_load(&workload, &even, &err);
        pic_partition again = pic_partition_by_load(&workload, &best, &err);
        print_message("%d ranks: from %.2f to %.2f, in %d boxes\n", ranks,
                      imbalance_of(&even, &workload), imbalance_of(&best, &workload),
                      best.boxes.count);
        assert_true(imbalance_of(&even, &workload) > 1.9);
        assert_true(imbalance_of(&best, &workload) < 1.2); /* finer boxes would cost more */
        assert_true(pic_partitions_match(&best, &again));
        assert_int_equal(best.first[ranks], best.boxes.count);
        for (int rank = 0; rank < ranks; rank++)
            assert_in_range(best.first[rank + 1] - best.first[rank], 0,
                            8 * ((best.boxes.count - 1) / ranks + 1));
        pic_partition_free(&even);
        pic_partition_free(&best);
        pic_partition_free(&again);
        free(workload.pushes);
    }
}

TEST(an_even_plasma_or_none_keeps_its_boxes)
{
    for (int count = 0; count <= 10000000; count += 10000000) {
        const pic_boxes boxes = cube(2, 120, 6);
        const pic_workload workload = corner_plasma(&boxes, count, 1e9);
        pic_partition even = pic_partition_evenly(&boxes, &(pic_error){0});
        pic_partition best = pic_partition_by_load(&workload, &even, &(pic_error){0});
        assert_true(pic_partitions_match(&best, &even));
        pic_partition_free(&even);
        pic_partition_free(&best);
        free(workload.pushes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_corner_is_balanced_and_no_rank_takes_most_of_the_grid),
        cmocka_unit_test(an_even_plasma_or_none_keeps_its_boxes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
