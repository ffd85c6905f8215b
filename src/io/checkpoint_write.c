#include "io/checkpoint.h"
#include "io/checkpoint_derivatives.h"
#include "io/checkpoint_diagnostics.h"
#include "io/checkpoint_surfaces.h"
#include "io/checkpoint_tracers.h"
#include "io/particle_columns.h"

static void write_swarm(pic_h5 *h5, const pic_simulation *sim, const pic_running_totals *totals,
                        int s)
{
    const pic_swarm *swarm = &totals->swarms[s];
    const char *path = PIC_H5_PATH("/swarm/%s", sim->model->species[s].name);
    const int64_t count = (1 + pic_swarm_row_count(swarm)) * swarm->width;
    pic_h5_write_list(h5, path, H5T_NATIVE_DOUBLE, sim->layout.rank == 0 ? count : 0, swarm->rows);
    pic_h5_set_integer(h5, path, "samples", swarm->samples);
    pic_h5_set_integer(h5, path, "signature", pic_swarm_signature(sim->model, totals, s));
}

static void write_species(pic_h5 *h5, const pic_simulation *sim, int s)
{
    const pic_species *species = &sim->model->species[s];
    const pic_census *census = &sim->ensemble.census[s];
    const char *group = PIC_H5_PATH("/species/%s", species->name);
    const pic_null_rate *null_rate = &sim->ensemble.rules[s].null_rate;
    pic_h5_group(h5, group);
    pic_h5_set_double(h5, group, "mass", species->mass);
    pic_h5_set_double(h5, group, "charge", species->charge);
    pic_h5_set_integer(h5, group, "push_every", species->push_every);
    pic_h5_set_integer(h5, group, "relativistic", species->per_c2 != 0);
    pic_h5_set_integer(h5, group, "count", census->macroparticles);
    pic_h5_set_double(h5, group, "heaviest", census->heaviest);
    pic_h5_set(h5, group, "clock", H5T_NATIVE_DOUBLE, 3,
               (double[]){null_rate->probability, null_rate->fast_speed, null_rate->pushed_axes});

    for (int axis = 0; axis < 3; axis++) {
        const char letter = (char)('x' + axis);
        pic_write_column(h5, PIC_H5_PATH("%s/v%c", group, letter), sim, s, PIC_COLUMN_VELOCITY,
                         axis);
        if (species->has_paths)
            pic_write_column(h5, PIC_H5_PATH("%s/path_%c", group, letter), sim, s, PIC_COLUMN_PATH,
                             axis);
        if (axis >= sim->model->grid.dims)
            continue;
        pic_write_column(h5, PIC_H5_PATH("%s/%c", group, letter), sim, s, PIC_COLUMN_CELLS, axis);
        if (species->push_every > 1)
            pic_h5_write_mesh(h5, PIC_H5_PATH("%s/field_sum_%c", group, letter),
                              &sim->es.field_sums[s], axis);
    }
    pic_write_column(h5, PIC_H5_PATH("%s/weight", group), sim, s, PIC_COLUMN_WEIGHT, 0);
    pic_write_column(h5, PIC_H5_PATH("%s/id", group), sim, s, PIC_COLUMN_ID, 0);
    pic_write_column(h5, PIC_H5_PATH("%s/due", group), sim, s, PIC_COLUMN_NEXT_COLLISION, 0);
}

static void write_average(pic_h5 *h5, const pic_mesh *meshes, const pic_mesh_sum *average)
{
    pic_h5_group(h5, "/average");
    pic_h5_set_integer(h5, "/average", "from", average->from);
    pic_h5_set_integer(h5, "/average", "samples", average->samples);
    if (average->samples)
        pic_multifab_fill_ghosts(&average->sum);
    for (int c = 0; average->samples && c < average->sum.components; c++)
        pic_h5_write_mesh(h5, PIC_H5_PATH("/average/%s", meshes[c].name), &average->sum, c);
}

pic_status pic_checkpoint_write(const char *path, const pic_simulation *sim,
                                const pic_running_totals *totals, const pic_provenance *run,
                                pic_error *err)
{
    const pic_model *model = sim->model;
    const pic_grid *grid = &model->grid;
    const int periodic[3] = {pic_is_periodic(grid, 0), pic_is_periodic(grid, 1),
                             pic_is_periodic(grid, 2)};
    pic_h5 h5;
    PIC_TRY(pic_h5_create(&h5, sim->layout.comm, path, true, err));
    pic_h5_set_integer(&h5, "/", "format_version", PIC_CHECKPOINT_FORMAT);
    pic_h5_set_text(&h5, "/", "software_version", PIC_VERSION);
    pic_h5_set_integer(&h5, "/", "step", sim->step);
    pic_h5_set_double(&h5, "/", "dt", model->dt);
    pic_h5_set(&h5, "/", "cells", H5T_NATIVE_INT, 3, grid->cells);
    pic_h5_set(&h5, "/", "origin", H5T_NATIVE_DOUBLE, 3, grid->origin);
    pic_h5_set(&h5, "/", "spacing", H5T_NATIVE_DOUBLE, 3,
               (double[]){pic_uniform_width(grid, 0), pic_uniform_width(grid, 1),
                          pic_uniform_width(grid, 2)});
    pic_h5_set(&h5, "/", "periodic", H5T_NATIVE_INT, 3, periodic);
    pic_h5_set_integer(&h5, "/", "cylindrical", grid->is_cylindrical);
    pic_h5_set_integer(&h5, "/", "solves", model->field.solver != PIC_SOLVER_NONE);
    pic_h5_set_integer(&h5, "/", "species_count", model->species_count);
    pic_h5_set_double(&h5, "/", "top_speed", totals->top_speed);
    pic_write_provenance(&h5, run);

    pic_h5_write_mesh(&h5, "/phi", &sim->es.phi, 0);
    pic_write_surfaces(&h5, sim);
    pic_write_tracers(&h5, sim);
    pic_write_derivatives(&h5, sim);
    write_average(&h5, totals->diagnostics.options->meshes, &totals->average);
    pic_write_diagnostics(&h5, &totals->diagnostics, sim);
    pic_h5_group(&h5, "/swarm");
    for (int s = 0; s < model->species_count; s++) {
        write_species(&h5, sim, s);
        if (totals->swarms[s].samples)
            write_swarm(&h5, sim, totals, s);
    }
    for (int p = 0; p < model->chemistry.process_count; p++) {
        const char *group = PIC_H5_PATH("/processes/%s", model->chemistry.processes[p].name);
        pic_h5_group(&h5, group);
        pic_h5_set_double(&h5, group, "events", sim->ensemble.events[p]);
        pic_h5_set_double(&h5, group, "pairs", sim->pairs.saturation[p].pairs);
        pic_h5_set_double(&h5, group, "saturated", sim->pairs.saturation[p].saturated);
    }
    return pic_h5_close(&h5, err);
}
