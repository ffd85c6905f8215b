/* The cells at the solids' surfaces, which is all that a flying particle can meet. Every rank lists
 * them for the whole grid, so a particle is stopped however far it moves. */
#pragma once

#include "geometry/materials.h"

typedef struct {
    uint64_t cell; /* pic_cell_number */
    int32_t surface;
    int32_t is_filled; /* or else it is cut, as in pic_cut */
    double normal[3], offset;
} pic_cut_cell;

/** In the order of their cells. */
typedef struct {
    int64_t count;
    const pic_cut_cell *list;
} pic_cut_cells;

/** From each rank's own boxes. Free `list`. Collective. */
pic_status pic_find_cut_cells(const pic_materials *m, MPI_Comm comm, pic_cut_cells *cut_cells,
                              pic_error *err);

/** A hash of where the solids are, to a thousandth of a cell; 0 without any. */
int64_t pic_cut_cells_signature(const pic_cut_cells *cut_cells);

/** A cell's wall distance is 0 if it is cut, 1 beside a cut or filled cell, and otherwise 2. A
 *  particle may have met a solid if it has left it by that many cells or more, along some axis. */
enum { PIC_FILLED_CELL = UINT8_MAX };
const uint8_t *pic_upload_wall_distance(const pic_materials *m, const pic_device *device,
                                        pic_error *err);

/** NULL if the cell is not listed. */
PIC_INLINE const pic_cut_cell *pic_cut_cell_at(const pic_cut_cells *cut_cells, uint64_t cell)
{
    int64_t low = 0;
    for (int64_t left = cut_cells->count; left > 1; left -= left / 2)
        low += cut_cells->list[low + left / 2].cell <= cell ? left / 2 : 0;
    return cut_cells->count && cut_cells->list[low].cell == cell ? &cut_cells->list[low] : NULL;
}

/** Above 0 where x, in cells, is on the open side of a cut cell's plane. */
PIC_INLINE double pic_height_above(const pic_cut_cell *cut, const int cell[3], const double x[3])
{
    double height = -cut->offset;
    for (int axis = 0; axis < 3; axis++)
        height += cut->normal[axis] * (x[axis] - cell[axis]);
    return height;
}

/** For a position in a cell that is not filled. */
PIC_INLINE bool pic_is_behind_cut(const pic_cut_cells *cut_cells, const pic_grid *grid,
                                  const double x[3])
{
    const int cell[3] = {(int)x[0], (int)x[1], (int)x[2]};
    const pic_cut_cell *cut = pic_cut_cell_at(cut_cells, pic_cell_number(grid, cell));
    return cut && pic_height_above(cut, cell, x) < 0;
}
