/* The loops of multigrid, each on a run of items. A run is one item for a device's thread, and many
 * for a host's, where it becomes a vector loop. No item reads what another of its loop writes. */
#pragma once

#include "solvers/multigrid_system.h"

/* A is the matrix, W its inverse diagonal, and w its sinks. The vectors of conjugate gradients are
 * x, the residual r, the direction p, and its product q. z is the finest level's x. Until RESIDUAL,
 * q holds the right-hand side, and r the trend of x. */
typedef enum {
    /* Between the caller's values and the finest level. */
    PIC_MG_LOAD_GUESS,
    PIC_MG_LOAD_TREND, /* r = x - values */
    PIC_MG_LOAD_SOURCE,
    PIC_MG_STORE, /* x += shift first */
    /* The V-cycle. */
    PIC_MG_FIRST_SWEEP, /* over the red nodes, from zero */
    PIC_MG_SWEEP,
    PIC_MG_LEVEL_RESIDUAL,
    PIC_MG_CLEAR,
    PIC_MG_RESTRICT, /* to the level from the one above */
    PIC_MG_BOTTOM,
    PIC_MG_INTERPOLATE, /* to the level from the one below */
    PIC_MG_PACK,        /* and fill the local ghosts */
    PIC_MG_UNPACK,
    PIC_MG_DIRECTION, /* p = of_z z + factor p */
    /* These have terms to sum, and are in multigrid_vectors.h. */
    PIC_MG_WEIGH,    /* q *= volume */
    PIC_MG_BALANCE,  /* only sums */
    PIC_MG_SHIFT,    /* q -= offset w + factor volume, x += shift, r += trend_shift, z = scale r */
    PIC_MG_RESIDUAL, /* r = q - A x */
    PIC_MG_OVERLAP,  /* only sums */
    PIC_MG_PRODUCT,  /* q = A p */
    PIC_MG_ADVANCE,  /* x += factor p, r -= factor q */
    PIC_MG_MEAN,     /* only sums */
    /* The host does these. */
    PIC_MG_TRADE,
    PIC_MG_COMBINE,
} pic_mg_loop;

/** Which array's ghosts to fill. */
typedef enum { PIC_MG_OF_X, PIC_MG_OF_RESIDUAL, PIC_MG_OF_SOLUTION } pic_mg_array;

/** A loop over `rows` rows of `width` items. */
typedef struct {
    pic_mg_loop loop;
    int depth;
    int which; /* a colour, or a pic_mg_array */
    int rows, width;
} pic_mg_step;

typedef struct {
    double *values; /* on the solver's layout */
    double scale;   /* a power of two, which brings terms into the range of exact sums */
    double factor, offset, shift, trend_shift, of_z;
} pic_mg_arguments;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `m` */
#define PIC_MG_RUN(m, count)                                                                       \
    PIC_PRAGMA(omp simd)                                                                           \
    for (int m = 0; m < (count); m++)
/* NOLINTEND(bugprone-macro-parentheses) */

/** The place of an item of one colour, and those of its neighbours. */
typedef struct {
    int at, below[3], above[3];
} pic_mg_star;

PIC_INLINE pic_mg_star pic_mg_star_at(const pic_mg_level *level, int colour, int item)
{
    const int index = 2 * (level->first + item) + colour;
    pic_mg_star star = {.at = pic_mg_place(level, index)};
    for (int axis = 0; axis < 3; axis++) {
        star.below[axis] = pic_mg_place(level, index - level->stride[axis]);
        star.above[axis] = pic_mg_place(level, index + level->stride[axis]);
    }
    return star;
}

/** A sweep of Gauss-Seidel, or the residual. */
PIC_INLINE void pic_mg_relax_run(const pic_mg_level *level, bool is_sweep, int colour, int first,
                                 int count, int dims)
{
    const pic_mg_star s = pic_mg_star_at(level, colour, first);
    const uint16_t *c[3] = {level->coupling[0], level->coupling[1], level->coupling[2]};
    const float *x = level->x, *b = &level->b[s.at], *inverse = &level->inverse_diagonal[s.at];
    float *out = &(is_sweep ? level->x : level->residual)[s.at];
    PIC_MG_RUN(m, count)
    {
        float sum = b[m];
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            if (axis < dims)
                sum += pic_mg_widen(c[axis][s.below[axis] + m]) * x[s.below[axis] + m] +
                       pic_mg_widen(c[axis][s.at + m]) * x[s.above[axis] + m];
        out[m] = is_sweep ? sum * inverse[m] : inverse[m] > 0 ? sum - x[s.at + m] / inverse[m] : 0;
    }
}

