#include "solvers/electrostatics.h"

#include <math.h>
#include <stdlib.h>

#include "fields/sample.h"
#include "solvers/contacts.h"
#include "solvers/electrostatics_stages.h"
#include "solvers/medium_stages.h"

const char *pic_solver_name(pic_solver_type type)
{
    static const char *const names[] = {"auto", "hypre", "direct", "none"};
    return names[type];
}

/* A node feels a Neumann wall that it lies on, and a Dirichlet wall that it lies next to. */
static const uint8_t *find_wall_terms(const pic_layout *layout, pic_error *err)
{
    const pic_shape *shape = &layout->shape;
    const pic_grid *grid = &shape->boxes.grid;
    uint8_t *terms = pic_alloc(shape->nodes, sizeof *terms, err);
    if (!terms)
        return NULL;
    for (int64_t index = 0; index < shape->nodes; index++) {
        int node[3];
        pic_node_at(shape, index, node);
        for (int wall = 0; wall < 2 * grid->dims; wall++) {
            const int depth = wall % 2 ? grid->cells[wall / 2] - node[wall / 2] : node[wall / 2];
            if (grid->wall[wall] != PIC_PERIODIC && depth == (grid->wall[wall] == PIC_DIRICHLET))
                terms[index] |= 1U << wall;
        }
    }
    const uint8_t *on_device = pic_device_clone(&layout->device, terms, shape->nodes, 1, err);
    free(terms);
    return on_device;
}

static void describe_walls(pic_electrostatics *es, pic_error *err)
{
    const pic_grid *grid = &es->layout->shape.boxes.grid;
    for (int wall = 0; wall < 2 * grid->dims; wall++) {
        es->nodes.dirichlet |= (unsigned)(grid->wall[wall] == PIC_DIRICHLET) << wall;
        pic_wall_values_create(&es->nodes.wall[wall], es->layout, wall, es->options.wall[wall],
                               err);
    }
    for (int axis = 0; axis < 3; axis++)
        es->nodes.per_spacing[axis] = 1 / grid->spacing[axis];
    es->nodes.wall_terms = find_wall_terms(es->layout, err);
}

static void describe_sources(pic_electrostatics *es, const pic_charge_source *sources, int species,
                             pic_error *err)
{
    es->sources = pic_alloc(species, sizeof *es->sources, err);
    es->field_sums = pic_alloc(species, sizeof *es->field_sums, err);
    if (!es->sources || !es->field_sums)
        return;
    es->nodes.species = species;
    for (int s = 0; s < species; s++) {
        if (sources[s].push_every > 1) {
            es->field_sums[s] = pic_multifab_vectors(es->layout, es->field.components, err);
            es->is_subcycled = true;
        }
        es->sources[s] = sources[s];
        es->sources[s].field_sum = es->field_sums[s].values;
    }
    es->nodes.sources =
        pic_device_clone(&es->layout->device, es->sources, species, sizeof *sources, err);
}

static void describe_medium(pic_electrostatics *es, const pic_materials *materials, pic_error *err)
{
    pic_medium *medium = &es->nodes.medium;
    pic_medium_create(medium, es->layout, materials, err);
    if (es->options.staggered)
        es->nodal_field = pic_multifab_vectors(es->layout, es->field.components, err);
    if (pic_has_dielectrics(materials->geometry)) {
        es->imprints = pic_multifab_planar(es->layout, 2 * es->nodes.species, err);
        es->surface_charge = pic_multifab_planar(es->layout, 1, err);
        if (!err->status)
            pic_charge_dielectrics(&es->surface_charge, materials, err);
    }
    medium->surface_charge = es->surface_charge.values;
    medium->nodal_field = es->options.staggered ? es->nodal_field.values : es->field.values;
}

/* By how much the rows of dielectrics and of short edges may outweigh the plasma's in a norm. Few
 * edges are as short as the shortest. */
static double excess_weight(const pic_electrostatics *es, const pic_materials *materials)
{
    double permittivity = 1, gap;
    for (int k = 0; k < materials->geometry->count; k++)
        permittivity = fmax(permittivity, materials->geometry->solids[k].permittivity);
    MPI_Allreduce(&materials->least_gap, &gap, 1, MPI_DOUBLE, MPI_MIN, es->layout->comm);
    return permittivity / sqrt(gap);
}

