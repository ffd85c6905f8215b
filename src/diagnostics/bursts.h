/* Takes the bursts of subcycled species out of the conductors' currents.
 *
 * The functions take the currents between consecutive solves, oldest first. A burst is what the
 * current of a step with such a push has over those of the steps beside it. It belongs to the
 * whole cycle, while all else, such as the edge of a pulse, stays where it is. Each choice is made
 * for all conductors together, so that their currents still cancel. */
#pragma once

#include "step/model.h"

enum { PIC_CYCLES_READ = 3 }; /* for pic_latest_currents */

typedef struct {
    const pic_model *model;
    int64_t last_step;        /* at which the last current ends */
    int64_t count, per_cycle; /* of one conductor's currents */
    int conductors;
    double *currents; /* conductor by conductor, and then scratch room for twice as many */
} pic_current_series;

/** Gives each conductor's for the last interval, from up to PIC_CYCLES_READ cycles. */
void pic_latest_currents(pic_current_series series, double *currents);

/** The same for the interval at `place`, which lies in the middle of one cycle. */
void pic_middle_currents(pic_current_series series, int64_t place, double *currents);
