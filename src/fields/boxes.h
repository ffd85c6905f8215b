/* The division of the grid into boxes. */
#pragma once

#include "fields/mesh.h"

/** Each axis is cut into nearly equal pieces. Boxes are numbered with x fastest, so a cell's
 *  box follows by arithmetic. */
typedef struct {
    pic_grid grid;
    int pieces[3];
    int count, ranks;
} pic_boxes;

/** At least one box per rank where the cells allow it, and none wider than max_cells. */
pic_boxes pic_boxes_divide(const pic_grid *grid, const int max_cells[3], int ranks);

/** In cells. It keeps every index within a box, times four components, inside 32 bits. */
static inline int pic_widest_box(int dims)
{
    return dims == 1 ? 1 << 28 : dims == 2 ? 16384 : 512;
}

PIC_INLINE int64_t pic_box_cells(const pic_box *box)
{
    return (int64_t)box->cells[0] * box->cells[1] * box->cells[2];
}

PIC_INLINE pic_box pic_box_at(const pic_boxes *boxes, int index)
{
    pic_box box;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t pieces = boxes->pieces[axis], cells = boxes->grid.cells[axis];
        const int64_t piece = index % pieces;
        box.lo[axis] = (int)(piece * cells / pieces);
        box.cells[axis] = (int)((piece + 1) * cells / pieces) - box.lo[axis];
        index /= (int)pieces;
    }
    return box;
}

PIC_INLINE int pic_box_of_cell(const pic_boxes *boxes, const int cell[3])
{
    int index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t pieces = boxes->pieces[axis];
        const int64_t piece = ((cell[axis] + 1) * pieces - 1) / boxes->grid.cells[axis];
        index = (int)(index * pieces + piece);
    }
    return index;
}

/** In even shares, a rank owns the boxes from its first to just before the next rank's first. */
PIC_INLINE int pic_first_box(const pic_boxes *boxes, int rank)
{
    return (int)(((int64_t)rank * boxes->count + boxes->ranks - 1) / boxes->ranks);
}
