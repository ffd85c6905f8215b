#include "solvers/hypre_rows.h"

#include <stdlib.h>

static int64_t region_size(const pic_region *region)
{
    return (int64_t)region->count[0] * region->count[1] * region->count[2];
}

static pic_region region_of_box(const pic_rows *rows, const pic_grid *grid, const pic_box *box)
{
    pic_region region = {0};
    for (int axis = 0; axis < 3; axis++) {
        const int lo = box->lo[axis] - rows->axes[axis].first;
        const int end = (int)pic_min(lo + pic_owned_nodes(grid, box, axis), rows->axes[axis].count);
        region.lo[axis] = (int)pic_max(lo, 0);
        region.count[axis] = end - region.lo[axis];
    }
    return region;
}

/* Extends `region` over `next`, if the two make a box. */
static bool absorb(pic_region *region, const pic_region *next)
{
    int along = -1;
    for (int axis = 0; axis < 3; axis++) {
        if (next->lo[axis] == region->lo[axis] && next->count[axis] == region->count[axis])
            continue;
        if (along >= 0 || next->lo[axis] != region->lo[axis] + region->count[axis])
            return false;
        along = axis;
    }
    if (along >= 0)
        region->count[along] += next->count[along];
    return true;
}

/* HYPRE is several times slower on many small boxes than on the few that they merge into. */
static void merge_boxes(pic_rows *rows, const pic_shape *shape)
{
    pic_region *region = rows->region;
    int count = 0;
    for (int patch = 0; patch < shape->patches; patch++) {
        const pic_box box = pic_patch_box(shape, patch);
        region[count] = region_of_box(rows, &shape->boxes.grid, &box);
        count += region_size(&region[count]) > 0;
        while (count > 1 && absorb(&region[count - 2], &region[count - 1]))
            count--;
    }
    rows->regions = count;
    for (int r = 0; r < count; r++) {
        region[r].first_row = rows->count;
        rows->count += region_size(&region[r]);
    }
}

/* Couplings are rounded to the last digit of the diagonal, so that it is exactly their sum. A
 * rounded sum would act as a charge proportional to the potential. */
static void set_couplings(pic_rows *rows, const pic_grid *grid)
{
    double sum = 0, weakest = INFINITY;
    for (int axis = 0; axis < grid->dims; axis++) {
        rows->coupling[axis] = 1 / (pic_uniform_width(grid, axis) * pic_uniform_width(grid, axis));
        sum += rows->coupling[axis];
    }
    for (int axis = 0; axis < grid->dims; axis++) {
        rows->coupling[axis] = (rows->coupling[axis] + 2 * sum) - 2 * sum;
        rows->diagonal += 2 * rows->coupling[axis];
        weakest = fmin(weakest, rows->coupling[axis]);
    }
    rows->anchor = pic_is_singular(grid) ? weakest : 0;
}

/* The diagonal keeps the weakest coupling to a relative epsilon times the aspect ratio squared. */
static pic_status check_aspect(const pic_grid *grid, pic_error *err)
{
    const double largest_aspect = 1e5;
    for (int axis = 0; axis < grid->dims; axis++)
        for (int other = 0; other < grid->dims; other++)
            if (pic_uniform_width(grid, axis) > largest_aspect * pic_uniform_width(grid, other))
                return pic_fail(err, PIC_ERR_INPUT,
                                "cells are %.3g times as long as they are wide, and HYPRE is "
                                "accurate only up to %g; use solver.type = direct",
                                pic_uniform_width(grid, axis) / pic_uniform_width(grid, other),
                                largest_aspect);
    return PIC_OK;
}

pic_status pic_rows_create(pic_rows *rows, const pic_shape *shape, pic_error *err)
{
    const pic_grid *grid = &shape->boxes.grid;
    *rows = (pic_rows){.dims = grid->dims};
    PIC_TRY(check_aspect(grid, err));
    for (int axis = 0; axis < 3; axis++)
        rows->axes[axis] = pic_unknowns_along(grid, axis);
    set_couplings(rows, grid);
    rows->has_anchor = pic_is_singular(grid) && shape->first_box == 0 && shape->patches > 0;
    rows->region = pic_alloc(shape->patches, sizeof *rows->region, err);
    if (rows->region)
        merge_boxes(rows, shape);
    return err->status;
}

void pic_rows_destroy(pic_rows *rows)
{
    free(rows->region);
    free(rows->index);
    *rows = (pic_rows){0};
}

int32_t pic_row_of_node(const pic_rows *rows, const pic_shape *shape, int64_t index)
{
    if (!(pic_node_flags(shape, index) & PIC_NODE_OWNED))
        return -1;
    int node[3];
    pic_node_at(shape, index, node);
    for (int r = 0; r < rows->regions; r++) {
        const pic_region *region = &rows->region[r];
        int64_t row = 0;
        bool inside = true;
        for (int axis = 2; axis >= 0; axis--) {
            const int offset = node[axis] - rows->axes[axis].first - region->lo[axis];
            inside = inside && offset >= 0 && offset < region->count[axis];
            row = row * region->count[axis] + offset;
        }
        if (inside)
            return (int32_t)(region->first_row + row);
    }
    return -1;
}

