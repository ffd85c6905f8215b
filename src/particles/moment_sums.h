/* What the weighted sums over a species share. particles/species_sums.h has their loops. */
#pragma once

#include "core/team_sums.h"
#include "particles/motion.h"

enum { PIC_MOST_SUMS = 20 };

/** What the kernel of a sum reads and writes in pinned memory, so that it needs no copy. */
struct pic_sum_buffer {
    uint64_t input[32]; /* the bytes of a sum_input */
    pic_exact_sum of_part[PIC_MOST_PARTS * PIC_MOST_SUMS];
};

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
    pic_get_motion(container, i, dims, x, v);
    pic_gather_and_accelerate(m, container, x, v, pushes * m->kick, dims, m->is_external);
}

/** A particle's position, and its velocity `pushes` of a push later. */
PIC_INLINE void pic_shifted(const pic_container *container, const pic_motion *m, int64_t i,
                            double pushes, int dims, double x[3], double v[3])
{
#define PIC_SHIFTED(DIMS) pic_shifted_in(container, m, i, pushes, DIMS, x, v)
    PIC_FOR_DIMS(dims, PIC_SHIFTED);
#undef PIC_SHIFTED
}
