/* The loops over nodes that make up an update of the field. They are queued, and run only when the
 * host needs their results, so that a device runs many in one launch. */
#pragma once

#include "solvers/electrostatics.h"

/** They run in this order. Ghosts are those that this rank holds the owners of. */
enum {
    PIC_STAGE_SUM_GHOSTS = 1 << 0,
    PIC_STAGE_CHARGE = 1 << 1,         /* holds the deposits */
    PIC_STAGE_SOURCE = 1 << 2,         /* sets the right-hand side, in the same loop */
    PIC_STAGE_GENERAL_SOURCE = 1 << 3, /* or sets it with a geometry */
    PIC_STAGE_SOLVE = 1 << 4,          /* for a solver with a plan */
    PIC_STAGE_POTENTIAL = 1 << 5, /* copies the solution and the conductors' potentials into phi */
    PIC_STAGE_GENERAL_POTENTIAL = 1 << 6,
    PIC_STAGE_PHI_GHOSTS = 1 << 7,
    PIC_STAGE_CIRCUIT_CONTACTS = 1 << 8,
    PIC_STAGE_UNITS = 1 << 9,
    PIC_STAGE_OPEN_FIELD = 1 << 10, /* these three are the gradient with a geometry */
    PIC_STAGE_FIELD_GHOSTS = 1 << 11,
    PIC_STAGE_SURFACE_FIELD = 1 << 12,
    PIC_STAGE_GRADIENT = 1 << 13,
    PIC_STAGE_FIELD_SUMS = 1 << 14, /* of subcycled species, in the same loop */
    PIC_STAGE_MESH_SUMS = 1 << 15,
    PIC_STAGE_TERMINALS = 1 << 16,

    /* These two qualify the stages. */
    PIC_ALL_AFRESH = 1 << 17,   /* every species has deposited all its particles */
    PIC_UNIT_PROBLEM = 1 << 18, /* a circuit's: no charge, and no walls but Dirichlet ones */
};

typedef struct {
    int64_t step;
    unsigned stages; /* that are queued */
    double *mesh_sums;
} pic_field_update;

/** Runs the queued stages, and empties the queue. */
void pic_run_stages(const pic_electrostatics *es, pic_field_update *update);

/** From a queued right-hand side to phi, ghosts included. It may run the queue. Collective. */
pic_status pic_queue_solve(const pic_electrostatics *es, pic_field_update *update, pic_error *err);

/** pic_electrostatics_update is this, pic_run_stages and pic_conclude_update. Collective. */
pic_status pic_queue_update(pic_electrostatics *es, int64_t step, bool all_afresh,
                            pic_field_update *update, pic_error *err);
void pic_conclude_update(pic_electrostatics *es, int64_t step);

/** Whether pic_queue_update only queues, and one team can then run pic_line_stages: a short, plain
 *  1D grid on one device. */
bool pic_is_short_line(const pic_electrostatics *es);
