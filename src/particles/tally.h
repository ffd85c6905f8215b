/* Integer tallies of one step, which therefore do not depend on the order of events. */
#pragma once

#include "core/device.h"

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
