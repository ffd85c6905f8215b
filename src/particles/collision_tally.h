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

/** The events of the processes that feed tracers. All zero counts none. Device pointers. */
typedef struct {
    double *events;       /* a planar multifab */
    const int32_t *slots; /* each process's component there, or PIC_NOT_HARVESTED */
} pic_harvest;

enum { PIC_NOT_HARVESTED = -1 };

/** For one particle's collisions. Either of `events` and `losses` may be NULL. */
typedef struct {
    double *events; /* a planar multifab, with a component for each process */
    pic_harvest harvest;
    int64_t node;  /* the nearest */
    int64_t apart; /* from one component to the next */
    double weight;
    pic_exact_sum *losses; /* for each process, as in pic_surface_tally */
    uint64_t counts;
    const double *masses; /* kg, for each species */
} pic_witness;

/** `loss` is the particle's kinetic energy less its products', in J for each kg of its own. */
PIC_INLINE void pic_testify(const pic_witness *witness, int process, double loss)
{
    if (witness->events)
        pic_atomic_add_real(&witness->events[process * witness->apart + witness->node],
                            pic_coarse_weight(witness->weight));
    const int slot = witness->harvest.slots ? witness->harvest.slots[process] : PIC_NOT_HARVESTED;
    if (slot != PIC_NOT_HARVESTED)
        pic_atomic_add_real(&witness->harvest.events[slot * witness->apart + witness->node],
                            pic_coarse_weight(witness->weight));
    if (witness->losses)
        pic_tally_energy(&witness->losses[process], witness->counts, loss);
}
