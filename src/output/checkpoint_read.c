#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "advance/clocks.h"
#include "output/checkpoint.h"
#include "output/h5.h"

enum { BATCH = 1 << 17 }; /* particles that a rank reads at once */

/* The same number, typed another way, may differ in its last digits. */
static void expect(pic_h5 *h5, const char *what, double stored, double wanted)
{
    if (fabs(stored - wanted) > 1e-12 * fabs(wanted))
        pic_fail(&h5->error, PIC_ERR_INPUT,
                 "%s: %s is %.15g in the checkpoint, but %.15g in the deck", h5->path, what, stored,
                 wanted);
}

static void check_grid(pic_h5 *h5, const pic_grid *grid)
{
    double cells[3], origin[3], spacing[3], periodic[3];
    pic_h5_get(h5, "/", "cells", H5T_NATIVE_DOUBLE, 3, cells);
    pic_h5_get(h5, "/", "origin", H5T_NATIVE_DOUBLE, 3, origin);
    pic_h5_get(h5, "/", "spacing", H5T_NATIVE_DOUBLE, 3, spacing);
    pic_h5_get(h5, "/", "periodic", H5T_NATIVE_DOUBLE, 3, periodic);
    for (int a = 0; a < 3; a++) {
        expect(h5, PIC_H5_PATH("grid.cells along %c", 'x' + a), cells[a], grid->cells[a]);
        expect(h5, PIC_H5_PATH("grid.size along %c", 'x' + a), spacing[a] * cells[a],
               grid->spacing[a] * grid->cells[a]);
        expect(h5, PIC_H5_PATH("grid.origin along %c", 'x' + a), origin[a], grid->origin[a]);
        expect(h5, PIC_H5_PATH("boundary.%c = periodic", 'x' + a), periodic[a],
               pic_is_periodic(grid, a));
    }
}

static void check_model(pic_h5 *h5, const pic_model *model)
{
    if (H5Aexists(h5->file, "format_version") == 0)
        pic_fail(&h5->error, PIC_ERR_IO,
                 "%s: is not a checkpoint; a run writes those to checkpoints/", h5->path);
    const int64_t format = pic_h5_get_integer(h5, "/", "format_version");
    if (format > PIC_CHECKPOINT_FORMAT)
        pic_fail(&h5->error, PIC_ERR_INPUT, "%s: has format %" PRId64 ", which needs a newer pic",
                 h5->path, format);
    check_grid(h5, &model->grid);
    expect(h5, "time.step", pic_h5_get_double(h5, "/", "dt"), model->dt);
    expect(h5, "solver.type = none", !pic_h5_get_integer(h5, "/", "solves"),
           model->field.solver == PIC_SOLVER_NONE);
    for (int s = 0; s < model->species_count; s++) {
        const pic_species *species = &model->species[s];
        const char *name = species->name, *group = PIC_H5_PATH("/species/%s", name);
        if (!pic_h5_has(h5, "/species", name))
            pic_fail(&h5->error, PIC_ERR_INPUT, "%s: the checkpoint has no species %s", h5->path,
                     name);
        expect(h5, PIC_H5_PATH("the mass of %s", name), pic_h5_get_double(h5, group, "mass"),
               species->mass);
        expect(h5, PIC_H5_PATH("the charge of %s", name), pic_h5_get_double(h5, group, "charge"),
               species->charge);
        expect(h5, PIC_H5_PATH("species.%s.push_every (0 if frozen)", name),
               pic_h5_get_double(h5, group, "push_every"), species->push_every);
        expect(h5, "particles.relativistic",
               format >= 2 ? pic_h5_get_double(h5, group, "relativistic") : 0,
               species->per_c2 != 0);
    }
    expect(h5, "the number of species", pic_h5_get_double(h5, "/", "species_count"),
           model->species_count);
    const int64_t step = pic_h5_get_integer(h5, "/", "step");
    if (step > model->steps)
        pic_fail(&h5->error, PIC_ERR_INPUT,
                 "%s: is at step %" PRId64 ", past the deck's end at step %" PRId64
                 "; time.steps counts from the start of the simulation",
                 h5->path, step, model->steps);
}

