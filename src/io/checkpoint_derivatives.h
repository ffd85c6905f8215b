/* The part of a checkpoint that holds the derivatives. Both are collective. */
#pragma once

#include "io/h5.h"
#include "step/simulation.h"

void pic_write_derivatives(pic_h5 *h5, const pic_simulation *sim);

/** After the particles have been read. */
void pic_read_derivatives(pic_h5 *h5, pic_simulation *sim);
