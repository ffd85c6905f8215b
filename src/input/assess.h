/* Judges a case before its first step. */
#pragma once

#include "diagnostics/resolution.h"
#include "input/case.h"

/** Warns of poor resolution and of likely slips of units, and refuses absurd collision rates. */
pic_resolution pic_assess(pic_case *c, const pic_plan *plan);
