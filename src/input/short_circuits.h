/* Electrodes that touch a wall at another potential. The field at such a joint, and the capacitance
 * across it, grow without limit as the cells shrink. */
#pragma once

#include "input/case.h"

void pic_warn_of_short_circuits(const pic_case *c);
