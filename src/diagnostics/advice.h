/* How well the cell, the step and the particles resolve the plasma as it evolves. */
#pragma once

#include "diagnostics/resolution.h"
#include "diagnostics/table_overrun.h"

/** Starts zeroed. */
typedef struct {
    pic_resolution now;    /* for a typical particle, and with the collisions that did happen */
    double per_cell;       /* macroparticles of the scarcest of the lightest species */
    double most_per_cell;  /* at any look so far */
    int scarcest_species;  /* that has `per_cell` */
    int colliding_species; /* that has the most collisions */
    double self_energy;    /* of a ring beside the axis, over the thermal energy kT */
    int ring_species;      /* that has it */
    pic_table_overrun overrun;
    unsigned warned;         /* a bit for each kind of warning */
    int64_t step;            /* of the last look */
    double *number, *events; /* for free(); of each species then */
} pic_advice;

/** Takes a look if one is due, and warns once of each thing that is newly out of bounds. `initial`
 *  is the opening report's judgement. Collective. */
pic_status pic_advise(pic_advice *advice, const pic_resolution *initial, const pic_simulation *sim,
                      pic_warnings *warnings, pic_error *err);

/** Repeats the advice up to `step` from a file of warnings, so that a restart does not lose it. */
void pic_recall_advice(pic_advice *advice, const char *path, int64_t step, pic_warnings *warnings);

void pic_advice_free(pic_advice *advice);
