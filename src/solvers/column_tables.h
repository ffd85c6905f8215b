/* The host's side of the column solves: their tables, and a sweep over many columns at once. */
#pragma once

#include "solvers/columns.h"
#include "solvers/operator.h"
#include "solvers/unknowns.h"

/** Factors the columns along axes[2], for every mode of axes[0] (fastest) and axes[1].
 *  Destroy it even after a failure. */
pic_status pic_columns_create(pic_columns *columns, const pic_device *device,
                              const pic_unknowns *axes, const pic_operator *op, pic_error *err);
void pic_columns_destroy(pic_columns *columns, const pic_device *device);

/** Solves columns first to end - 1 in host memory. */
void pic_columns_sweep(const pic_columns *columns, double *vector, int first, int end);
