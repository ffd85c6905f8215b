/* The part of a checkpoint that holds surfaces, circuits and sources. Both are collective. */
#pragma once

#include "io/h5.h"
#include "step/simulation.h"

void pic_write_surfaces(pic_h5 *h5, const pic_simulation *sim);

/** Refuses other solids than those of the checkpoint, and a circuit that it lacks. */
void pic_read_surfaces(pic_h5 *h5, pic_simulation *sim, int64_t format);
