/* What a collision leaves for the diagnostics: where it happened, and the energy that it took. */
#pragma once

#include "particles/tally.h"

/** Keeps 21 bits of a weight. Sums of such weights are exact, and so have no order, up to 2^32
 *  times the lightest; past that they round like any others. */
PIC_INLINE double pic_coarse_weight(double weight)
{
    return pic_from_bits((pic_bits(weight) + (1U << 31)) >> 32 << 32);
}

/** The events of the processes that make tracers. All zero counts none. Device pointers. */
typedef struct {
    double *events;       /* a planar multifab */
    const int32_t *slots; /* each process's component there, or PIC_NOT_A_SOURCE */
} pic_reaction_sources;

enum { PIC_NOT_A_SOURCE = -1 };

/** For one particle's collisions. Either of `events` and `losses` may be NULL. */
typedef struct {
    double *events; /* a planar multifab, with a component for each process */
    pic_reaction_sources reaction_sources;
    int64_t node;  /* the nearest */
    int64_t apart; /* from one component to the next */
    double weight;
    pic_exact_sum *losses; /* for each process, as in pic_surface_tally */
    uint64_t counts;
    const double *masses; /* kg, for each species */
} pic_collision_tally;

/** `loss` is the particle's kinetic energy less its products', in J for each kg of its own. */
PIC_INLINE void pic_tally_collision(const pic_collision_tally *t, int process, double loss)
{
    const pic_reaction_sources *sources = &t->reaction_sources;
    const int slot = sources->slots ? sources->slots[process] : PIC_NOT_A_SOURCE;
    const double weight = pic_coarse_weight(t->weight);
    if (t->events)
        pic_atomic_add_real(&t->events[process * t->apart + t->node], weight);
    if (slot != PIC_NOT_A_SOURCE)
        pic_atomic_add_real(&sources->events[slot * t->apart + t->node], weight);
    if (t->losses)
        pic_tally_energy(&t->losses[process], t->counts, loss);
}
