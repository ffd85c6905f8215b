/* The numeric part of nested dissection, by LAPACK on the host.
 *
 * A front's matrix F has rows and columns for its own unknowns I and its border B. The front keeps
 * G = inverse(F_II) and W = -G F_IB, and passes F_BB + F_BI W to its parent. F is symmetric, so a
 * solve is two sweeps of products:
 *
 *     up, from the leaves:    b_B += transpose(W) b_I
 *     down, from the root:    x_I  = G b_I + W x_B
 *
 * A diagonal that held the sum of a strong and a weak coupling would lose the weak one. So each is
 * formed only as a pivot, from its row's remaining couplings and its sink: its loss, and its
 * coupling to fixed nodes. Nothing is then subtracted, whatever the permittivities and the cells'
 * shapes (Grassmann, Taksar and Heyman, Operations Research 33, 1107, 1985). */
#pragma once

#include "solvers/dissection_tree.h"

/** One node's row of the symmetric matrix V L of operator.h. */
typedef struct {
    double coupling[4]; /* along each edge */
    double loss;        /* b V */
    double volume; /* V, or 0 on a fixed node; the multiplier, if any, holds the sum of V x at 0 */
} pic_matrix_row;

/** In host memory. A front's block has a row [G W] for each of its own unknowns. Fronts whose
 *  blocks are equal share one, which is common away from solids. */
typedef struct {
    double *values;  /* finite for PIC_FRONT_LANES more than `size` */
    int64_t *offset; /* of each front's block */
    int64_t size;
} pic_factors;

/** `rows` are by node. The result does not depend on threads. Free it even after a failure. */
pic_status pic_factors_create(pic_factors *factors, const pic_dissection_tree *tree,
                              const pic_node_graph *graph, const pic_matrix_row *rows,
                              pic_error *err);
void pic_factors_free(pic_factors *factors);
