/* The derivatives' part of the list of state. Those of particles are stored with the particles. */
#pragma once

#include "fields/state.h"
#include "sensitivity/sensitivity.h"

void pic_register_sensitivities(pic_state *state, pic_sensitivities *all);
