#include "sensitivity/sensitivity.h"

#include "particles/ensemble.h"
#include "solvers/electrostatics.h"

void pic_register_sensitivities(pic_state *state, pic_sensitivities *all)
{
    for (pic_tangent *tangent = all->tangents; tangent < all->tangents + all->count; tangent++) {
        const char *group = PIC_KEY("/sensitivity/%s", tangent->parameter->name);
        pic_register(state, group, "growth", PIC_AS_RECORD(tangent->growth), PIC_REQUIRED);
        pic_register_potential(state, group, &tangent->es);
        pic_register_field_sums(state, group, &tangent->es, all->ensemble->particles);
    }
}