/* Finds a row's unknown, and returns its share of a cell. */
static double locate(const pic_rows *rows, int64_t row, int unknown[3])
{
    const pic_region *region = &rows->region[rows->regions - 1];
    while (region->first_row > row)
        region--;
    int rest = (int)(row - region->first_row);
    double share = 1;
    for (int axis = 0; axis < 3; axis++) {
        unknown[axis] = region->lo[axis] + rest % region->count[axis];
        rest /= region->count[axis];
        share *= pic_unknown_share(&rows->axes[axis], unknown[axis]);
    }
    return share;
}

static double coefficient_in_materials(const pic_rows *rows, int64_t row, int entry)
{
    const pic_materials *m = rows->materials;
    const int64_t index = rows->index[row];
    if (entry > 0) {
        const int wall = entry - 1;
        const int64_t neighbour = index + (wall % 2 ? 1 : -1) * m->shape.stride[wall / 2];
        return m->electrode[index] || m->electrode[neighbour] ? 0 : -pic_coupling(m, index, wall);
    }
    double sum = 0;
    for (int wall = 0; wall < 2 * rows->dims; wall++)
        sum += pic_coupling(m, index, wall);
    return sum;
}

pic_status pic_rows_take_materials(pic_rows *rows, const pic_materials *materials, pic_error *err)
{
    rows->materials = materials;
    rows->index = pic_alloc(rows->count, sizeof *rows->index, err);
    if (!rows->index)
        return err->status;
    for (int64_t index = 0; index < materials->shape.nodes; index++) {
        const int32_t row = pic_row_of_node(rows, &materials->shape, index);
        if (row >= 0)
            rows->index[row] = index;
    }
    rows->anchor *= pic_circumference(&materials->shape.boxes.grid, 0.5);
    rows->diagonal = 0;
    for (int64_t row = 0; row < rows->count; row++)
        rows->diagonal = fmax(rows->diagonal, coefficient_in_materials(rows, row, 0));
    return PIC_OK;
}

void pic_rows_shares(const pic_rows *rows, double *shares)
{
    int unknown[3];
    for (int64_t row = 0; row < rows->count; row++)
        shares[row] = rows->materials ? pic_node_volume(rows->materials, rows->index[row], false)
                                      : locate(rows, row, unknown);
}

static bool has_unknown_toward(const pic_rows *rows, const int unknown[3], int wall)
{
    const pic_unknowns *along = &rows->axes[wall / 2];
    return along->periodic || unknown[wall / 2] != (wall % 2 ? along->count - 1 : 0);
}

/* On a plain grid this is not rounded as the matrix is, because the right-hand side is not. */
static double conductor_coupling(const pic_rows *rows, int64_t row, int wall)
{
    int unknown[3];
    const double share = locate(rows, row, unknown);
    const bool is_last = !has_unknown_toward(rows, unknown, wall);
    const pic_materials *m = rows->materials;
    if (m) {
        const int64_t index = rows->index[row];
        const int64_t neighbour = index + (wall % 2 ? 1 : -1) * m->shape.stride[wall / 2];
        return !m->electrode[index] && (is_last || m->electrode[neighbour])
                   ? pic_coupling(m, index, wall)
                   : 0;
    }
    const pic_unknowns *along = &rows->axes[wall / 2];
    const bool is_dirichlet = (wall % 2 ? along->last_share : along->first_share) == 1;
    return is_last && is_dirichlet ? share / along->spacing / along->spacing : 0;
}

void pic_rows_conductor_couplings(const pic_rows *rows, double *couplings)
{
    for (int64_t row = 0; row < rows->count; row++) {
        couplings[row] = 0;
        for (int wall = 0; wall < 2 * rows->dims; wall++)
            couplings[row] += conductor_coupling(rows, row, wall);
    }
}

void pic_rows_coefficients(const pic_rows *rows, int entry, double *coefficients)
{
    for (int64_t row = 0; row < rows->count; row++) {
        int unknown[3];
        const double share = locate(rows, row, unknown);
        if (entry == 0) {
            const bool anchored = row == 0 && rows->has_anchor;
            coefficients[row] = (rows->materials ? coefficient_in_materials(rows, row, 0)
                                                 : share * rows->diagonal) +
                                (anchored ? rows->anchor : 0);
            continue;
        }
        const int axis = (entry - 1) / 2;
        const bool coupled = has_unknown_toward(rows, unknown, entry - 1);
        const double face = share / pic_unknown_share(&rows->axes[axis], unknown[axis]);
        coefficients[row] = !coupled          ? 0
                            : rows->materials ? coefficient_in_materials(rows, row, entry)
                                              : -face * rows->coupling[axis];
    }
}
