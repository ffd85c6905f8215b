/* The record of a swarm: running totals of its moments, from which any stretch of the run has its
 * coefficients by subtraction. */
#pragma once

#include "particles/swarm_moments.h"
#include "step/simulation.h"

/** The state at one sample. All of it is doubles, as a checkpoint stores it. */
typedef struct {
    double step;
    pic_cloud cloud;
    double macroparticles;
    double absorbed; /* by all walls */

    /* Over the samples before this one. */
    double energy_sum, velocity_sum[3], spreading_sum[PIC_TENSOR];
    double exposure; /* the number of real particles, integrated over time, in s */

    double events[]; /* of each process */
} pic_swarm_row;

/** When the rows are full, every second one goes, so they stay evenly spaced. */
enum { PIC_SWARM_ROWS = 256 };

typedef struct {
    int64_t every;   /* steps between samples; 0 for a species that is no swarm */
    int64_t samples; /* taken so far */
    int64_t width;   /* doubles in a row */
    double *rows;    /* the latest sample, then the kept ones */
} pic_swarm;

/** Whether a species moves through a gas with no field of its own. */
bool pic_is_swarm(const pic_model *model, int species);

/** A record for each species. `every` is rounded up to whole pushes. */
pic_swarm *pic_swarms_create(const pic_model *model, int64_t every, pic_error *err);
void pic_swarms_free(pic_swarm *swarms, int species_count);

/** A hash of what a record depends on: the fields, gases and processes, and its samples' steps. */
int64_t pic_swarm_signature(const pic_swarm *swarm, const pic_model *model, int species,
                            int64_t average_from);

/** Takes a sample if one is due. It stops for good when the swarm dies out. Collective. */
pic_status pic_swarm_observe(pic_swarm *swarm, const pic_simulation *sim, int species,
                             pic_error *err);

/** How many rows are kept, and the k-th of them. */
int pic_swarm_row_count(const pic_swarm *swarm);
const pic_swarm_row *pic_swarm_row_at(const pic_swarm *swarm, int k);