static pic_status create_solver(pic_electrostatics *es, const pic_materials *materials,
                                pic_error *err)
{
    const pic_geometry *geometry = es->options.geometry;
    const bool is_plain =
        !geometry || (!geometry->count && !es->layout->shape.boxes.grid.is_cylindrical);
    const double tolerance = es->options.tolerance / (is_plain ? 1 : excess_weight(es, materials));
    if (es->options.solver == PIC_SOLVER_HYPRE)
        PIC_TRY(pic_hypre_create_on_own_boxes(es->layout, is_plain ? NULL : materials, tolerance,
                                              &es->solver, err));
    if (es->options.solver == PIC_SOLVER_DIRECT)
        PIC_TRY(pic_direct_create(es->layout, &es->solver, err));
    if (es->solver) {
        es->solver->most_iterations = es->options.most_iterations;
        es->nodes.vector = es->solver->vector;
        es->nodes.entry = es->solver->entry;
    }
    return PIC_OK;
}

/* Gives the conductors that no circuit sets their potentials at `step`, and the Neumann walls their
 * fields. Only `all` includes those that never change. */
static pic_status set_boundaries(pic_electrostatics *es, int64_t step, bool all, pic_error *err)
{
    const pic_grid *grid = &es->layout->shape.boxes.grid;
    const pic_geometry *geometry = es->options.geometry;
    const double time = (double)step * es->options.dt;
    bool ranks_differ = false;
    for (int wall = 0; wall < PIC_WALLS; wall++) {
        const pic_expression *formula = es->options.wall[wall];
        if (formula && (all || pic_expression_variables(formula) & PIC_VAR_TIME)) {
            pic_wall_values_set(&es->nodes.wall[wall], grid, formula, time, err);
            ranks_differ |= pic_expression_variables(formula) & PIC_VAR_POSITION;
        }
    }
    for (int k = 0; geometry && k < geometry->electrodes; k++)
        if (geometry->solids[k].potential)
            es->nodes.medium.potentials[k] =
                pic_sample_node(geometry->solids[k].potential, grid, (int[3]){0}, time, err);
    return ranks_differ ? pic_agree(es->layout->grid_comm, err) : err->status;
}

pic_status pic_electrostatics_create(pic_electrostatics *es, const pic_layout *layout,
                                     const pic_field_options *options,
                                     const pic_materials *materials,
                                     const pic_charge_source *sources, int species, pic_error *err)
{
    *es = (pic_electrostatics){
        .layout = layout,
        .options = *options,
        .incoming = pic_multifab_planar(layout, species, err),
        .held = pic_multifab_planar(layout, species, err),
        .phi = pic_multifab_planar(layout, 1, err),
        .field = pic_multifab_vectors(layout, layout->shape.boxes.grid.dims, err),
    };
    es->nodes = (pic_field_nodes){.shape = layout->shape,
                                  .flags = layout->flags,
                                  .staggered = options->staggered,
                                  .incoming = es->incoming.counts,
                                  .held = es->held.counts,
                                  .phi = es->phi.values,
                                  .field = es->field.values};
    describe_walls(es, err);
    describe_sources(es, sources, species, err);
    if (options->geometry)
        describe_medium(es, materials, err);
    if (pic_is_replicated(layout) && !layout->device.mpi_reaches)
        es->staging = pic_pinned_alloc(&layout->device, pic_multifab_size(&es->incoming),
                                       (es->imprints.values ? 2 : 1) * sizeof *es->staging, err);
    PIC_TRY(pic_agree(layout->comm, err));

    PIC_TRY(create_solver(es, materials, err));
    if (es->solver)
        es->terminals =
            pic_contacts_of_conductors(es, materials ? materials : &(pic_materials){0}, err);
    es->device_nodes = pic_device_clone(&layout->device, &es->nodes, 1, sizeof es->nodes, err);
    PIC_TRY(pic_agree(layout->comm, err));
    if (options->circuit_count)
        PIC_TRY(pic_circuits_create(es, materials, err));
    return set_boundaries(es, 0, true, err);
}

int64_t pic_electrostatics_drop_solver(pic_electrostatics *es)
{
    const int64_t iterations = es->solver ? es->solver->iterations : 0;
    if (es->solver)
        es->solver->destroy(es->solver);
    es->solver = NULL;
    return iterations;
}

void pic_electrostatics_destroy(pic_electrostatics *es)
{
    if (!es->layout)
        return;
    const pic_device *device = &es->layout->device;
    pic_electrostatics_drop_solver(es);
    for (int s = 0; s < es->nodes.species; s++)
        pic_multifab_free(&es->field_sums[s]);
    for (int wall = 0; wall < PIC_WALLS; wall++)
        pic_wall_values_destroy(&es->nodes.wall[wall], device);
    pic_multifab_free(&es->incoming);
    pic_multifab_free(&es->held);
    pic_multifab_free(&es->phi);
    pic_multifab_free(&es->field);
    pic_multifab_free(&es->nodal_field);
    pic_multifab_free(&es->surface_charge);
    pic_multifab_free(&es->imprints);
    pic_medium_destroy(&es->nodes.medium, device);
    pic_circuits_destroy(&es->circuits, device);
    pic_contacts_free(&es->terminals, device);
    pic_device_free(device, es->nodes.wall_terms);
    pic_device_free(device, es->nodes.sources);
    pic_device_free(device, es->device_nodes);
    pic_pinned_free(device, es->staging);
    free(es->sources);
    free(es->field_sums);
    *es = (pic_electrostatics){0};
}

