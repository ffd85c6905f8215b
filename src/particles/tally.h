/* Integer tallies of one step, which therefore do not depend on the order of events. */
#pragma once

#include "core/exact_sum.h"

/** A sum of weights in counts, kept in two halves so that it cannot overflow. */
typedef struct {
    uint64_t low, high;
} pic_weight_tally;

/** A device's threads share their tallies; a host's threads each have their own. */
PIC_INLINE void pic_tally(uint64_t *tally, uint64_t amount)
{
    if (PIC_OFFLOAD)
        pic_atomic_add(tally, amount);
    else
        *tally += amount;
}

PIC_INLINE void pic_tally_weight(pic_weight_tally *tally, uint64_t counts)
{
    pic_tally(&tally->low, counts & UINT32_MAX);
    pic_tally(&tally->high, counts >> 32);
}

PIC_INLINE double pic_tallied_counts(pic_weight_tally tally)
{
    return 0x1p32 * (double)tally.high + (double)tally.low;
}

/** What one species has brought to one surface in a step, and taken from it. */
typedef struct {
    pic_weight_tally absorbed, emitted;
    pic_exact_sum received, given; /* counts times J/kg, in units of PIC_ENERGY_UNIT */
} pic_surface_tally;

/** It keeps the heaviest particle at the highest speed within an exact sum. */
#define PIC_ENERGY_UNIT 0x1p56

PIC_INLINE void pic_tally_energy(pic_exact_sum *tally, uint64_t counts, double per_mass)
{
    pic_exact_sum term = {0};
    pic_exact_add(&term, (double)counts * per_mass * (1 / PIC_ENERGY_UNIT));
    for (int k = 0; k < PIC_DIGITS; k++)
        pic_tally(&tally->digit[k], term.digit[k]);
}
