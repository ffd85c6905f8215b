/* The calls into HYPRE: one matrix, and conjugate gradients preconditioned by multigrid. Arrays
 * hold one value for each of the rank's rows, in HYPRE's memory. Everything is collective. */
#pragma once

#include <HYPRE_config.h>

#include "solvers/hypre_rows.h"

#if defined(HYPRE_USING_GPU) || defined(HYPRE_USING_DEVICE_OPENMP)
#define PIC_HYPRE_HAS_GPU 1
#else
#define PIC_HYPRE_HAS_GPU 0
#endif

typedef struct pic_hypre_system pic_hypre_system;

/** Keeps `rows`. `memory` is where HYPRE computes. Destroy it even after a failure. */
pic_status pic_hypre_system_create(pic_hypre_system **out, const pic_layout *layout,
                                   const pic_rows *rows, const pic_device *memory, pic_error *err);
void pic_hypre_system_destroy(pic_hypre_system *system);

const char *pic_hypre_system_method(const pic_hypre_system *system);

void pic_hypre_set_right_hand_side(pic_hypre_system *system, double *values);
void pic_hypre_set_solution(pic_hypre_system *system, double *values);
void pic_hypre_get_solution(pic_hypre_system *system, double *values);

/** The matrix times the solution. */
void pic_hypre_get_product(pic_hypre_system *system, double *values);

/** Improves the solution, and returns the number of iterations. Only the true residual tells
 *  whether it reached the tolerance: HYPRE's own verdict can be wrong either way. */
int pic_hypre_iterate(pic_hypre_system *system, double tolerance, int most_iterations);
