/* The rows of the linear system that HYPRE solves: which ones a rank has, and their coefficients.
 * Rows are multiplied by their node's share of a cell, which makes the matrix symmetric. */
#pragma once

#include "geometry/materials.h"
#include "solvers/unknowns.h"

/** A box of unknowns, counted from 0 on each axis. Its rows follow each other, with x fastest. */
typedef struct {
    int lo[3], count[3];
    int64_t first_row;
} pic_region;

typedef struct {
    int dims;
    pic_unknowns axes[3];
    double coupling[3]; /* 1 / spacing^2, in 1/m^2 */
    double diagonal;    /* of an inner row */
    /* Without a Dirichlet wall this is added to the diagonal of unknown (0, 0, 0). That makes the
     * matrix definite and, as the right-hand side sums to zero, only picks the solution that is 0
     * there. */
    double anchor;
    bool has_anchor; /* as this rank's row 0 */
    int regions;
    pic_region *region;
    int64_t count;
    /* Set by pic_rows_take_materials, and used only during set-up. */
    const pic_materials *materials;
    int64_t *index; /* of each row's node */
} pic_rows;

/** Stencil entry 0 is the diagonal; entry 1 + wall is the neighbour towards that wall. */
enum { PIC_STENCIL_SIZE = 1 + PIC_WALLS };

/** Destroy it even after a failure. */
pic_status pic_rows_create(pic_rows *rows, const pic_shape *shape, pic_error *err);
void pic_rows_destroy(pic_rows *rows);

/** Takes the coefficients from materials on the same shape. An electrode's nodes keep their rows,
 *  which say only that they are 0. Sets `diagonal` to this rank's largest. */
pic_status pic_rows_take_materials(pic_rows *rows, const pic_materials *materials, pic_error *err);

/** The row of the node at `index` in the layout, or -1 unless it is owned and unknown. */
int32_t pic_row_of_node(const pic_rows *rows, const pic_shape *shape, int64_t index);

/** Each row's share of a cell's volume. */
void pic_rows_shares(const pic_rows *rows, double *shares);

/** Each row's coupling to Dirichlet walls and electrodes, in 1/m^2: its right-hand side when they
 *  are all at 1 V and there is no charge. */
void pic_rows_conductor_couplings(const pic_rows *rows, double *couplings);

/** Each row's coefficient for one entry of the stencil. */
void pic_rows_coefficients(const pic_rows *rows, int entry, double *coefficients);
