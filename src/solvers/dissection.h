/* The direct solver's method for any operator in 1D or 2D: nested dissection, factored once.
 * dissection_tree.h has the terms, and dissection_factors.h the equations. */
#pragma once

#include "solvers/dissection_factors.h"
#include "solvers/operator.h"

/** Plain data and device pointers, which kernels can use too. The arrays of the tree and the
 *  factors keep their meaning. */
typedef struct {
    int32_t unknowns, entries, level_count, subtrees;
    const pic_front *fronts;
    const pic_level *levels;
    const int32_t *first_level, *border;
    const pic_inheritance *of_unknown, *of_entry;
    const double *factors;
    const int64_t *offset;
    const double *volume; /* of each unknown; 0 for the multiplier */

    double *vector;  /* the right-hand side, and then the solution; a 0 follows */
    double *reduced; /* b_I of each unknown */
    double *updates; /* what each entry's front and its descendants add to b_B; a 0 follows */

    /* Only for teams: the front of each unknown, and of each PIC_FRONT_LANES entries. */
    const int32_t *front_of_unknown, *front_of_entries;
    int64_t bytes; /* of all these */
} pic_dissection;

/** A bound on `bytes` for any operator on this grid. */
double pic_dissection_bytes(const pic_grid *grid);

/** Every rank factors the whole grid. `entry` is host room for the layout's nodes, and gets each
 *  one's place in `vector`, or -1. Collective. Destroy it even after a failure. */
pic_status pic_dissection_create(pic_dissection *d, const pic_layout *layout,
                                 const pic_operator *op, int32_t *entry, pic_error *err);
void pic_dissection_destroy(pic_dissection *d, const pic_device *device);

/** Replaces the right-hand side by the solution, where the device is the host. */
void pic_dissection_solve_on_host(const pic_dissection *d);

PIC_INLINE double pic_inherited(const double *updates, const pic_inheritance *from)
{
    return updates[from->child[0]] + updates[from->child[1]];
}

/** The multiplier's place in `vector` holds its last value, which must not count. */
PIC_INLINE double pic_weighted_source(const pic_dissection *d, int32_t unknown)
{
    const double volume = d->volume[unknown], source = volume * d->vector[unknown];
    return volume > 0 ? source : 0;
}