/* Reads one column into a member of each record. */
static void read_member(pic_h5 *h5, const char *path, hid_t type, int64_t first,
                        const pic_particle_list *list, size_t offset, char *column)
{
    const size_t size = H5Tget_size(type);
    pic_h5_read_list(h5, path, type, first, list->count, column);
    for (int64_t i = 0; i < list->count; i++)
        memcpy((char *)&list->items[i] + offset, column + i * size, size);
}

static void read_batch(pic_h5 *h5, const char *group, const pic_grid *grid, int species,
                       bool has_paths, int64_t first, int64_t count, pic_particle_list *list)
{
    char *column = pic_alloc(count, sizeof(double), &h5->error);
    if (column && pic_list_reserve(list, count, &h5->error) == PIC_OK) {
        list->count = count;
        for (int64_t i = 0; i < count; i++)
            list->items[i] = (pic_particle){.species = species};
        for (int axis = 0; axis < 3; axis++) {
            read_member(h5, PIC_H5_PATH("%s/v%c", group, 'x' + axis), H5T_NATIVE_DOUBLE, first,
                        list, offsetof(pic_particle, v) + axis * sizeof(double), column);
            if (has_paths)
                read_member(h5, PIC_H5_PATH("%s/path_%c", group, 'x' + axis), H5T_NATIVE_DOUBLE,
                            first, list, offsetof(pic_particle, path) + axis * sizeof(double),
                            column);
            if (axis < grid->dims)
                read_member(h5, PIC_H5_PATH("%s/%c", group, 'x' + axis), H5T_NATIVE_DOUBLE, first,
                            list, offsetof(pic_particle, x) + axis * sizeof(double), column);
        }
        read_member(h5, PIC_H5_PATH("%s/weight", group), H5T_NATIVE_DOUBLE, first, list,
                    offsetof(pic_particle, weight), column);
        read_member(h5, PIC_H5_PATH("%s/id", group), H5T_NATIVE_UINT64, first, list,
                    offsetof(pic_particle, id), column);
        read_member(h5, PIC_H5_PATH("%s/due", group), H5T_NATIVE_UINT32, first, list,
                    offsetof(pic_particle, due), column);
    }
    free(column);

    const pic_box whole = {.cells = {grid->cells[0], grid->cells[1], grid->cells[2]}};
    for (int64_t i = 0; i < list->count; i++)
        if (pic_is_outside(&whole, list->items[i].x, 3))
            pic_fail(&h5->error, PIC_ERR_IO, "%s: a particle of %s lies outside the grid", h5->path,
                     group);
    if (h5->error.status)
        list->count = 0;
}

/* The ranks take batches in rotation, and send each particle to its owner. */
static void read_species(pic_h5 *h5, pic_simulation *sim, int s)
{
    const char *group = PIC_H5_PATH("/species/%s", sim->model->species[s].name);
    const pic_grid *grid = &sim->model->grid;
    pic_census *census = &sim->advance.census[s];
    const int64_t total = pic_h5_get_integer(h5, group, "count");
    const bool has_paths = sim->model->species[s].has_paths && pic_h5_has(h5, group, "path_x");
    census->heaviest = pic_h5_get_double(h5, group, "heaviest");
    pic_h5_get(h5, group, "absorbed", H5T_NATIVE_DOUBLE, PIC_WALLS, census->absorbed);
    for (int axis = 0; sim->model->species[s].push_every > 1 && axis < grid->dims; axis++)
        pic_h5_read_mesh(h5, PIC_H5_PATH("%s/field_sum_%c", group, 'x' + axis),
                         &sim->es.field_sums[s], axis);

    for (int64_t done = 0; pic_agree(h5->comm, &h5->error) == PIC_OK && done < total;
         done += (int64_t)BATCH * sim->layout.ranks) {
        const int64_t first = pic_min(done + (int64_t)BATCH * sim->layout.rank, total);
        read_batch(h5, group, grid, s, has_paths, first, pic_min(BATCH, total - first),
                   &sim->advance.travellers);
        pic_advance_migrate(&sim->advance, &h5->error);
    }

    double clock[3];
    pic_h5_get(h5, group, "clock", H5T_NATIVE_DOUBLE, 3, clock);
    if (!h5->error.status)
        pic_resume_clocks(&sim->advance, s,
                          (pic_clock){.probability = clock[0],
                                      .fast_speed = clock[1],
                                      .pushed_axes = (int)clock[2]},
                          sim->step);
}

