/* One interface to the Poisson solvers.
 *
 * A solver inverts minus the second-order Laplacian on the unknown nodes: those on no Dirichlet
 * wall. It sees homogeneous walls (0 on Dirichlet walls, mirror symmetry at Neumann walls); the
 * caller moves the walls' values into the right-hand side. Without a Dirichlet wall it removes the
 * volume-weighted mean from both the right-hand side and the solution.
 *
 * With materials, HYPRE inverts minus div(permittivity grad) instead, and electrodes are at 0. */
#pragma once

#include "geometry/materials.h"

typedef struct pic_solver pic_solver;

struct pic_solver {
    const char *name;   /* "hypre" or "direct" */
    const char *method; /* for the report */
    int64_t size;       /* of `vector` */
    /* Device. The caller sets the entries of its owned nodes to the right-hand side, in V/m^2,
     * and solve() replaces them with the potential, in V. */
    double *vector;
    /* Device. For each node of the layout, its entry in `vector`, or -1. */
    const int32_t *entry;
    /* Whether copies and ghosts of unknown nodes have entries too, so need no exchange. */
    bool covers_ghosts;
    /* Device. Set where solve() amounts to pic_direct_stages, which the caller may then run in a
     * kernel of its own, with at most `teams`. */
    const struct pic_direct_plan *plan;
    int teams;
    int64_t iterations;  /* over all solves */
    int most_iterations; /* in one solve; the caller may change it */

    /** Collective; all ranks return the same status. */
    pic_status (*solve)(pic_solver *self, pic_error *err);
    /** Takes `vector` as the last solution, to start the next solve from. May be NULL. */
    void (*resume)(pic_solver *self);
    /* An iterative solver follows phi with these, so that phi need not be copied back to it; others
     * leave them NULL. The first keeps the last solution as one of `count` units. The second adds
     * multiples of the units to the last solution. `changes` is pinned. */
    void (*keep_unit)(pic_solver *self, int unit, int count, pic_error *err);
    void (*add_units)(pic_solver *self, const double *changes, int count);
    void (*destroy)(pic_solver *self);
};

/* All are collective, and keep `layout`. On failure *out is NULL. */
pic_status pic_hypre_create(const pic_layout *layout, double tolerance, pic_solver **out,
                            pic_error *err);
/** The same with materials on the layout's shape, or NULL. It does not keep them. */
pic_status pic_hypre_create_with(const pic_layout *layout, const pic_materials *materials,
                                 double tolerance, pic_solver **out, pic_error *err);
/** The same, with a result that depends on the number of ranks but not on the layout's boxes. */
pic_status pic_hypre_create_on_own_boxes(const pic_layout *layout, const pic_materials *materials,
                                         double tolerance, pic_solver **out, pic_error *err);
pic_status pic_direct_create(const pic_layout *layout, pic_solver **out, pic_error *err);

/** Whether the grid is small enough for every rank to solve it whole. */
bool pic_direct_suits(const pic_grid *grid);

/** HYPRE's own global state: inside MPI's lifetime. A HYPRE that is built for GPUs takes `device`.
 *  A second start does nothing. */
void pic_hypre_start(const pic_device *device);
void pic_hypre_stop(void);
