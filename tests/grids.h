/* Random grids, and their division into boxes. */
#pragma once

#include "fields/boxes.h"
#include "support.h"

static inline pic_grid draw_grid(uint64_t *seed, int dims, int most_cells)
{
    pic_grid grid = {.dims = dims, .cells = {1, 1, 1}, .spacing = {1, 1, 1}};
    for (int axis = 0; axis < dims; axis++) {
        grid.cells[axis] = 1 + draw_below(seed, most_cells);
        grid.wall[2 * axis] = draw_below(seed, 2) ? PIC_PERIODIC : PIC_DIRICHLET;
        grid.wall[2 * axis + 1] = grid.wall[2 * axis];
    }
    return grid;
}

static inline pic_boxes draw_boxes(uint64_t *seed, int dims, int most_cells, int ranks)
{
    const pic_grid grid = draw_grid(seed, dims, most_cells);
    int widest[3];
    for (int axis = 0; axis < 3; axis++)
        widest[axis] = 1 + draw_below(seed, most_cells);
    return pic_boxes_divide(&grid, widest, ranks);
}
