/* The field's part of the list of state. */
#pragma once

#include "fields/state.h"
#include "solvers/electrostatics.h"

/** The state on the nodes, which the derivative of a field has too. */
void pic_register_potential(pic_state *state, const char *group, pic_electrostatics *es);

/** All of it, at `step`. Refuses a circuit that has been added or changed. */
void pic_register_electrostatics(pic_state *state, pic_electrostatics *es, int64_t step);
