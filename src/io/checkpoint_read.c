#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/checkpoint.h"
#include "io/checkpoint_derivatives.h"
#include "io/checkpoint_diagnostics.h"
#include "io/checkpoint_surfaces.h"
#include "io/checkpoint_tracers.h"
#include "particles/hand_over.h"
#include "step/null_collisions.h"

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
        expect(h5, PIC_H5_PATH("grid.cells along %c", pic_axis_name(grid, a)), cells[a],
               grid->cells[a]);
        expect(h5, PIC_H5_PATH("grid.size along %c", pic_axis_name(grid, a)), spacing[a] * cells[a],
               pic_axis_length(grid, a));
        expect(h5, PIC_H5_PATH("grid.origin along %c", pic_axis_name(grid, a)), origin[a],
               grid->origin[a]);
        expect(h5, PIC_H5_PATH("boundary.%c = periodic", pic_axis_name(grid, a)), periodic[a],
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
    expect(h5, "grid.geometry = cylindrical",
           format >= 2 ? pic_h5_get_double(h5, "/", "cylindrical") : 0, model->grid.is_cylindrical);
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
    for (int k = 0; k < model->parameter_count; k++) {
        const char *name = model->parameters[k].name;
        if (pic_h5_has(h5, "/sensitivity", name))
            expect(h5, PIC_H5_PATH("const.%s, which is among the sensitivity.parameters,", name),
                   pic_h5_get_double(h5, PIC_H5_PATH("/sensitivity/%s", name), "value"),
                   model->parameters[k].value);
        else
            pic_fail(&h5->error, PIC_ERR_INPUT,
                     "%s: has no derivatives with respect to %s, which must be carried from step 0",
                     h5->path, name);
    }
    const int64_t step = pic_h5_get_integer(h5, "/", "step");
    if (step > model->steps)
        pic_fail(&h5->error, PIC_ERR_INPUT,
                 "%s: is at step %" PRId64 ", past the deck's end at step %" PRId64
                 "; time.steps counts from the start of the simulation",
                 h5->path, step, model->steps);
}

/* Some of a species' particles, on their way from the file. Free `records` and `column`. */
typedef struct {
    pic_h5 *h5;
    char group[PIC_H5_PATH_SIZE];
    int species, rank, ranks;
    int64_t total, size; /* of the species, and of a full batch */
    int64_t done;        /* by all ranks */
    int64_t first, count;
    pic_particle *records;
    char *column;
} batch;

static batch first_batch(pic_h5 *h5, const pic_model *model, int species)
{
    batch b = {.h5 = h5, .species = species};
    snprintf(b.group, sizeof b.group, "/species/%s", model->species[species].name);
    MPI_Comm_rank(h5->comm, &b.rank);
    MPI_Comm_size(h5->comm, &b.ranks);
    b.total = pic_max(pic_h5_get_integer(h5, b.group, "count"), 0);
    b.size = pic_min(BATCH, b.total / b.ranks + 1);
    b.records = pic_alloc(b.size, sizeof *b.records, &h5->error);
    b.column = pic_alloc(b.size, sizeof(double), &h5->error);
    return b;
}

/* Reads one column into a member of each record. */
static void read_member(const batch *b, const char *name, hid_t type, size_t offset)
{
    const size_t size = H5Tget_size(type);
    pic_h5_read_list(b->h5, PIC_H5_PATH("%s/%s", b->group, name), type, b->first, b->count,
                     b->column);
    for (int64_t i = 0; i < b->count; i++)
        memcpy((char *)&b->records[i] + offset, b->column + i * size, size);
}

static void read_vector(const batch *b, const char *prefix, int axes, size_t offset)
{
    for (int axis = 0; axis < axes; axis++)
        read_member(b, PIC_H5_PATH("%s%c", prefix, 'x' + axis), H5T_NATIVE_DOUBLE,
                    offset + axis * sizeof(double));
}

/* The ranks take batches in rotation. Reads the positions of the next, or returns false at the end
 * or after any rank's failure. Collective. */
static bool next_batch(batch *b, const pic_grid *grid)
{
    if (pic_agree(b->h5->comm, &b->h5->error) != PIC_OK || b->done >= b->total)
        return false;
    b->first = pic_min(b->done + b->size * b->rank, b->total);
    b->count = pic_min(b->size, b->total - b->first);
    b->done += b->size * b->ranks;
    for (int64_t i = 0; i < b->count; i++)
        b->records[i] = (pic_particle){.species = b->species};
    read_vector(b, "", grid->dims, offsetof(pic_particle, x));

    const pic_box whole = {.cells = {grid->cells[0], grid->cells[1], grid->cells[2]}};
    for (int64_t i = 0; i < b->count; i++)
        if (pic_is_outside(&whole, b->records[i].x, 3))
            pic_fail(&b->h5->error, PIC_ERR_IO, "%s: a particle of %s lies outside the grid",
                     b->h5->path, b->group);
    return pic_agree(b->h5->comm, &b->h5->error) == PIC_OK;
}

