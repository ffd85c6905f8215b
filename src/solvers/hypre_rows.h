/* The rows of the linear system that HYPRE solves: which ones a rank has, and their coefficients.
 * Rows are multiplied by their node's volume, which makes the matrix symmetric. An electrode's
 * nodes keep their rows, which say only that they are 0. */
#pragma once

#include "solvers/solver_layout.h"
#include "solvers/unknowns.h"

/** A box of unknowns, counted from 0 on each axis. Its rows follow each other, with x fastest. */
typedef struct {
    int lo[3], count[3];
    int64_t first_row;
} pic_region;

typedef struct {
    int dims;
    pic_unknowns axes[3];
    double diagonal; /* the largest */
    /* If the operator is singular, this is added to the diagonal of unknown (0, 0, 0). That makes
     * the matrix definite and, as the right-hand side sums to zero, only picks the solution that is
     * 0 there. */
    double anchor;
    bool has_anchor; /* as this rank's row 0 */
    int regions;
    pic_region *region;
    int64_t count;
    /* In host memory, until pic_rows_end_set_up. */
    pic_operator op;
    int64_t *index; /* of each row's node in the solver's layout */
} pic_rows;

/** Collective. Destroy it even after a failure. */
pic_status pic_rows_create(pic_rows *rows, const pic_solver_layout *layouts, const pic_operator *op,
                           pic_error *err);
void pic_rows_end_set_up(pic_rows *rows);
void pic_rows_destroy(pic_rows *rows);

/** A row's coefficient. Entry 0 is the diagonal, and entry 1 + wall the neighbour toward there. */
double pic_row_coefficient(const pic_rows *rows, int64_t row, int entry);

/** The matrix times ones, in 1/m^2, but 0 in electrodes. It is each row's coupling to fixed nodes,
 *  plus b times its volume. */
void pic_row_sums(const pic_rows *rows, double *sums);
