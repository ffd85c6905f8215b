/* Keeps the ranks equally busy as the plasma moves. No result depends on it. */
#pragma once

#include "step/simulation.h"

/* All are collective. */

/** The busiest rank's pushes in a step, over the mean. */
double pic_imbalance(const pic_simulation *sim);

/** Whether this step looks at the balance. Not collective. */
bool pic_may_rebalance(const pic_simulation *sim);

/** Between steps: whether the particles are due to be shared out anew. */
bool pic_needs_load_balance(const pic_simulation *sim);

/** Planar multifabs, or empty ones, that stay on the simulation's boxes. */
typedef struct {
    int count;
    pic_multifab **each;
} pic_carried_fields;

/** Shares them out, if that pays. This may replace *sim by the same state on other boxes. */
pic_status pic_rebalance(pic_simulation **sim, pic_carried_fields carried, pic_error *err);
