/* The particles' part of the list of state. The particles themselves are not in that list. */
#pragma once

#include "fields/state.h"
#include "particles/ensemble.h"

/** The sums of a field, or of its derivative, that subcycled species are pushed with. */
void pic_register_field_sums(pic_state *state, const char *root, pic_electrostatics *es,
                             const pic_particles *particles);

/** The totals of species, surfaces and sources, and the field sums. */
void pic_register_ensemble(pic_state *state, pic_ensemble *ensemble);
