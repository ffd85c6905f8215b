/* Each of the field's stages on a run of items, and a team's loop over them. A run is one item for
 * a device's thread, and many for a host's, where the inner loops become vector loops. */
#pragma once

#include "solvers/direct_stages.h"
#include "solvers/electrostatics_stages.h"
#include "solvers/field_readings.h"
#include "solvers/surface_runs.h"

enum { PIC_LONGEST_RUN = 256 };

/** Stages that share one loop, since none reads what another writes on other items. */
enum {
    PIC_FIRST_LOOP = PIC_STAGE_MIRROR | PIC_STAGE_SUM_GHOSTS | PIC_STAGE_SURFACE_GHOSTS,
    PIC_CHARGE_LOOP = PIC_STAGE_SURFACE_CHARGE | PIC_STAGE_CHARGE | PIC_STAGE_GENERAL_SOURCE,
    PIC_GRADIENT_LOOP = PIC_STAGE_SURFACE_FIELD | PIC_STAGE_GRADIENT | PIC_STAGE_FIELD_SUMS,
};

/** Applies a macro to each loop before the solve, between it and the circuits, or after them. */
#define PIC_LOOPS_BEFORE_SOLVE(APPLY)                                                              \
    APPLY(PIC_FIRST_LOOP);                                                                         \
    APPLY(PIC_CHARGE_LOOP)
#define PIC_LOOPS_AFTER_SOLVE(APPLY)                                                               \
    APPLY(PIC_STAGE_POTENTIAL);                                                                    \
    APPLY(PIC_STAGE_GENERAL_POTENTIAL);                                                            \
    APPLY(PIC_STAGE_PHI_GHOSTS);                                                                   \
    APPLY(PIC_STAGE_CIRCUIT_CONTACTS)
#define PIC_LOOPS_AFTER_CIRCUITS(APPLY)                                                            \
    APPLY(PIC_STAGE_UNITS);                                                                        \
    APPLY(PIC_STAGE_OPEN_FIELD);                                                                   \
    APPLY(PIC_STAGE_FIELD_GHOSTS);                                                                 \
    APPLY(PIC_GRADIENT_LOOP);                                                                      \
    APPLY(PIC_STAGE_MESH_SUMS);                                                                    \
    APPLY(PIC_STAGE_TERMINALS)

PIC_INLINE int64_t pic_stage_items(const pic_field_nodes *f, unsigned stage)
{
    return stage == PIC_FIRST_LOOP ? pic_max(f->pair_count, f->mirror.count)
           : stage & (PIC_STAGE_PHI_GHOSTS | PIC_STAGE_FIELD_GHOSTS) ? f->pair_count
           : stage == PIC_STAGE_CIRCUIT_CONTACTS                     ? f->circuit_contacts.count
           : stage == PIC_STAGE_TERMINALS                            ? f->terminals.count
                                                                     : f->shape.nodes;
}

PIC_INLINE void pic_copy_to_ghost(double *values, const pic_node_pair *pair, int components)
{
    const int width = pic_vector_width(components);
    for (int c = 0; c < components; c++)
        values[pair->copy * width + c] = values[pair->owner * width + c];
}

PIC_INLINE void pic_first_loop_item(const pic_field_nodes *restrict f, unsigned stages, int64_t k)
{
    if (stages & PIC_STAGE_MIRROR && k < f->mirror.count && f->mirror.originals[k])
        f->mirror.values[k] = *f->mirror.originals[k];
    if (k >= f->pair_count)
        return;
    for (int s = 0; stages & PIC_STAGE_SUM_GHOSTS && s < f->species; s++)
        pic_sum_pair(f->incoming + s * f->shape.nodes, &f->pairs[k]);
    for (int c = 0; stages & PIC_STAGE_SURFACE_GHOSTS && c < 2 * f->species; c++)
        pic_sum_pair(f->surface_deposits + c * f->shape.nodes, &f->pairs[k]);
}

