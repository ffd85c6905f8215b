/* What is read off the field: a conductor's charge, or a plane's mean potential. */
#pragma once

#include "solvers/electrostatics.h"

/** With a reading for each circuit; or else for each wall and electrode, by its number. `m` is
 *  needed only with a geometry. Not collective. Free them even after a failure. */
pic_contacts pic_find_contacts(const pic_electrostatics *es, const pic_materials *m,
                               bool of_circuits, pic_error *err);
void pic_contacts_free(pic_contacts *contacts, const pic_device *device);

/** Adds up the terms that a stage has left, with the same bits for any boxes. Collective. */
void pic_sum_contacts(const pic_electrostatics *es, const pic_contacts *contacts, double *readings);

/** The charge on each wall and electrode, in C. Collective. */
void pic_read_terminals(const pic_electrostatics *es, double *charges);

/** In pinned memory. A wall's is its first value. */
static inline double *pic_potential_of(const pic_electrostatics *es, int surface)
{
    return surface < PIC_WALLS ? es->nodes.wall[surface].values
                               : &es->nodes.surfaces.potentials[surface - PIC_WALLS];
}
