/* The wall distance and the table of cut cells, against searches through all cells. */
#include <stdlib.h>

#include "geometry/cut_cells.h"
#include "geometry/wall_distance.h"
#include "grids.h"

static int distance_by_search(const pic_materials *m, const pic_walk *from)
{
    int nearest = PIC_FAR_FROM_SOLIDS;
    for (pic_walk w = {.shape = &m->shape}; pic_next_cell(&w);) {
        int apart = 0;
        for (int axis = 0; axis < 3; axis++)
            apart = (int)pic_max(apart, abs(w.cell[axis] - from->cell[axis]));
        if (w.patch == from->patch && (m->filling[w.index] || m->cutter[w.index]))
            nearest = (int)pic_min(nearest, apart);
    }
    return m->filling[from->index] ? PIC_FILLED_CELL : nearest;
}

TEST(each_cell_has_the_distance_to_the_nearest_solid_in_its_box)
{
    const pic_device host = pic_host_as_device();
    uint64_t seed = 1;
    for (int trial = 0; trial < 30; trial++) {
        const int dims = 1 + trial % 3, most_cells = dims == 1 ? 900 : dims == 2 ? 30 : 10;
        const pic_boxes boxes = draw_boxes(&seed, dims, most_cells, 1);
        pic_materials m = {.shape = pic_shape_of_rank(&boxes, 0)};
        m.filling = test_calloc(m.shape.nodes, 1);
        m.cutter = test_calloc(m.shape.nodes, 1);
        for (int k = 0; k < 2 * trial; k++)
            (k % 2 ? m.filling : m.cutter)[draw_below(&seed, (int)m.shape.nodes)] = 1;
        const uint8_t *distance = pic_upload_wall_distance(&m, &host, &(pic_error){0});
        for (pic_walk w = {.shape = &m.shape}; pic_next_cell(&w);)
            assert_int_equal(distance[w.index], distance_by_search(&m, &w));
        pic_device_free(&host, distance);
        test_free(m.filling);
        test_free(m.cutter);
    }
}

TEST(the_table_finds_the_listed_cells_and_no_other)
{
    enum { CELLS = 3000 };
    const pic_device host = pic_host_as_device();
    pic_cut_cell *list = test_calloc(CELLS, sizeof *list);
    uint64_t seed = 2;
    for (int percent = 0; percent <= 100; percent += 25) {
        pic_cut_cells all = {.list = list};
        int surface[CELLS];
        for (int cell = 0; cell < CELLS; cell++) {
            surface[cell] = draw_below(&seed, 100) < percent ? cell : PIC_NO_SURFACE;
            if (surface[cell] != PIC_NO_SURFACE)
                list[all.count++] = (pic_cut_cell){.cell = cell, .surface = cell};
        }
        const pic_cut_cells table = pic_upload_cut_cells(&all, &host, &(pic_error){0});
        for (int cell = 0; cell < CELLS; cell++) {
            const pic_cut_cell *found = pic_cut_cell_at(&table, cell);
            assert_int_equal(found ? found->surface : PIC_NO_SURFACE, surface[cell]);
        }
        pic_device_free(&host, table.list);
        pic_device_free(&host, table.slots);
    }
    test_free(list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cell_has_the_distance_to_the_nearest_solid_in_its_box),
        cmocka_unit_test(the_table_finds_the_listed_cells_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