void pic_electrostatics_set_unit(pic_electrostatics *es, int species, double unit)
{
    es->sources[species].unit = unit;
    pic_upload(&es->layout->device, (void *)&es->nodes.sources[species], &es->sources[species],
               sizeof *es->sources);
}

static void sum_replicas(const pic_electrostatics *es)
{
    if (pic_is_replicated(es->layout))
        pic_combine_words(es->layout, es->incoming.counts, es->staging,
                          pic_multifab_size(&es->incoming), MPI_UINT64_T);
}

/* Makes phi, which a checkpoint holds, the start of the next solve. */
static void start_solver_from_phi(const pic_electrostatics *es)
{
    const pic_field_nodes *f = es->device_nodes;
    const int64_t nodes = es->layout->shape.nodes;
    if (!es->solver->resume)
        return;
    PIC_KERNEL(&es->layout->device, nodes, f)
    for (int64_t index = 0; index < nodes; index++)
        if (f->entry[index] >= 0 && f->flags[index] & PIC_NODE_OWNED)
            f->vector[f->entry[index]] =
                f->medium.stencil && pic_electrode_at(&f->medium, index) >= 0 ? 0 : f->phi[index];
    es->solver->resume(es->solver);
}

static pic_status update_in_medium(pic_electrostatics *es, pic_field_turn turn, pic_error *err)
{
    const bool solves = turn.solves;
    turn.solves = false; /* for the plain stages, which then only hold and sum */
    pic_multifab_sum_ghosts(&es->incoming);
    pic_stage_charge(es, turn);
    if (solves) {
        PIC_TRY(pic_solve_in_medium(es, false, err));
        if (es->circuits.count)
            PIC_TRY(pic_circuits_step(es, turn.step, err));
        start_solver_from_phi(es);
        pic_field_in_medium(es);
    }
    if (turn.sums)
        pic_stage_field(es, turn);
    return PIC_OK;
}

static pic_status update_from_source(pic_electrostatics *es, pic_field_turn turn, pic_error *err)
{
    if (turn.solves) {
        PIC_TRY(es->solver->solve(es->solver, err));
        turn.from_solver = es->solver->covers_ghosts && !es->layout->device.is_host;
        if (!turn.from_solver)
            pic_stage_potential(es);
        if (!es->solver->covers_ghosts)
            pic_multifab_fill_ghosts(&es->phi);
    }
    if (turn.solves || turn.sums)
        pic_stage_field(es, turn);
    return PIC_OK;
}

pic_status pic_electrostatics_update(pic_electrostatics *es, int64_t step, bool all_afresh,
                                     pic_error *err)
{
    pic_field_turn turn = {.step = step,
                           .all_afresh = all_afresh,
                           .solves = es->solver && step % es->options.every == 0,
                           .sums = es->is_subcycled};
    if (turn.solves)
        PIC_TRY(set_boundaries(es, step, false, err));
    sum_replicas(es);
    if (es->options.geometry)
        return update_in_medium(es, turn, err);
    if (pic_stages_fuse(es)) {
        pic_stage_all(es, turn);
        return PIC_OK;
    }

    pic_multifab_sum_ghosts(&es->incoming);
    pic_stage_charge(es, turn);
    return update_from_source(es, turn, err);
}

pic_status pic_electrostatics_solve_for(pic_electrostatics *es, const double *rho, pic_error *err)
{
    const pic_field_nodes *f = es->device_nodes;
    const int64_t nodes = es->layout->shape.nodes;
    PIC_KERNEL(&es->layout->device, nodes, f, rho)
    for (int64_t index = 0; index < nodes; index++)
        pic_set_source(f, index, rho[index] * pic_open_volume_at(f, index));
    return update_from_source(es, (pic_field_turn){.solves = true}, err);
}

pic_status pic_electrostatics_resume(pic_electrostatics *es, int64_t step, pic_error *err)
{
    sum_replicas(es);
    pic_multifab_sum_ghosts(&es->incoming);
    pic_stage_charge(es, (pic_field_turn){.step = step, .all_afresh = true});
    if (!es->solver)
        return PIC_OK;

    PIC_TRY(set_boundaries(es, step - step % es->options.every, false, err));
    pic_circuits_apply(es);
    pic_multifab_fill_ghosts(&es->phi);
    if (es->options.geometry)
        pic_field_in_medium(es);
    else
        pic_stage_field(es, (pic_field_turn){.step = step, .solves = true});
    start_solver_from_phi(es);
    return PIC_OK;
}
