/* What a collision leaves for the diagnostics: where it happened, and the energy that it took. */
#pragma once

#include "particles/tally.h"

/** Keeps 21 bits of a weight. Sums of such weights are exact, and so have no order, up to 2^32
 *  times the lightest; past that they round like any others. */
PIC_INLINE double pic_coarse_weight(double weight)
{
    const uint64_t bits = (pic_bits(weight) + (1U << 31)) >> 32 << 32;
    __builtin_memcpy(&weight, &bits, sizeof weight);
    return weight;
}

/** For one particle's collisions. Either of `events` and `losses` may be NULL. */
typedef struct {
    double *events; /* the first process's, at the nearest node */
    int64_t apart;  /* from one process to the next */
    double weight;
    pic_exact_sum *losses; /* for each process, as in pic_surface_tally */
    uint64_t counts;
    const double *masses; /* kg, for each species */
} pic_witness;

/** `loss` is the particle's kinetic energy less its products', in J for each kg of its own. */
PIC_INLINE void pic_testify(const pic_witness *witness, int process, double loss)
{
    if (witness->events)
        pic_atomic_add_real(&witness->events[process * witness->apart],
                            pic_coarse_weight(witness->weight));
    if (witness->losses)
        pic_tally_energy(&witness->losses[process], witness->counts, loss);
}
