/* The tracers' part of the list of state. */
#pragma once

#include "fields/state.h"
#include "fluids/tracers.h"

/** A tracer that a checkpoint lacks keeps its initial density. */
void pic_register_tracers(pic_state *state, pic_tracers *tracers);
