/* The grid, and its division into boxes. */
#pragma once

#include "core/constants.h"
#include "core/device.h"
#include "pic/domain.h"

/** Wall 2 * axis is an axis's low end, and 2 * axis + 1 its high end. */
enum { PIC_WALLS = 6 };

enum { PIC_MOST_CELLS = 1 << 30, PIC_MOST_BOXES = 1 << 20 }; /* along an axis, and in all */

/** Axes past `dims` have one cell of size 1, so volumes are per m^2 in 1D and per m in 2D.
 *
 *  A cylindrical grid has the axes r and z, and whole rings for volumes. Its vectors are stored as
 *  (r, z, theta). That frame is left-handed, so B is stored with the opposite sign. */
typedef struct {
    int dims;
    int cells[3];
    double origin[3], spacing[3]; /* m */
    pic_wall_kind wall[PIC_WALLS];
    bool is_cylindrical, has_electrodes;
} pic_grid;

/** "x_lo" and so on, or "r_lo" and so on. */
const char *pic_wall_name(const pic_grid *grid, int wall);

static inline char pic_axis_name(const pic_grid *grid, int axis)
{
    return (grid->is_cylindrical ? "rzt" : "xyz")[axis];
}

/** Where a vector's component is stored, if the user counts (x, y, z) or (r, theta, z). */
static inline int pic_stored_axis(const pic_grid *grid, int component)
{
    return grid->is_cylindrical && component ? 3 - component : component;
}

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

PIC_INLINE bool pic_is_periodic(const pic_grid *grid, int axis)
{
    return grid->wall[2 * axis] == PIC_PERIODIC;
}

/** Not the end of a periodic or unused axis, nor the axis of a cylinder. */
PIC_INLINE bool pic_is_wall(const pic_grid *grid, int wall)
{
    return wall < 2 * grid->dims && !pic_is_periodic(grid, wall / 2) &&
           !(wall == 0 && grid->is_cylindrical && grid->origin[0] == 0);
}

/** 2 pi r at x cells along the first axis, or 1 on a Cartesian grid. It multiplies volumes. */
PIC_INLINE double pic_circumference(const pic_grid *grid, double x)
{
    return grid->is_cylindrical ? 2 * PIC_PI * (grid->origin[0] + x * grid->spacing[0]) : 1;
}

/** Without the circumference. */
PIC_INLINE double pic_cell_volume(const pic_grid *grid)
{
    return grid->spacing[0] * grid->spacing[1] * grid->spacing[2];
}

/** Without a conductor the potential has no reference, and no net charge is possible. */
PIC_INLINE bool pic_is_singular(const pic_grid *grid)
{
    for (int wall = 0; wall < 2 * grid->dims; wall++)
        if (grid->wall[wall] == PIC_DIRICHLET)
            return false;
    return !grid->has_electrodes;
}

/** With x fastest. */
PIC_INLINE uint64_t pic_cell_number(const pic_grid *grid, const int cell[3])
{
    return cell[0] + grid->cells[0] * (cell[1] + (uint64_t)grid->cells[1] * cell[2]);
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

PIC_INLINE int pic_box_owner(const pic_boxes *boxes, int index)
{
    return (int)((int64_t)index * boxes->ranks / boxes->count);
}
