/* What the circuits read off the field: a conductor's charge, or a plane's mean potential. */
#pragma once

#include "solvers/electrostatics.h"

/** Sets the circuits' `contacts` and `terms`. Not collective. */
pic_status pic_find_contacts(pic_electrostatics *es, const pic_materials *m, pic_error *err);

/** A reading for each circuit, with the same bits for any boxes. Collective. */
void pic_read_contacts(const pic_electrostatics *es, bool is_unit_problem, double *readings);
