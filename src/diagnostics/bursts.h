/* Takes the bursts of subcycled species out of a conductor's current.
 *
 * The functions take the currents between consecutive solves, oldest first. A burst is what the
 * current of a step with such a push has over those of the steps beside it. It belongs to the
 * whole cycle, while all else, such as the edge of a pulse, stays where it is. */
#pragma once

#include "simulation/model.h"

enum { PIC_CYCLES_READ = 3 }; /* for pic_latest_current */

typedef struct {
    const pic_model *model;
    int64_t last_step;        /* at which the last current ends */
    int64_t count, per_cycle; /* of the currents */
    double *currents;         /* followed by scratch room for twice as many */
} pic_current_series;

/** For the last interval, from up to PIC_CYCLES_READ cycles. */
double pic_latest_current(pic_current_series series);

/** For the interval at `place`, which lies in the middle of one cycle. */
double pic_middle_current(pic_current_series series, int64_t place);
