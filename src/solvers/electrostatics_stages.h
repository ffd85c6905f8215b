/* The loops over nodes that make up an update of the field. They are queued, and run only when the
 * host needs their results, so that a device runs many in one launch. */
#pragma once

#include "solvers/electrostatics.h"

/** They run in this order. Ghosts are those that this rank holds the owners of. */
enum {
    PIC_STAGE_MIRROR = 1 << 0, /* renews the pic_pinned_mirror, in every launch that has one */
    PIC_STAGE_SUM_GHOSTS = 1 << 1,
    PIC_STAGE_SURFACE_GHOSTS = 1 << 2, /* the same for the deposits on dielectrics */
    PIC_STAGE_SURFACE_CHARGE = 1 << 3, /* adds those to the dielectrics' charge */
    PIC_STAGE_CHARGE = 1 << 4,         /* holds the deposits */
    PIC_STAGE_SOURCE = 1 << 5,         /* sets the right-hand side from them */
    PIC_STAGE_GENERAL_SOURCE = 1 << 6, /* or sets it with a geometry */
    PIC_STAGE_SOLVE = 1 << 7,          /* for a solver with a plan */
    PIC_STAGE_POTENTIAL = 1 << 8, /* copies the solution and the conductors' potentials into phi */
    PIC_STAGE_GENERAL_POTENTIAL = 1 << 9,
    PIC_STAGE_PHI_GHOSTS = 1 << 10,
    PIC_STAGE_CIRCUIT_CONTACTS = 1 << 11,
    PIC_STAGE_CIRCUITS = 1 << 12, /* where a team solves them */
    PIC_STAGE_UNITS = 1 << 13,
    PIC_STAGE_OPEN_FIELD = 1 << 14, /* these three are the gradient with a geometry */
    PIC_STAGE_FIELD_GHOSTS = 1 << 15,
    PIC_STAGE_SURFACE_FIELD = 1 << 16,
    PIC_STAGE_GRADIENT = 1 << 17,
    PIC_STAGE_FIELD_SUMS = 1 << 18, /* of subcycled species */
    PIC_STAGE_MESH_SUMS = 1 << 19,
    PIC_STAGE_TERMINALS = 1 << 20,

    /* These qualify the stages. */
    PIC_ALL_AFRESH = 1 << 21,      /* every species has deposited all its particles */
    PIC_UNIT_PROBLEM = 1 << 22,    /* a circuit's: no charge, and no walls but Dirichlet ones */
    PIC_WITH_FIELD_SUMS = 1 << 23, /* the general gradient adds to them as it finishes nodes */
    PIC_QUALIFIERS = PIC_ALL_AFRESH | PIC_UNIT_PROBLEM | PIC_WITH_FIELD_SUMS,
};

typedef struct {
    int64_t step;
    unsigned stages; /* that are queued */
    double *mesh_sums;
} pic_field_update;

/** Brings `device_nodes` up to date with `nodes`. */
void pic_upload_field_nodes(const pic_electrostatics *es);

/** Runs the queued stages, and empties the queue. */
void pic_run_stages(const pic_electrostatics *es, pic_field_update *update);

/** From a queued right-hand side to phi, ghosts included. It may run the queue. Collective. */
pic_status pic_queue_solve(const pic_electrostatics *es, pic_field_update *update, pic_error *err);

/** Without circuits, pic_electrostatics_update is this, pic_run_stages and pic_conclude_update.
 *  Collective. */
pic_status pic_queue_update(pic_electrostatics *es, int64_t step, bool all_afresh,
                            pic_field_update *update, pic_error *err);
void pic_conclude_update(pic_electrostatics *es, int64_t step);

/** Whether pic_queue_update only queues, and one team can then run pic_line_stages: a short, plain
 *  1D grid on one device. */
bool pic_is_short_line(const pic_electrostatics *es);
