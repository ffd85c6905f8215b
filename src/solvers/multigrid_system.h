/* The linear system that multigrid solves, with its coarse operators, in device memory.
 *
 * The matrix A is that of operator.h, with each row times its node's volume. It is a network:
 *
 *     (A x)[i] = (sum over the edges from i to j of coupling[ij] (x[i] - x[j])) + sink[i] x[i].
 *
 * A node's sink is its coupling to fixed nodes, plus b times its volume. Conjugate gradients run in
 * double precision. The V-cycle only proposes their directions, so single precision serves it. */
#pragma once

#include "solvers/multigrid_levels.h"
#include "solvers/solver_layout.h"

/** The arrays without a comment have the places of the finest level. */
typedef struct {
    int dims, level_count;
    pic_mg_level *levels;
    int64_t nodes;  /* of the solver's layout */
    int32_t *place; /* of each of those on the finest level, or -1 if it is no unknown there */

    /* These three are scaled by one power of two, so that couplings in vacuum are near 1. */
    double *coupling[3], *sink, *volume;
    double *x, *residual, *product;
    float *direction;

    int bottom_count;
    int32_t *bottom_places; /* of the last level's nodes */
    double *bottom_inverse; /* of its matrix */

    double *sent, *received; /* for messages */
} pic_mg_arrays;

/** Over all ranks. */
typedef struct {
    double volume, sink;
    double weighted_sink; /* of (sink / diagonal)^2 */
} pic_mg_totals;

typedef struct {
    pic_solver_layout layouts;
    pic_mg_level levels[PIC_MG_MOST_LEVELS]; /* with their halos' lists on the host */
    pic_mg_arrays arrays;                    /* the host's copy */
    const pic_mg_arrays *on_device;
    pic_mg_totals totals;
    int block_count;
    void **blocks; /* all the device memory above */
} pic_mg_system;

/** Collective. It must not be moved. Destroy it even after a failure. */
pic_status pic_mg_system_create(pic_mg_system *system, const pic_layout *layout,
                                const pic_operator *op, pic_error *err);
void pic_mg_system_destroy(pic_mg_system *system);
