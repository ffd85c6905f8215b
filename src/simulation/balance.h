/* Keeps the ranks equally busy as the plasma moves. No result depends on it. */
#pragma once

#include "simulation/simulation.h"

/* Both are collective. */

/** The busiest rank's pushes in a step, over the mean. */
double pic_imbalance(const pic_simulation *sim);

/** Between steps: shares the particles out anew, if that is due and pays. This may replace *sim by
 *  the same state on other boxes. `carried`, a planar multifab or an empty one, then goes along. */
pic_status pic_rebalance(pic_simulation **sim, pic_multifab *carried, pic_error *err);
