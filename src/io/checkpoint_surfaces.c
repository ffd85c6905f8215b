#include "io/checkpoint_surfaces.h"

#include <math.h>

#define AS_DOUBLES(record) H5T_NATIVE_DOUBLE, sizeof(record) / sizeof(double), &(record)

static const char *name_of(const pic_model *model, int surface)
{
    return pic_surface_name(&model->grid, &model->geometry, surface);
}

void pic_write_surfaces(pic_h5 *h5, const pic_simulation *sim)
{
    const pic_model *model = sim->model;
    pic_h5_group(h5, "/surfaces");
    pic_h5_set_integer(h5, "/surfaces", "solids", model->geometry.count);
    pic_h5_set_integer(h5, "/surfaces", "electrodes", model->geometry.electrodes);
    pic_h5_set_integer(h5, "/surfaces", "signature",
                       pic_cut_cells_signature(&sim->plan->cut_cells));
    pic_h5_set_integer(h5, "/surfaces", "steps_since_solve", sim->step - sim->es.solve_step);
    if (sim->es.surface_charge.values) {
        pic_multifab_fill_ghosts(&sim->es.surface_charge);
        pic_h5_write_mesh(h5, "/surface_charge", &sim->es.surface_charge, 0);
    }
    for (int surface = 0; surface < pic_surface_count(&model->geometry); surface++) {
        const char *group = PIC_H5_PATH("/surfaces/%s", name_of(model, surface));
        if (!pic_is_surface(&model->grid, surface))
            continue;
        pic_h5_group(h5, group);
        for (int s = 0; s < model->species_count; s++)
            pic_h5_set(h5, group, model->species[s].name,
                       AS_DOUBLES(*pic_wall_flux_of(&sim->ensemble, s, surface)));
    }
    for (int k = 0; k < model->field.circuit_count; k++) {
        const char *group =
            PIC_H5_PATH("/circuits/%s", name_of(model, model->field.circuits[k].surface));
        pic_h5_group(h5, group);
        pic_h5_set(h5, group, "state", AS_DOUBLES(sim->es.circuits.state[k]));
        pic_h5_set_integer(h5, group, "solver_every", model->field.every);
        pic_h5_set_integer(h5, group, "holds_plane",
                           model->field.circuits[k].kind == PIC_CIRCUIT_REGULATED);
        pic_h5_set_double(h5, group, "initial_charge", model->field.circuits[k].initial_charge);
    }
    for (int k = 0; k < model->source_count; k++) {
        const char *group = PIC_H5_PATH("/sources/%s", model->sources[k].name);
        pic_h5_group(h5, group);
        pic_h5_set(h5, group, "state", AS_DOUBLES(sim->ensemble.injectors[k].state));
        pic_h5_set_integer(h5, group, "follows", model->sources[k].follows);
    }
}

static void check_solids(pic_h5 *h5, const pic_simulation *sim, int64_t format)
{
    const pic_geometry *geometry = &sim->model->geometry;
    for (int k = 0; k < geometry->count; k++)
        if (!pic_h5_has(h5, "/surfaces", geometry->solids[k].name))
            pic_fail(&h5->error, PIC_ERR_INPUT, "%s: the checkpoint has no solid named %s",
                     h5->path, geometry->solids[k].name);
    if (format >= 2 && (pic_h5_get_integer(h5, "/surfaces", "solids") != geometry->count ||
                        pic_h5_get_integer(h5, "/surfaces", "electrodes") != geometry->electrodes ||
                        pic_h5_get_integer(h5, "/surfaces", "signature") !=
                            pic_cut_cells_signature(&sim->plan->cut_cells)))
        pic_fail(&h5->error, PIC_ERR_INPUT,
                 "%s: its electrodes or dielectrics differ from the deck's in number or shape",
                 h5->path);
}

