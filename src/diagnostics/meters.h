/* The potential, charge and current of every conductor, whether or not it has a circuit. */
#pragma once

#include "simulation/simulation.h"

/** As of its last reading. A checkpoint stores it as a list of doubles. */
typedef struct {
    double step;      /* 1 + that of the reading, or 0 */
    double potential; /* V */
    double charge;    /* C, as a total */
    double supplied;  /* that less what particles have left, so it changes by what flows in */
    /* Since the reading before: */
    double current;        /* A, through the whole transverse size */
    double mean_potential; /* V */
} pic_meter;

/** Surfaces past these are dielectrics. */
static inline int pic_meter_count(const pic_model *model)
{
    return PIC_WALLS + model->geometry.electrodes;
}

bool pic_is_conductor(const pic_model *model, int surface);

/** False for a wall whose potential depends on position. */
bool pic_has_one_potential(const pic_model *model, int surface);

/** At a step with a solve. A second reading there changes nothing. Collective. */
void pic_read_meters(pic_meter *meters, const pic_simulation *sim);