PIC_INLINE void pic_mg_first_sweep_run(const pic_mg_level *level, int first, int count)
{
    const int at = level->first + first;
    const float *b = &level->b[at], *inverse = &level->inverse_diagonal[at];
    float *red = &level->x[at], *black = red + level->half;
    PIC_MG_RUN(m, count)
    {
        red[m] = b[m] * inverse[m];
        black[m] = 0;
    }
}

/** A row of a transfer holds every `spacing`-th node of one line along x, so that its places are
 *  evenly spaced on both levels. Gives the node of item `first`, and how many of `count` exist. */
PIC_INLINE int pic_mg_row_start(const pic_mg_box *box, int spacing, int row, int first, int count,
                                int node[3])
{
    const unsigned line = (unsigned)row / spacing, lines = pic_mg_width(box, 1);
    node[0] = box->lo[0] + (int)((unsigned)row % spacing) + spacing * first;
    node[1] = box->lo[1] + (int)(line % lines);
    node[2] = box->lo[2] + (int)(line / lines);
    return (int)pic_min(count, (box->hi[0] - node[0] + spacing - 1) / spacing);
}

/** `step` is 2 if the axis is x, and otherwise 1. */
PIC_INLINE void pic_mg_restrict_run(const pic_mg_level *coarse, int row, int first, int count,
                                    int step)
{
    const pic_mg_level *fine = coarse - 1;
    const int axis = fine->axis;
    int node[3];
    count = pic_mg_row_start(&coarse->share, 2, row, first, count, node);
    if (count <= 0)
        return;
    const int at = pic_mg_place(coarse, pic_mg_index(coarse, node));
    const int under[3] = {node[0] << (axis == 0), node[1] << (axis == 1), node[2] << (axis == 2)};
    const int index = pic_mg_index(fine, under);
    const float *own = &fine->residual[pic_mg_place(fine, index)];
    const float *below = &fine->residual[pic_mg_place(fine, index - fine->stride[axis])];
    const float *above = &fine->residual[pic_mg_place(fine, index + fine->stride[axis])];
    const float *down = &coarse->weight_down[at], *up = &coarse->weight_up[at];
    float *b = &coarse->b[at];
    PIC_MG_RUN(m, count)
    b[m] = own[step * m] + down[m] * below[step * m] + up[m] * above[step * m];
}

/** The sweep that follows replaces the red nodes, and reads them only across a seam. */
PIC_INLINE void pic_mg_interpolate_run(const pic_mg_level *fine, int row, int first, int count,
                                       int step)
{
    const pic_mg_level *coarse = fine + 1;
    const int axis = fine->axis;
    const bool adds = fine->smooths;
    int node[3];
    count = pic_mg_row_start(&fine->box, 2 * step, row, first, count, node);
    const int index = pic_mg_index(fine, node);
    if (count <= 0 || (adds && !fine->has_seam && index % 2 == PIC_RED))
        return;
    const int over[3] = {node[0] >> (axis == 0), node[1] >> (axis == 1), node[2] >> (axis == 2)};
    const int lower_index = pic_mg_index(coarse, over), lower = pic_mg_place(coarse, lower_index);
    const float *below = &coarse->x[lower];
    float *x = &fine->x[pic_mg_place(fine, index)];
    if ((axis == 0 ? node[0] : axis == 1 ? node[1] : node[2]) % 2 == 0) {
        PIC_MG_RUN(m, count)
        x[step * m] = (adds ? x[step * m] : 0) + below[m];
        return;
    }
    const int upper = pic_mg_place(coarse, lower_index + coarse->stride[axis]);
    const float *above = &coarse->x[upper];
    const float *up = &coarse->weight_up[lower], *down = &coarse->weight_down[upper];
    PIC_MG_RUN(m, count)
    x[step * m] = (adds ? x[step * m] : 0) + (up[m] * below[m] + down[m] * above[m]);
}

