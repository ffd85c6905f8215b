/* From deposits to the field that particles feel: sums ghosts, solves Poisson's equation with the
 * walls' values, and takes the gradient. */
#pragma once

#include "solvers/electrostatics_nodes.h"
#include "solvers/solver.h"

typedef enum {
    PIC_SOLVER_AUTO,
    PIC_SOLVER_HYPRE,
    PIC_SOLVER_DIRECT,
    PIC_SOLVER_NONE
} pic_solver_type;

const char *pic_solver_name(pic_solver_type type);

typedef struct {
    pic_solver_type solver; /* not PIC_SOLVER_AUTO */
    double tolerance;
    int most_iterations;
    int64_t every;  /* steps between solves */
    double dt;      /* s */
    bool staggered; /* each component of the gathered field lies half a cell up its own axis */
    const pic_expression *wall[PIC_WALLS]; /* NULL for zero */
} pic_field_options;

typedef struct {
    const pic_layout *layout;
    pic_field_options options;
    pic_solver *solver; /* NULL for none */

    pic_multifab incoming; /* counts, a component for each species: what particles deposit into */
    pic_multifab held;     /* the same for the current step, valid on owned nodes */
    pic_multifab phi;      /* V */
    pic_multifab field;    /* V/m, as vectors */
    pic_multifab *field_sums;
    uint64_t *staging; /* pinned, where replicas sum their deposits through the host */
    bool is_subcycled; /* any species */

    pic_charge_source *sources; /* the host's copy */
    pic_field_nodes nodes;      /* the host's copy */
    const pic_field_nodes *device_nodes;
} pic_electrostatics;

/** `sources` give each species' charge and push_every. Collective. Destroy it even on failure. */
pic_status pic_electrostatics_create(pic_electrostatics *es, const pic_layout *layout,
                                     const pic_field_options *options,
                                     const pic_charge_source *sources, int species, pic_error *err);
void pic_electrostatics_destroy(pic_electrostatics *es);

/** Frees the solver early, and returns its iterations. No update may follow. */
int64_t pic_electrostatics_drop_solver(pic_electrostatics *es);

/** Says how many real particles one count of a species' deposit stands for. */
void pic_electrostatics_set_unit(pic_electrostatics *es, int species, double unit);

/** Brings the density, potential and field to `step`. `all_afresh` says that every species has
 *  deposited all its particles, pushed or not. Collective. */
pic_status pic_electrostatics_update(pic_electrostatics *es, int64_t step, bool all_afresh,
                                     pic_error *err);

/** The same after a restart: takes the potential as it stands on owned nodes, and leaves the
 *  field sums alone. */
pic_status pic_electrostatics_resume(pic_electrostatics *es, int64_t step, pic_error *err);

/** eps0/2 times the integral of |grad phi|^2, in J, summed over cell edges. Collective. */
pic_status pic_field_energy(const pic_electrostatics *es, double *energy, pic_error *err);
