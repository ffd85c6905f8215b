/* An iterative solve starts from the last potential, plus a multiple of its change from the one
 * before. A multiple of 1 would extrapolate linearly. The solver takes the one that leaves the
 * least energy in the error, so noise or a sudden change of a voltage cannot make the guess worse.
 */
#pragma once

#include "solvers/solver.h"

/** Prepares the next solve, and then copies `phi` to `earlier`. Does nothing for a direct solver.
 *  Collective. */
void pic_advance_first_guess(pic_solver *solver, const pic_multifab *phi,
                             const pic_multifab *earlier);

/** After both have been restored. Collective. */
void pic_resume_first_guess(pic_solver *solver, const pic_multifab *phi,
                            const pic_multifab *earlier);
