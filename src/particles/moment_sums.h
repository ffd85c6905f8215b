/* What the weighted sums over a species share. They are exact, so they have no order. */
#pragma once

#include "core/team_sums.h"
#include "particles/motion.h"

enum { PIC_MOST_SUMS = 20 };

/** What the kernel of a sum reads and writes in pinned memory, so that it needs no copy. */
struct pic_sum_buffer {
    pic_motion motion;
    pic_exact_sum of_part[PIC_MOST_PARTS * PIC_MOST_SUMS];
};

/** For the particles of a species on this rank, which a device takes as one list. */
static inline int pic_species_parts(const pic_particles *particles, int species)
{
    return pic_part_count(pic_particles_alive(particles, species), PIC_MOST_PARTS);
}

/** Lowers the squares of speeds, so that billions of runaway electrons still fit in a sum. */
#define PIC_V2_SCALE 0x1p-16

/** Brings the heaviest weight to about 2^10; a sum then resolves 1e-22 of it. */
static inline double pic_per_weight(double heaviest)
{
    return pic_exact_scale(heaviest) * 0x1p-50;
}

PIC_INLINE void pic_shifted_in(const pic_container *container, const pic_motion *m, int64_t i,
                               double pushes, int dims, double x[3], double v[3])
{
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = axis < dims ? container->x[axis][i] : 0;
        v[axis] = container->v[axis][i];
    }
    pic_gather_and_accelerate(m, container, x, v, pushes * m->kick, dims, m->is_external);
}

/** A particle's position, and its velocity `pushes` of a push later. */
PIC_INLINE void pic_shifted(const pic_container *container, const pic_motion *m, int64_t i,
                            double pushes, int dims, double x[3], double v[3])
{
    if (dims == 1)
        pic_shifted_in(container, m, i, pushes, 1, x, v);
    else if (dims == 2)
        pic_shifted_in(container, m, i, pushes, 2, x, v);
    else
        pic_shifted_in(container, m, i, pushes, 3, x, v);
}

/** A lane keeps its `count` sums as digits[PIC_DIGITS][count], so that they share vectors. */
PIC_INLINE void pic_add_terms(uint64_t *digits, const double *term, double weight, int count)
{
    for (int k = 0; k < count; k++) {
        pic_exact_sum one = {0};
        pic_exact_add(&one, term[k] * weight);
        for (int d = 0; d < PIC_DIGITS; d++)
            digits[d * count + k] += one.digit[d];
    }
}

PIC_INLINE void pic_merge_terms(pic_exact_sum *shared, const uint64_t *digits, int count)
{
    for (int k = 0; k < count; k++) {
        pic_exact_sum sum;
        for (int d = 0; d < PIC_DIGITS; d++)
            sum.digit[d] = digits[d * count + k];
        pic_exact_merge(&shared[k], &sum);
    }
}

/** Totals this rank's sums over the ranks. Collective. */
static inline pic_status pic_total_terms(const pic_layout *layout, pic_exact_sum *sums, int count,
                                         double *totals, pic_error *err)
{
    PIC_TRY(pic_agree(layout->comm, err));
    pic_exact_totals(layout->comm, sums, count, totals);
    return PIC_OK;
}
