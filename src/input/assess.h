/* Judges a case before its first step. */
#pragma once

#include "diagnostics/resolution.h"
#include "input/case.h"

/** Warns of poor resolution and of likely slips of units, and refuses absurd collision rates. */
pic_resolution pic_assess(pic_case *c, const pic_plan *plan);

/** Its part in short_circuits.c. */
void pic_warn_of_short_circuits(const pic_case *c);
