/* The loops of conjugate gradients, on the finest level, in the letters of multigrid_loops.h. Each
 * item gives terms to sum, and terms of which the largest size is wanted:
 *
 *      loop       sums, with `scale` in each vector but p and A p      sizes
 *      WEIGH                                                           W q, x, r
 *      BALANCE    q - w x,  W q W w,  w r
 *      SHIFT                                                           W q, x, r
 *      RESIDUAL   (W r)^2,  (W q)^2                                    W r
 *      OVERLAP    z q                                                  z
 *      PRODUCT    p q,  p r                                            p
 *      ADVANCE    (W r)^2                                              W r, x
 *      MEAN       volume x, times `factor`
 */
#pragma once

#include "solvers/multigrid_loops.h"

enum { PIC_MG_SUMS = 3, PIC_MG_SIZES = 3 };

/** Residuals are scaled by this too before they are squared, which leaves them room to fall. */
#define PIC_MG_NORM_SCALE 0x1p20

PIC_INLINE int pic_mg_sum_count(pic_mg_loop loop)
{
    return loop == PIC_MG_BALANCE                              ? 3
           : loop == PIC_MG_RESIDUAL || loop == PIC_MG_PRODUCT ? 2
           : loop == PIC_MG_WEIGH || loop == PIC_MG_SHIFT      ? 0
                                                               : 1;
}

PIC_INLINE int pic_mg_size_count(pic_mg_loop loop)
{
    return loop == PIC_MG_WEIGH || loop == PIC_MG_SHIFT    ? 3
           : loop == PIC_MG_ADVANCE                        ? 2
           : loop == PIC_MG_BALANCE || loop == PIC_MG_MEAN ? 0
                                                           : 1;
}

/** A times x, or else times p. Differences come first, so that a constant leaves no round-off. */
PIC_INLINE double pic_mg_product_at(const pic_mg_arrays *a, const pic_mg_star *s, int m, bool of_x,
                                    int dims)
{
    const int at = s->at + m;
    const double own = of_x ? a->x[at] : a->direction[at];
    double sum = a->sink[at] * own;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        if (axis >= dims)
            continue;
        const int below = s->below[axis] + m, above = s->above[axis] + m;
        sum += a->coupling[axis][below] * (own - (of_x ? a->x[below] : a->direction[below])) +
               a->coupling[axis][at] * (own - (of_x ? a->x[above] : a->direction[above]));
    }
    return sum;
}

PIC_INLINE double pic_mg_norm_term(double weighted, double scale)
{
    const double scaled = weighted * scale * PIC_MG_NORM_SCALE;
    return scaled * scaled;
}

/** Item m puts its k-th term at sums[k * pitch + m], or the same of `sizes`. Ghosts and fixed nodes
 *  add nothing. `loop` is a constant. */
PIC_INLINE void pic_mg_vector_run(const pic_mg_arrays *arrays, pic_mg_loop loop,
                                  const pic_mg_arguments *arguments, int colour, int first,
                                  int count, int dims, double *sums, double *sizes, int pitch)
{
    const pic_mg_arrays a = *arrays;
    const pic_mg_arguments given = *arguments;
    const pic_mg_star s = pic_mg_star_at(a.levels, colour, first);
    const float *inverse = &a.levels->inverse_diagonal[s.at], *p = &a.direction[s.at];
    const double *w = &a.sink[s.at], *volume = &a.volume[s.at], scale = given.scale;
    double *x = &a.x[s.at], *r = &a.residual[s.at], *q = &a.product[s.at];
    float *z = &a.levels->x[s.at], *b = &a.levels->b[s.at];
    PIC_MG_RUN(m, count)
    {
        const double weight = inverse[m];
        const bool is_free = weight > 0;
        if (loop == PIC_MG_WEIGH || loop == PIC_MG_SHIFT) {
            const bool weighs = loop == PIC_MG_WEIGH;
            const double source =
                weighs ? q[m] * volume[m] : q[m] - (given.offset * w[m] + given.factor * volume[m]);
            const double guess = x[m] + given.shift, trend = r[m] + given.trend_shift;
            q[m] = is_free ? source : 0;
            sizes[m] = weight * q[m];
            sizes[pitch + m] = is_free ? guess : 0;
            sizes[2 * pitch + m] = is_free ? trend : 0;
            if (!weighs) {
                x[m] = sizes[pitch + m];
                r[m] = sizes[2 * pitch + m];
                z[m] = (float)(r[m] * scale);
            }
        } else if (loop == PIC_MG_BALANCE) {
            sums[m] = q[m] * scale - w[m] * (is_free ? x[m] * scale : 0);
            sums[pitch + m] = weight * (q[m] * scale) * (weight * w[m]);
            sums[2 * pitch + m] = w[m] * (is_free ? r[m] * scale : 0);
        } else if (loop == PIC_MG_RESIDUAL || loop == PIC_MG_ADVANCE) {
            const double left = loop == PIC_MG_ADVANCE
                                    ? r[m] - given.factor * q[m]
                                    : q[m] - pic_mg_product_at(&a, &s, m, true, dims);
            r[m] = is_free ? left : 0;
            b[m] = (float)(r[m] * scale);
            sizes[m] = weight * r[m];
            sums[m] = pic_mg_norm_term(sizes[m], scale);
            if (loop == PIC_MG_ADVANCE)
                sizes[pitch + m] = x[m] = is_free ? x[m] + given.factor * p[m] : 0;
            else
                sums[pitch + m] = pic_mg_norm_term(weight * q[m], scale);
        } else if (loop == PIC_MG_OVERLAP) {
            sums[m] = z[m] * scale * q[m];
            sizes[m] = z[m];
        } else if (loop == PIC_MG_PRODUCT) {
            const double product = pic_mg_product_at(&a, &s, m, false, dims);
            q[m] = is_free ? product : 0;
            sums[m] = p[m] * q[m];
            sums[pitch + m] = p[m] * (r[m] * scale);
            sizes[m] = p[m];
        } else {
            sums[m] = volume[m] * given.factor * (x[m] * scale);
        }
    }
}

/** Applies a macro to `loop`, as a constant. */
#define PIC_MG_FOR_VECTOR_LOOP(loop, APPLY)                                                        \
    do {                                                                                           \
        if ((loop) == PIC_MG_WEIGH)                                                                \
            APPLY(PIC_MG_WEIGH);                                                                   \
        else if ((loop) == PIC_MG_BALANCE)                                                         \
            APPLY(PIC_MG_BALANCE);                                                                 \
        else if ((loop) == PIC_MG_SHIFT)                                                           \
            APPLY(PIC_MG_SHIFT);                                                                   \
        else if ((loop) == PIC_MG_RESIDUAL)                                                        \
            APPLY(PIC_MG_RESIDUAL);                                                                \
        else if ((loop) == PIC_MG_OVERLAP)                                                         \
            APPLY(PIC_MG_OVERLAP);                                                                 \
        else if ((loop) == PIC_MG_PRODUCT)                                                         \
            APPLY(PIC_MG_PRODUCT);                                                                 \
        else if ((loop) == PIC_MG_ADVANCE)                                                         \
            APPLY(PIC_MG_ADVANCE);                                                                 \
        else                                                                                       \
            APPLY(PIC_MG_MEAN);                                                                    \
    } while (0)
