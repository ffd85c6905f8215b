/* A swarm's coefficients over a stretch of its record, with their statistical errors. */
#pragma once

#include "diagnostics/swarm.h"

typedef struct {
    double value, error; /* one standard error */
} pic_estimate;

/** Flux coefficients are those of the mean velocity; bulk ones follow the cloud's centre and width,
 *  which births and losses move too. */
typedef enum { PIC_FLUX, PIC_BULK } pic_transport;

/** Kept rows `first` to `last` of a record. */
typedef struct {
    const pic_swarm *swarm;
    double dt; /* s, of a step */
    int first, last;
} pic_swarm_stretch;

enum { PIC_LEAST_BATCHES = 8 };

/* Each needs at least PIC_LEAST_BATCHES intervals. */
pic_estimate pic_estimate_energy(pic_swarm_stretch stretch);                 /* eV */
pic_estimate pic_estimate_growth(pic_swarm_stretch stretch);                 /* 1/s */
pic_estimate pic_estimate_frequency(pic_swarm_stretch stretch, int process); /* 1/s */

/** The drift velocity along a unit vector, in m/s. */
pic_estimate pic_estimate_drift(pic_swarm_stretch stretch, pic_transport kind,
                                const double along[3]);

/** The sum of the diffusion tensor's components times these factors, in m^2/s. */
pic_estimate pic_estimate_diffusion(pic_swarm_stretch stretch, pic_transport kind,
                                    const double factor[PIC_TENSOR]);

/** Whether the mean energy of the first quarter agrees with that of the second half. */
bool pic_is_steady(pic_swarm_stretch stretch);
