/* Poisson's equation in vacuum, to second order. */
#pragma once

#include "pic/field.h"

typedef struct pic_poisson pic_poisson;

/** `tolerance` is HYPRE's, on the relative residual; 0 stands for 1e-6. Collective. */
PIC_API pic_status pic_poisson_create(pic_domain *domain, pic_solver_type type, double tolerance,
                                      pic_poisson **poisson, pic_error *err);
PIC_API void pic_poisson_destroy(pic_poisson **poisson);

/** From `rho` in C/m^3, sets `phi` in V and `e` in V/m; either may be NULL. All are on nodes, and
 * `e` has a component for each axis. `walls` has six numbers on the host: the potential on each
 * Dirichlet wall, and the outward field on each Neumann wall; NULL stands for zeros. Without a
 * Dirichlet wall, a uniform background cancels any net charge, and phi has the mean 0. Collective.
 */
PIC_API pic_status pic_poisson_solve(pic_poisson *poisson, const pic_field *rho,
                                     const double *walls, pic_field *phi, pic_field *e,
                                     pic_error *err);
