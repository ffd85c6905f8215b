/* balance.json: where the particles and the power came from and went, over the averaged steps. */
#pragma once

#include "diagnostics/diagnostics.h"

/** Writes nothing until a step has passed. On rank 0, *closure becomes that of the power, or NaN.
 *  Collective. */
pic_status pic_write_balances(const char *dir, const pic_diagnostics *d, const pic_simulation *sim,
                              double *closure, pic_error *err);