static void read_average(pic_h5 *h5, const pic_simulation *sim, pic_mesh_sum *average)
{
    const int64_t from = pic_h5_get_integer(h5, "/average", "from");
    const int64_t samples = pic_h5_get_integer(h5, "/average", "samples");
    if (from != average->from && average->from < sim->step)
        pic_fail(&h5->error, PIC_ERR_INPUT,
                 "%s: output.average_from is %" PRId64 ", but the checkpoint holds no average from "
                 "there; keep the earlier value, or give a step from %" PRId64 " on",
                 h5->path, average->from, sim->step);
    if (pic_agree(h5->comm, &h5->error) != PIC_OK || from != average->from || samples == 0 ||
        pic_mesh_sum_reserve(average, sim, &h5->error) != PIC_OK)
        return;
    average->samples = samples;
    for (int c = 0; c < average->sum.components; c++) {
        char name[PIC_MESH_NAME_SIZE];
        pic_mesh_name(sim->model, c, name);
        pic_h5_read_mesh(h5, PIC_H5_PATH("/average/%s", name), &average->sum, c);
    }
}

static void read_swarm(pic_h5 *h5, const pic_model *model, pic_running_totals *totals, int s)
{
    pic_swarm *swarm = &totals->swarms[s];
    const char *path = PIC_H5_PATH("/swarm/%s", model->species[s].name);
    if (!swarm->every || !pic_h5_has(h5, "/swarm", model->species[s].name) ||
        pic_h5_get_integer(h5, path, "signature") != pic_swarm_signature(model, totals, s))
        return;
    swarm->samples = pic_min(pic_max(pic_h5_get_integer(h5, path, "samples"), 0), model->steps + 1);
    pic_h5_read_list(h5, path, H5T_NATIVE_DOUBLE, 0,
                     (1 + pic_swarm_row_count(swarm)) * swarm->width, swarm->rows);
}

pic_status pic_checkpoint_read(const char *path, pic_simulation *sim, pic_running_totals *totals,
                               pic_error *err)
{
    const pic_model *model = sim->model;
    pic_h5 h5;
    PIC_TRY(pic_h5_open(&h5, sim->layout.comm, path, err));
    check_model(&h5, model);
    sim->step = pic_h5_get_integer(&h5, "/", "step");
    read_average(&h5, sim, &totals->average);
    if (pic_agree(h5.comm, &h5.error) == PIC_OK) {
        pic_h5_read_mesh(&h5, "/phi", &sim->es.phi, 0);
        for (int s = 0; s < model->species_count; s++) {
            read_species(&h5, sim, s);
            read_swarm(&h5, model, totals, s);
        }
        for (int p = 0; p < model->chemistry.process_count; p++) {
            const char *name = model->chemistry.processes[p].name;
            if (pic_h5_has(&h5, "/processes", name))
                sim->advance.events[p] =
                    pic_h5_get_double(&h5, PIC_H5_PATH("/processes/%s", name), "events");
        }
    }
    PIC_TRY(pic_h5_close(&h5, err));
    return pic_simulation_resume(sim, err);
}
