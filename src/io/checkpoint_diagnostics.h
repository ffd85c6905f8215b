/* The diagnostics' part of a checkpoint. Both are collective. */
#pragma once

#include "diagnostics/diagnostics.h"
#include "io/h5.h"

/** They must have been collected. */
void pic_write_diagnostics(pic_h5 *h5, const pic_diagnostics *d, const pic_simulation *sim);

/** Leaves the sums empty if the checkpoint has none, or has other ones. */
void pic_read_diagnostics(pic_h5 *h5, pic_diagnostics *d, const pic_simulation *sim);
