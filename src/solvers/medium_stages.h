/* The loops over nodes on either side of a solve, in a medium. All are collective. */
#pragma once

#include "solvers/electrostatics.h"

/** Solves for phi, ghosts included, with the conductors as they are set. The unit problem of a
 *  circuit has no charge, and no walls but Dirichlet ones. */
pic_status pic_solve_in_medium(const pic_electrostatics *es, bool is_unit_problem, pic_error *err);

/** Takes the gradient. */
void pic_field_in_medium(const pic_electrostatics *es);

/** Adds the imprints to the dielectrics' charge, and clears them. */
void pic_settle_imprints(const pic_electrostatics *es);
