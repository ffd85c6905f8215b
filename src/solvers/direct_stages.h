/* The direct solver on a device, as stages that a kernel may run between others. */
#pragma once

#include "solvers/dissection_stages.h"
#include "solvers/team_columns.h"
#include "solvers/team_transform.h"

/** Lives on the device. */
typedef struct pic_direct_plan {
    double *vector;
    int transformed; /* axes */
    pic_transform transform[2];
    pic_columns columns;
    pic_complex *buffers; /* for each team, where a line is too long for its own memory; or NULL */
    int buffer_points;    /* of one team */
    pic_dissection dissection; /* takes the place of all those, if it has a vector */
} pic_direct_plan;

/** Team-local. */
typedef union {
    pic_column_memory columns;
    pic_dissection_memory dissection;
    pic_complex buffers[2 * PIC_TEAM_POINTS];
} pic_direct_memory;

PIC_INLINE void pic_transform_stage(pic_stages *stages, pic_direct_memory *memory,
                                    const pic_direct_plan *plan, pic_transform_direction direction,
                                    int axis)
{
    const pic_transform *transform = &plan->transform[axis];
    const int lines = plan->columns.rows * (plan->columns.count / transform->axis.count);
    const int tasks = ((lines - 1) >> (pic_bundle_shift(transform) + 1)) + 1;
    pic_complex *buffers = pic_transform_length(transform) > PIC_TEAM_POINTS
                               ? plan->buffers + (int64_t)omp_get_team_num() * plan->buffer_points
                               : memory->buffers;
    PIC_EACH_TASK(stages, task, tasks)
    pic_team_transform(transform, direction, plan->vector, lines,
                       axis ? plan->transform[0].axis.count : 1, task, buffers);
}

/** Replaces the right-hand side by the solution. Launch at most the solver's `teams`. */
PIC_INLINE void pic_direct_stages(pic_stages *stages, pic_direct_memory *memory,
                                  const pic_direct_plan *plan)
{
    if (plan->dissection.vector) {
        pic_dissection_stages(stages, &memory->dissection, &plan->dissection);
        return;
    }
    const int axes = plan->transformed, shift = pic_column_shift(&plan->columns);
    const int tasks = ((plan->columns.count - 1) >> shift) + 1;
    for (int k = -axes; k <= axes; k++) {
        if (k) {
            pic_transform_stage(stages, memory, plan, k < 0 ? PIC_TO_MODES : PIC_TO_NODES,
                                axes - __builtin_abs(k));
            continue;
        }
        PIC_EACH_TASK(stages, task, tasks)
        pic_team_solve_columns(&memory->columns, &plan->columns, plan->vector, task << shift,
                               shift);
    }
}