PIC_INLINE void pic_stage_item(const pic_field_nodes *restrict f, const pic_field_update *update,
                               unsigned stage, int64_t k)
{
    if (stage == PIC_FIRST_LOOP)
        pic_first_loop_item(f, update->stages, k);
    else if (stage == PIC_STAGE_POTENTIAL)
        f->phi[k] = pic_solved_potential(f, k);
    else if (stage == PIC_STAGE_PHI_GHOSTS)
        pic_copy_to_ghost(f->phi, &f->pairs[k], 1);
    else if (stage == PIC_STAGE_CIRCUIT_CONTACTS)
        pic_set_contact_term(f, &f->circuit_contacts, k, update->stages & PIC_UNIT_PROBLEM);
    else if (stage == PIC_STAGE_FIELD_GHOSTS)
        pic_copy_to_ghost(f->surfaces.nodal_field, &f->pairs[k], f->shape.boxes.grid.dims);
    else if (stage == PIC_STAGE_MESH_SUMS && f->flags[k] & PIC_NODE_OWNED)
        pic_add_field_meshes(f, k, &update->mesh_sums[k], f->shape.nodes);
    else if (stage == PIC_STAGE_TERMINALS)
        pic_set_contact_term(f, &f->terminals, k, false);
}

/** `stage` is a constant, and `scratch` has room for `count` values. */
PIC_INLINE void pic_stage_run(const pic_field_nodes *restrict f, const pic_field_update *update,
                              unsigned stage, int64_t first, int count, double *scratch, int dims)
{
    if (stage == PIC_CHARGE_LOOP && update->stages & stage & ~PIC_STAGE_CHARGE)
        pic_general_charge_run(f, update, first, count, scratch);
    else if (stage == PIC_CHARGE_LOOP)
        pic_charge_run(f, update, first, count, scratch);
    else if (stage == PIC_STAGE_GENERAL_POTENTIAL)
        pic_general_potential_run(f, first, count);
    else if (stage == PIC_STAGE_UNITS)
        pic_add_units_run(f, first, count);
    else if (stage == PIC_STAGE_OPEN_FIELD)
        pic_open_field_run(f, update, first, count);
    else if (stage != PIC_GRADIENT_LOOP)
        for (int k = 0; k < count; k++)
            pic_stage_item(f, update, stage, first + k);
    else if (update->stages & PIC_STAGE_SURFACE_FIELD)
        pic_surface_field_run(f, update, first, count);
    else if (dims == 1)
        pic_gradient_run(f, update, first, count, 1);
    else if (dims == 2)
        pic_gradient_run(f, update, first, count, 2);
    else
        pic_gradient_run(f, update, first, count, 3);
}

PIC_INLINE void pic_stage_by_teams(pic_stages *stages, const pic_field_nodes *f,
                                   const pic_field_update *update, unsigned stage, int dims)
{
    if (!(update->stages & stage))
        return;
    const int64_t items = pic_stage_items(f, stage), threads = omp_get_num_threads();
    const int tasks = pic_tasks_for(stages, items);
    PIC_EACH_TASK(stages, task, tasks)
    for (int64_t k = task * threads + omp_get_thread_num(); k < items; k += tasks * threads)
        pic_stage_run(f, update, stage, k, 1, &(double){0}, dims);
}

/** Those of an update where pic_is_short_line holds. */
enum {
    PIC_LINE_STAGES = PIC_STAGE_SUM_GHOSTS | PIC_STAGE_CHARGE | PIC_STAGE_SOURCE | PIC_STAGE_SOLVE |
                      PIC_STAGE_POTENTIAL | PIC_STAGE_GRADIENT | PIC_STAGE_FIELD_SUMS |
                      PIC_STAGE_MESH_SUMS | PIC_STAGE_TERMINALS
};

/** Runs them by one team. */
PIC_INLINE void pic_line_stages(pic_column_memory *memory, const pic_field_nodes *f,
                                pic_field_update update)
{
    update.stages &= PIC_LINE_STAGES; /* the others need no code */
    pic_stages alone = {0};
#define PIC_LINE_LOOP(STAGE) pic_stage_by_teams(&alone, f, &update, STAGE, 1)
    PIC_LOOPS_BEFORE_SOLVE(PIC_LINE_LOOP);
    if (update.stages & PIC_STAGE_SOLVE)
        pic_team_solve_columns(memory, &f->plan->columns, f->vector, 0, 0);
    PIC_LOOPS_AFTER_SOLVE(PIC_LINE_LOOP);
    PIC_LOOPS_AFTER_CIRCUITS(PIC_LINE_LOOP);
#undef PIC_LINE_LOOP
}
