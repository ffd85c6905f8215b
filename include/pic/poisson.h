/* Solves Poisson's equation in vacuum, with an error of second order in the cell width:
 *
 *     -div grad phi = rho/eps0,    E = -grad phi
 */
#pragma once

#include "pic/field.h"

typedef struct pic_poisson pic_poisson;

/** Creates a solver. `tolerance` is the largest relative residual that an iterative solver may
 *  leave, and 0 means 1e-6. Collective. */
PIC_API pic_status pic_poisson_create(pic_domain *domain, pic_solver_type type, double tolerance,
                                      pic_poisson **poisson, pic_error *err);
PIC_API void pic_poisson_destroy(pic_poisson **poisson);

/** Computes `phi` in V and `e` in V/m from `rho` in C/m^3. Either result may be NULL. All three
 *  fields are on nodes, and `e` has a component for each axis.
 *
 *  `walls` is a host array of six numbers, for x_lo, x_hi, y_lo and so on. Each is the potential of
 *  a Dirichlet wall, or the outward field at a Neumann wall. NULL means six zeros. If there is no
 *  Dirichlet wall, a uniform background cancels any net charge, and the mean of phi is 0.
 *  Collective. */
PIC_API pic_status pic_poisson_solve(pic_poisson *poisson, const pic_field *rho,
                                     const double *walls, pic_field *phi, pic_field *e,
                                     pic_error *err);