PIC_INLINE void pic_mg_bottom_item(const pic_mg_arrays *a, const pic_mg_level *level, int i)
{
    const int n = a->bottom_count;
    double sum = 0;
    for (int j = 0; j < n; j++)
        sum += a->bottom_inverse[j * n + i] * level->b[a->bottom_places[j]];
    level->x[a->bottom_places[i]] = (float)sum;
}

PIC_INLINE void pic_mg_halo_item(const pic_mg_arrays *a, const pic_mg_level *level, bool packs,
                                 pic_mg_array which, int k)
{
    const pic_mg_halo *halo = &level->halo;
    float *values = which == PIC_MG_OF_X ? level->x : level->residual;
    const int entry = packs ? k : halo->local + k;
    const double value = !packs                        ? a->received[k]
                         : which == PIC_MG_OF_SOLUTION ? a->x[halo->inner[k]]
                                                       : values[halo->inner[k]];
    if (packs && k >= halo->local)
        a->sent[k - halo->local] = value;
    else if (which == PIC_MG_OF_SOLUTION)
        a->x[halo->ghost[entry]] = value;
    else
        values[halo->ghost[entry]] = (float)value;
}

PIC_INLINE void pic_mg_copy_run(const pic_mg_arrays *a, pic_mg_loop loop,
                                const pic_mg_arguments *given, int first, int count)
{
    const int32_t *place = &a->place[first];
    const double shift = given->shift;
    double *values = &given->values[first], *x = a->x, *q = a->product, *r = a->residual;
    for (int m = 0; m < count; m++) {
        const int at = place[m];
        if (loop == PIC_MG_STORE)
            values[m] = at < 0 ? 0 : (x[at] += shift);
        else if (at >= 0 && loop == PIC_MG_LOAD_TREND)
            r[at] = x[at] - values[m];
        else if (at >= 0)
            (loop == PIC_MG_LOAD_GUESS ? x : q)[at] = values[m];
    }
}

PIC_INLINE void pic_mg_direction_run(const pic_mg_arrays *a, const pic_mg_arguments *given,
                                     int first, int count)
{
    const float *z = &a->levels->x[first], of_z = (float)given->of_z, of_p = (float)given->factor;
    float *p = &a->direction[first];
    PIC_MG_RUN(m, count)
    p[m] = of_z * z[m] + (of_p == 0 ? 0 : of_p * p[m]);
}

/** For the loops without terms. */
PIC_INLINE void pic_mg_run(const pic_mg_arrays *a, pic_mg_loop loop, const pic_mg_step *step,
                           const pic_mg_arguments *given, int row, int first, int count, int dims)
{
    const pic_mg_level *level = &a->levels[step->depth];
    if (loop <= PIC_MG_STORE)
        pic_mg_copy_run(a, loop, given, first, count);
    else if (loop == PIC_MG_FIRST_SWEEP)
        pic_mg_first_sweep_run(level, first, count);
    else if (loop == PIC_MG_SWEEP || loop == PIC_MG_LEVEL_RESIDUAL)
        pic_mg_relax_run(level, loop == PIC_MG_SWEEP, step->which ^ row, first, count, dims);
    else if (loop == PIC_MG_RESTRICT && level[-1].axis == 0)
        pic_mg_restrict_run(level, row, first, count, 2);
    else if (loop == PIC_MG_RESTRICT)
        pic_mg_restrict_run(level, row, first, count, 1);
    else if (loop == PIC_MG_INTERPOLATE && level->axis == 0)
        pic_mg_interpolate_run(level, row, first, count, 2);
    else if (loop == PIC_MG_INTERPOLATE)
        pic_mg_interpolate_run(level, row, first, count, 1);
    else if (loop == PIC_MG_DIRECTION)
        pic_mg_direction_run(a, given, first, count);
    else
        for (int k = first; k < first + count; k++)
            if (loop == PIC_MG_CLEAR)
                level->b[k] = 0;
            else if (loop == PIC_MG_BOTTOM)
                pic_mg_bottom_item(a, level, k);
            else
                pic_mg_halo_item(a, level, loop == PIC_MG_PACK, step->which, k);
}
