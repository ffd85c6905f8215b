/* Keeps a field that is held between solves centred in time.
 *
 * A field that is solved every N steps reaches the particles (N - 1)/2 steps late on average, and
 * such a lag drives every oscillation unstable. So after each solve they get the impulse that they
 * have missed, q (E_new - E_old) (N - 1) dt/2. From solve to solve that is exactly leapfrog with
 * the step N dt, while a steady field still acts on every step, between the collisions. */
#pragma once

#include "step/simulation.h"

/** Call it before a step. It keeps the field if that step ends in a solve. Collective. */
pic_status pic_keep_held_field(pic_simulation *sim, pic_error *err);

/** Call it after the step. */
void pic_add_missed_impulse(pic_simulation *sim);
