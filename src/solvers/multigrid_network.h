/* A level's operator while multigrid is set up, and how the next level's follows from it. All is in
 * host memory, at the level's places, and no result depends on the ranks. */
#pragma once

#include "solvers/multigrid_levels.h"
#include "solvers/operator.h"

/** Fixed nodes have only zeros. The couplings are valid on ghosts too. */
typedef struct {
    const pic_mg_level *level;
    const pic_layout *layout;        /* the solver's */
    double *coupling[3];             /* of the edge upward */
    double *to_fixed[3];             /* the couplings to fixed nodes along each axis */
    double *screening;               /* b times the volume */
    double *weight_down, *weight_up; /* as in pic_mg_level */
    double *scratch;
} pic_mg_network;

/** Zeroed. Collective. Free it even after a failure. */
pic_status pic_mg_network_create(pic_mg_network *net, const pic_mg_level *level,
                                 const pic_layout *layout, pic_error *err);
void pic_mg_network_free(pic_mg_network *net);

/** Sets the finest level's from an operator in host memory, times `scale`, and the volume and the
 *  place of each unknown as in pic_mg_arrays. Collective. */
void pic_mg_read_operator(const pic_mg_network *net, const pic_operator *op, double scale,
                          double *volume, int32_t *place);

/** Sets a new network of the next level. Collective. */
pic_status pic_mg_coarsen(const pic_mg_network *fine, const pic_mg_network *coarse, pic_error *err);

double pic_mg_sink(const pic_mg_network *net, int place);

/** For a level that this rank holds whole, or not at all: lists its nodes' places, and inverts its
 *  matrix into zeroed memory. Where that is singular, it holds one node at 0. */
void pic_mg_invert(const pic_mg_network *net, int32_t *places, double *inverse, pic_error *err);