static void read_wall_flux(pic_h5 *h5, const pic_simulation *sim, int s, int64_t format)
{
    const pic_model *model = sim->model;
    const char *species = model->species[s].name;
    double absorbed[PIC_WALLS];
    if (format == 1)
        pic_h5_get(h5, PIC_H5_PATH("/species/%s", species), "absorbed", AS_DOUBLES(absorbed));
    for (int surface = 0; surface < pic_surface_count(&model->geometry); surface++) {
        pic_wall_flux *wall_flux = pic_wall_flux_of(&sim->ensemble, s, surface);
        if (format == 1 && surface < PIC_WALLS)
            wall_flux->absorbed = absorbed[surface];
        else if (pic_is_surface(&model->grid, surface))
            pic_h5_get(h5, PIC_H5_PATH("/surfaces/%s", name_of(model, surface)), species,
                       AS_DOUBLES(*wall_flux));
    }
}

static void read_circuit(pic_h5 *h5, pic_simulation *sim, int k)
{
    const char *name = name_of(sim->model, sim->model->field.circuits[k].surface);
    const char *group = PIC_H5_PATH("/circuits/%s", name);
    if (!pic_h5_has(h5, "/circuits", name))
        pic_fail(&h5->error, PIC_ERR_INPUT,
                 "%s: %s floats or has a circuit in the deck, but not in the checkpoint", h5->path,
                 name);
    pic_h5_get(h5, group, "state", AS_DOUBLES(sim->es.circuits.state[k]));
    const pic_circuit *circuit = &sim->model->field.circuits[k];
    if (pic_h5_get_integer(h5, group, "holds_plane") != (circuit->kind == PIC_CIRCUIT_REGULATED) ||
        fabs(pic_h5_get_double(h5, group, "initial_charge") - circuit->initial_charge) >
            1e-12 * fabs(circuit->initial_charge))
        pic_fail(
            &h5->error, PIC_ERR_INPUT,
            "%s: a restart cannot change the initial_charge of %s, or whether it has potential_at",
            h5->path, name);
    if (pic_h5_get_integer(h5, group, "solver_every") != sim->model->field.every)
        pic_fail(&h5->error, PIC_ERR_INPUT,
                 "%s: solver.every is the time step of the circuit of %s, and cannot change",
                 h5->path, name);
}

/* A new source starts from nothing, and follows a current from now on. */
static void read_source(pic_h5 *h5, pic_simulation *sim, int k)
{
    const pic_source *source = &sim->model->sources[k];
    const char *group = PIC_H5_PATH("/sources/%s", source->name);
    pic_source_state *state = &sim->ensemble.injectors[k].state;
    const bool is_known = pic_h5_has(h5, "/sources", source->name);
    if (is_known)
        pic_h5_get(h5, group, "state", AS_DOUBLES(*state));
    if (!is_known || pic_h5_get_integer(h5, group, "follows") != source->follows) {
        state->backlog = 0;
        state->followed = source->follows == PIC_NO_SURFACE
                              ? 0
                              : pic_collected_charge(&sim->ensemble, source->follows);
    }
}

void pic_read_surfaces(pic_h5 *h5, pic_simulation *sim, int64_t format)
{
    const pic_model *model = sim->model;
    check_solids(h5, sim, format);
    /* The potential is that of the last solve, which the deck's solver.every may not give. */
    const bool is_stored =
        format >= 2 && pic_h5_has_attribute(h5, "/surfaces", "steps_since_solve");
    sim->es.solve_step =
        sim->step - (is_stored ? pic_h5_get_integer(h5, "/surfaces", "steps_since_solve")
                               : sim->step % model->field.every);
    if (sim->es.surface_charge.values && !h5->error.status)
        pic_h5_read_mesh(h5, "/surface_charge", &sim->es.surface_charge, 0);
    for (int s = 0; s < model->species_count; s++)
        read_wall_flux(h5, sim, s, format);
    for (int k = 0; k < model->field.circuit_count; k++)
        read_circuit(h5, sim, k);
    for (int k = 0; k < model->source_count; k++)
        read_source(h5, sim, k);
}
