/* The division of a grid into boxes, and of boxes among ranks. */
#include "grids.h"

static bool holds(const pic_box *box, const int cell[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (cell[axis] < box->lo[axis] || cell[axis] >= box->lo[axis] + box->cells[axis])
            return false;
    return true;
}

static int cell_count(const int cells[3])
{
    return cells[0] * cells[1] * cells[2];
}

TEST(every_cell_is_in_exactly_one_box)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 300; trial++) {
        const pic_boxes boxes = draw_boxes(&seed, 1 + trial % 3, 9, 1 + trial % 20);
        const int *n = boxes.grid.cells;
        int boxed = 0;
        for (int index = 0; index < boxes.count; index++) {
            const pic_box box = pic_box_at(&boxes, index);
            assert_true(cell_count(box.cells) > 0);
            boxed += cell_count(box.cells);
            for (int k = 0; k < cell_count(n); k++) {
                const int cell[3] = {k % n[0], k / n[0] % n[1], k / n[0] / n[1]};
                assert_int_equal(holds(&box, cell), pic_box_of_cell(&boxes, cell) == index);
            }
        }
        assert_int_equal(boxed, cell_count(n));
    }
}

TEST(no_box_is_wider_than_asked)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 300; trial++) {
        const pic_grid grid = draw_grid(&seed, 1 + trial % 3, 40);
        const int widest[3] = {1 + trial % 50, 1 + trial % 7, 16};
        const pic_boxes boxes = pic_boxes_divide(&grid, widest, 1 + trial % 11);
        for (int index = 0; index < boxes.count; index++)
            for (int axis = 0; axis < 3; axis++)
                assert_in_range(pic_box_at(&boxes, index).cells[axis], 1, widest[axis]);
    }
}

static int owner_of(const pic_boxes *boxes, int index)
{
    return (int)((int64_t)index * boxes->ranks / boxes->count);
}

TEST(ranks_own_nearly_equal_runs_of_boxes)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < 300; trial++) {
        const int ranks = 1 + draw_below(&seed, 40);
        const pic_boxes boxes = draw_boxes(&seed, 1 + trial % 3, 12, ranks);
        assert_int_equal(pic_first_box(&boxes, 0), 0);
        assert_int_equal(pic_first_box(&boxes, ranks), boxes.count);
        for (int rank = 0; rank < ranks; rank++) {
            const int first = pic_first_box(&boxes, rank), end = pic_first_box(&boxes, rank + 1);
            assert_in_range(end - first, boxes.count / ranks, (boxes.count + ranks - 1) / ranks);
            for (int index = first; index < end; index++)
                assert_int_equal(owner_of(&boxes, index), rank);
        }
    }
}

TEST(each_rank_gets_a_box_until_the_cells_run_out)
{
    const int unlimited[3] = {INT32_MAX, INT32_MAX, INT32_MAX};
    uint64_t seed = 4;
    for (int trial = 0; trial < 1000; trial++) {
        const pic_grid grid = draw_grid(&seed, 1 + trial % 3, 12);
        const int ranks = 1 + draw_below(&seed, 40), cells = cell_count(grid.cells);
        assert_in_range(pic_boxes_divide(&grid, unlimited, ranks).count, pic_min(ranks, cells),
                        cells);
    }
}

TEST(a_long_axis_does_not_overflow)
{
    const pic_grid grid = {.dims = 1, .cells = {2000000000, 1, 1}};
    const pic_boxes boxes = pic_boxes_divide(&grid, (int[]){1000, 1, 1}, 100000);
    const int last = pic_box_of_cell(&boxes, (int[]){1999999999, 0, 0});
    assert_int_equal(last, 1999999);
    assert_int_equal(pic_box_at(&boxes, last).lo[0], 1999999000);
    assert_int_equal(pic_first_box(&boxes, 99999), last - 19);
    assert_int_equal(pic_first_box(&boxes, 100000), last + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cell_is_in_exactly_one_box),
        cmocka_unit_test(no_box_is_wider_than_asked),
        cmocka_unit_test(ranks_own_nearly_equal_runs_of_boxes),
        cmocka_unit_test(each_rank_gets_a_box_until_the_cells_run_out),
        cmocka_unit_test(a_long_axis_does_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