pic_status pic_checkpoint_survey(const char *path, const pic_model *model, pic_plan *plan,
                                 MPI_Comm comm, pic_error *err)
{
    const pic_workload workload = pic_plan_workload(plan, model, err);
    pic_h5 h5;
    if (pic_agree(comm, err) == PIC_OK && workload.pushes &&
        pic_h5_open(&h5, comm, path, err) == PIC_OK) {
        check_model(&h5, model);
        for (int s = 0; s < model->species_count; s++) {
            batch b = first_batch(&h5, model, s);
            while (next_batch(&b, &model->grid))
                for (int64_t i = 0; i < b.count; i++)
                    workload.pushes[pic_box_of_position(&workload.bins, b.records[i].x)] +=
                        pic_work_of_particle(model->species[s].push_every);
            free(b.records);
            free(b.column);
        }
        pic_h5_close(&h5, err);
    }
    return pic_plan_partition(plan, model, workload, comm, err);
}

static void read_species(pic_h5 *h5, pic_simulation *sim, int s)
{
    const char *group = PIC_H5_PATH("/species/%s", sim->model->species[s].name);
    const pic_grid *grid = &sim->model->grid;
    pic_census *census = &sim->ensemble.census[s];
    const bool has_paths = sim->model->species[s].has_paths && pic_h5_has(h5, group, "path_x");
    census->heaviest = pic_h5_get_double(h5, group, "heaviest");
    for (int axis = 0; sim->model->species[s].push_every > 1 && axis < grid->dims; axis++)
        pic_h5_read_mesh(h5, PIC_H5_PATH("%s/field_sum_%c", group, 'x' + axis),
                         &sim->es.field_sums[s], axis);

    batch b = first_batch(h5, sim->model, s);
    while (next_batch(&b, grid)) {
        read_vector(&b, "v", 3, offsetof(pic_particle, v));
        read_vector(&b, "path_", has_paths ? 3 : 0, offsetof(pic_particle, path));
        read_member(&b, "weight", H5T_NATIVE_DOUBLE, offsetof(pic_particle, weight));
        read_member(&b, "id", H5T_NATIVE_UINT64, offsetof(pic_particle, id));
        read_member(&b, "due", H5T_NATIVE_UINT32, offsetof(pic_particle, next_collision));
        pic_take_in(&sim->ensemble, b.records, b.count, &h5->error);
    }
    free(b.records);
    free(b.column);

    double null_rate[3];
    pic_h5_get(h5, group, "clock", H5T_NATIVE_DOUBLE, 3, null_rate);
    if (!h5->error.status)
        pic_resume_null_rates(&sim->advance, s,
                              (pic_null_rate){.probability = null_rate[0],
                                              .fast_speed = null_rate[1],
                                              .pushed_axes = (int)null_rate[2]},
                              sim->step);
}

static void read_average(pic_h5 *h5, const pic_simulation *sim, const pic_mesh *meshes,
                         pic_mesh_sum *average)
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
    for (int c = 0; c < average->sum.components; c++)
        pic_h5_read_mesh(h5, PIC_H5_PATH("/average/%s", meshes[c].name), &average->sum, c);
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

static void read_process(pic_h5 *h5, pic_simulation *sim, int p, int64_t format)
{
    const char *name = sim->model->chemistry.processes[p].name;
    const char *group = PIC_H5_PATH("/processes/%s", name);
    if (!pic_h5_has(h5, "/processes", name))
        return;
    sim->ensemble.events[p] = pic_h5_get_double(h5, group, "events");
    if (format >= 2)
        sim->pairs.saturation[p] =
            (pic_pair_saturation){.pairs = pic_h5_get_double(h5, group, "pairs"),
                                  .saturated = pic_h5_get_double(h5, group, "saturated")};
}

pic_status pic_checkpoint_read(const char *path, pic_simulation *sim, pic_running_totals *totals,
                               pic_error *err)
{
    const pic_model *model = sim->model;
    pic_h5 h5;
    PIC_TRY(pic_h5_open(&h5, sim->layout.comm, path, err));
    check_model(&h5, model);
    sim->step = pic_h5_get_integer(&h5, "/", "step");
    const int64_t format = pic_h5_get_integer(&h5, "/", "format_version");
    if (pic_agree(h5.comm, &h5.error) == PIC_OK)
        pic_read_surfaces(&h5, sim, format);
    pic_read_stored_tracers(&h5, sim,
                            pic_h5_get_integer(&h5, "/average", "from") == totals->average.from &&
                                pic_h5_get_integer(&h5, "/average", "samples"));
    read_average(&h5, sim, totals->diagnostics.options->meshes, &totals->average);
    if (pic_agree(h5.comm, &h5.error) == PIC_OK) {
        pic_h5_read_mesh(&h5, "/phi", &sim->es.phi, 0);
        pic_read_diagnostics(&h5, &totals->diagnostics, sim);
        for (int s = 0; s < model->species_count; s++) {
            read_species(&h5, sim, s);
            read_swarm(&h5, model, totals, s);
        }
        pic_read_derivatives(&h5, sim);
        totals->top_speed = format >= 2 ? pic_h5_get_double(&h5, "/", "top_speed") : 0;
        for (int p = 0; p < model->chemistry.process_count; p++)
            read_process(&h5, sim, p, format);
    }
    PIC_TRY(pic_h5_close(&h5, err));
    return pic_simulation_resume(sim, err);
}
