/* The part of a checkpoint that holds the derivatives. Both are collective. */
#pragma once

#include "output/h5.h"
#include "simulation/simulation.h"

void pic_write_slopes(pic_h5 *h5, const pic_simulation *sim);

/** After the particles have been read. */
void pic_read_slopes(pic_h5 *h5, pic_simulation *sim);
