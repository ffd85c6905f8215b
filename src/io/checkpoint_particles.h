/* A species' particles in a checkpoint, with their derivatives. All are collective. */
#pragma once

#include "io/h5.h"
#include "step/simulation.h"

void pic_write_particles(pic_h5 *h5, const pic_simulation *sim, int species);

/** Reads only the positions, and adds this rank's share of them to the workload. */
void pic_survey_particles(pic_h5 *h5, const pic_model *model, int species,
                          const pic_workload *workload);

void pic_read_particles(pic_h5 *h5, pic_simulation *sim, int species);
