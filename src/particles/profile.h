/* A density that is given on nodes, within one cell. Its amount is the density times the
 * circumference, which is 1 in Cartesian geometry.
 *
 * In r-z, an amount that ran linearly along r would ignore the density on the axis, and a linear
 * density would overrate it: totals would be off by -1/12 or +1/12 of n(0) dr^2 2 pi for each metre
 * of length. The mean of the two has no such error. It is the linear amount plus bulge f (1 - f),
 * where f is the fraction of the cell along r. */
#pragma once

#include "particles/sampling.h"

typedef struct {
    const double *lowest; /* the density on the cell's lowest corner */
    int width;            /* of a node's values */
    const pic_shape *shape;
    int cell; /* the cell's place along the first axis */
} pic_cell_profile;

typedef struct {
    double corner[8];
    double bulge[2]; /* on the cell's low and high side in z */
} pic_cell_amounts;

PIC_INLINE pic_cell_amounts pic_amounts_of(pic_cell_profile p)
{
    const pic_grid *grid = &p.shape->boxes.grid;
    const double around[2] = {pic_circumference(grid, p.cell), pic_circumference(grid, p.cell + 1)};
    pic_cell_amounts a = {0};
    for (int k = 0; k < 1 << grid->dims; k++) {
        const double density = p.lowest[(int64_t)pic_corner_offset(k, p.shape->stride) * p.width];
        a.corner[k] = density * around[k % 2];
        if (grid->is_cylindrical)
            a.bulge[k / 2] += (k % 2 ? -0.5 : 0.5) * density;
    }
    for (int side = 0; side < 2; side++)
        a.bulge[side] *= around[1] - around[0];
    return a;
}

PIC_INLINE double pic_mean_amount(pic_cell_profile p)
{
    const pic_cell_amounts a = pic_amounts_of(p);
    const int corners = 1 << p.shape->boxes.grid.dims;
    double sum = 0;
    for (int k = 0; k < corners; k++)
        sum += a.corner[k];
    return sum / corners + (a.bulge[0] + a.bulge[1]) / 12;
}

/** The amount at a point, or in r-z its mean over a ring of this width in cells. */
PIC_INLINE double pic_amount_at(pic_cell_profile p, const double fraction[3], double ring)
{
    pic_cell_amounts a = pic_amounts_of(p);
    for (int axis = p.shape->boxes.grid.dims - 1; axis >= 0; axis--)
        for (int k = 0; k < 1 << axis; k++)
            a.corner[k] = pic_lerp(a.corner[k], a.corner[(1 << axis) + k], fraction[axis]);
    return a.corner[0] + pic_lerp(a.bulge[0], a.bulge[1], fraction[1]) *
                             (fraction[0] * (1 - fraction[0]) - ring * ring / 12);
}

/** As pic_sample_ramp, with a bulge. It bisects the cubic to the 32 bits that `u` has. */
PIC_INLINE double pic_sample_bulging_ramp(double low, double high, double bulge, double u)
{
    if (bulge == 0)
        return pic_sample_ramp(low, high, u);
    const double target = u * ((low + high) / 2 + bulge / 6);
    double f = 0.5, change = 0.25;
    for (int bit = 0; bit < 32; bit++) {
        const double below = f * (low + f * ((high - low + bulge) / 2 - f * bulge / 3));
        f += below < target ? change : -change;
        change /= 2;
    }
    return f;
}

/** Draws a point in proportion to the amount, by halving the cell along each axis in turn. */
PIC_INLINE void pic_draw_place(pic_cell_profile p, pic_words random, double fraction[3])
{
    pic_cell_amounts a = pic_amounts_of(p);
    for (int axis = p.shape->boxes.grid.dims - 1; axis > 0; axis--) {
        const int half = 1 << axis;
        double low = a.bulge[0] / 3, high = a.bulge[1] / 3;
        for (int k = 0; k < half; k++) {
            low += a.corner[k];
            high += a.corner[half + k];
        }
        fraction[axis] = pic_sample_ramp(low, high, pic_uniform(random.v[axis]));
        for (int k = 0; k < half; k++)
            a.corner[k] = pic_lerp(a.corner[k], a.corner[half + k], fraction[axis]);
    }
    fraction[0] = pic_sample_bulging_ramp(a.corner[0], a.corner[1],
                                          pic_lerp(a.bulge[0], a.bulge[1], fraction[1]),
                                          pic_uniform(random.v[0]));
}
