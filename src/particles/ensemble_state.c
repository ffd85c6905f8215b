#include "particles/ensemble.h"

void pic_register_field_sums(pic_state *state, const char *root, pic_electrostatics *es,
                             const pic_particles *particles)
{
    for (int s = 0; s < particles->species_count; s++)
        for (int axis = 0; axis < es->field_sums[s].components; axis++)
            pic_register(state, PIC_KEY("%s/species/%s", root, particles->species[s].name),
                         PIC_KEY("field_sum_%c", 'x' + axis),
                         PIC_AS_MULTIFAB(es->field_sums[s], axis), PIC_REQUIRED);
}

static void register_species(pic_state *state, pic_ensemble *ensemble, int s)
{
    const pic_grid *grid = &ensemble->particles->layout->shape.boxes.grid;
    const pic_geometry *geometry = ensemble->options.geometry;
    const char *name = ensemble->particles->species[s].name, *group = PIC_KEY("/species/%s", name);
    pic_population *population = &ensemble->population[s];
    pic_register(state, group, "count", PIC_AS_INTEGER(population->macroparticles), PIC_REQUIRED);
    pic_register(state, group, "heaviest", PIC_AS_REAL(population->heaviest), PIC_REQUIRED);
    for (int surface = 0; surface < pic_surface_count(geometry); surface++)
        if (pic_is_surface(grid, surface))
            pic_register(state, PIC_KEY("/surfaces/%s", pic_surface_name(grid, geometry, surface)),
                         name, PIC_AS_RECORD(*pic_wall_flux_of(ensemble, s, surface)),
                         PIC_REQUIRED);
}

/* A source that is new, or that follows another surface's current, follows it from now on. */
static void register_source(pic_state *state, pic_ensemble *ensemble, int k)
{
    const pic_source *source = &ensemble->options.sources[k];
    const char *group = PIC_KEY("/sources/%s", source->name);
    pic_source_state *own = &ensemble->injectors[k].state;
    if (pic_register(state, "/sources", source->name, PIC_AS_GROUP, PIC_OPTIONAL) &&
        pic_register(state, group, "state", PIC_AS_RECORD(*own), PIC_REQUIRED) &&
        pic_register_setting(state, group, "follows", source->follows))
        return;
    if (state->restore) {
        own->backlog = 0;
        own->followed =
            source->follows == PIC_NO_SURFACE ? 0 : pic_collected_charge(ensemble, source->follows);
    }
}

void pic_register_ensemble(pic_state *state, pic_ensemble *ensemble)
{
    pic_register_field_sums(state, "", ensemble->es, ensemble->particles);
    for (int s = 0; s < ensemble->particles->species_count; s++)
        register_species(state, ensemble, s);
    for (int k = 0; k < ensemble->options.source_count; k++)
        register_source(state, ensemble, k);
}
