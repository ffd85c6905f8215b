/* An iterative solver has boxes of its own, which follow from the grid and the number of ranks
 * alone: HYPRE's iterates depend on its boxes, and multigrid needs one for each rank. Values are
 * copied there and back where the run's boxes differ. */
#pragma once

#include "solvers/operator.h"

/** It must not be moved. */
typedef struct {
    const pic_layout *outer, *inner; /* the run's, and the solver's: `outer` or `own` */
    /* These are empty where the two are the same. */
    pic_layout own;
    pic_halo *inward, *outward;
    pic_multifab values; /* on `own` */
} pic_solver_layout;

/** Shares `boxes` out evenly. Collective. Destroy it even after a failure. */
pic_status pic_solver_layout_create(pic_solver_layout *s, const pic_layout *outer,
                                    const pic_boxes *boxes, pic_error *err);
void pic_solver_layout_destroy(pic_solver_layout *s);

/** Where the inner layout keeps the values of a multifab of the run's, with one component. */
double *pic_inner_values(const pic_solver_layout *s, const pic_multifab *fab);

/* These copy the owned nodes to there, and back. Both are collective. */
double *pic_bring_inward(const pic_solver_layout *s, const pic_multifab *fab);
void pic_send_outward(const pic_solver_layout *s, const pic_multifab *fab);

/** The operator on the inner layout, in host memory; without a table if it is plain. Collective.
 *  Free its `flags` and `table` even after a failure. */
pic_status pic_fetch_operator(const pic_solver_layout *s, const pic_operator *op,
                              pic_operator *on_host, pic_error *err);

/** Refuses cells that are too far from cubes for an iterative solver, whose name it takes. */
pic_status pic_check_aspect(const pic_grid *grid, const char *solver, pic_error *err);
