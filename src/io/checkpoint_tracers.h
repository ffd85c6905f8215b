/* The part of a checkpoint that holds the tracers. Both are collective. */
#pragma once

#include "io/h5.h"
#include "step/simulation.h"

void pic_write_tracers(pic_h5 *h5, const pic_simulation *sim);

/** One that the checkpoint lacks keeps its first density, unless an average is under way. */
void pic_read_stored_tracers(pic_h5 *h5, const pic_simulation *sim, bool continues_average);
