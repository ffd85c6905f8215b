/* Derivatives of a run with respect to some of the deck's constants, carried forward beside it.
 *
 * Each particle has the derivatives of its position, velocity and weight. The field's derivative
 * obeys the same linear equations as the field, so each parameter has a pic_electrostatics of its
 * own, whose sources and walls are derivatives. The run itself is not changed by a bit.
 *
 * Each rank holds the whole grid as one box, so particles stay in their containers. */
#pragma once

#include "core/formula_derivative.h"
#include "fields/state.h"
#include "particles/centred.h"
#include "particles/deposit_amounts.h"
#include "particles/ensemble.h"
#include "particles/load.h"
#include "pic/dual.h"
#include "sensitivity/growth.h"

/** What a parameter does to one species. */
typedef struct {
    pic_loading loading; /* whose formulas are derivatives */
    double mass, charge; /* the derivatives of their logarithms */
} pic_species_derivatives;

/** What a parameter does to a case. Formulas are derivatives, and NULL where the case has none. */
typedef struct {
    char name[PIC_NAME_SIZE];
    double value;
    pic_frame_derivative frame;
    pic_field_options field; /* its geometry is the next member */
    pic_geometry geometry;
    const pic_expression *external_e[3], *external_b[3];
    pic_species_derivatives *species;
} pic_parameter;

/** The derivatives by one parameter.
 *
 *  With a grid that stretches at the rate e, `es` solves as if it did not: its charge is
 *  rho' + 2 e rho, and its field E' + e E. */
typedef struct {
    const pic_parameter *parameter;
    pic_electrostatics es;
    pic_vector_field external_e, external_b;
    /* For each species, the largest of any particle. The two are one array, for one message. */
    double *largest; /* of a bound on what one deposits */
    double *shifts;  /* of the derivative of a position, in cells */
    pic_growth growth;
} pic_tangent;

typedef struct pic_derivative_job pic_derivative_job;

typedef struct {
    pic_ensemble *ensemble;
    int count;
    pic_tangent tangents[PIC_MOST_SLOPES];
    pic_depositor depositor;  /* on a device */
    pic_derivative_job *job;  /* device */
    int64_t particles_before; /* the current step */
} pic_sensitivities;

/** A particle's derivatives are extra attributes of its container: these, for each parameter. */
enum { PIC_DERIVATIVE_WEIGHT = 0, PIC_DERIVATIVE_V = 1, PIC_DERIVATIVE_X = 4 };

PIC_INLINE int pic_derivative_attributes(int dims)
{
    return PIC_DERIVATIVE_X + dims;
}

PIC_INLINE double *pic_derivative_attribute(const pic_container *container, int parameter,
                                            int attribute, int dims)
{
    return container->extra +
           (parameter * pic_derivative_attributes(dims) + attribute) * container->capacity;
}

/** What is added to the derivative of ln(weight) in a deposit, for the charge and the stretch. */
static inline double pic_deposit_bias(const pic_parameter *parameter, int species, int dims)
{
    return parameter->species[species].charge + (2 - dims) * parameter->frame.stretch;
}

/* All of these are collective. */

/** Refuses a loading that has no derivative, or that must soon reach a wall. Touches no device. */
pic_status pic_survey_parameter(const pic_parameter *parameter, const pic_species *species,
                                const pic_loading *loadings, int species_count,
                                const pic_shape *shape, MPI_Comm comm, pic_error *err);

/** Keeps `ensemble` and `parameters`. Destroy it even after a failure. */
pic_status pic_sensitivities_create(pic_sensitivities *all, pic_ensemble *ensemble,
                                    const pic_parameter *parameters, int count,
                                    const pic_materials *materials, pic_error *err);
void pic_sensitivities_destroy(pic_sensitivities *all);

/** For freshly loaded particles in their field, before their velocities are staggered. */
pic_status pic_sensitivities_start(pic_sensitivities *all, const pic_loading *loadings,
                                   const pic_load_plan *plans, pic_error *err);

/** Gives a species its extra attributes. This one is not collective. */
pic_status pic_sensitivities_make_room(const pic_sensitivities *all, int species, pic_error *err);

/** Once a checkpoint has supplied the particles' derivatives, the potentials and the field sums. */
pic_status pic_sensitivities_resume(pic_sensitivities *all, int64_t step, pic_error *err);

/** Takes the derivatives from `step` to the next, just before the particles follow. */
void pic_sensitivities_push(pic_sensitivities *all, int64_t step);

/** For a kick by the field's `field_change`, over a time of this many pushes. */
void pic_sensitivities_kick(pic_sensitivities *all, int species, double pushes);

/** Brings the fields' derivatives to `step`. Fails if a particle has been absorbed. */
pic_status pic_sensitivities_update(pic_sensitivities *all, int64_t step, pic_error *err);

/** The derivatives of a species' `moments`. */
pic_status pic_moment_derivatives(const pic_sensitivities *all, int parameter, int species,
                                  const pic_moments *moments, pic_moments *derivatives,
                                  pic_error *err);

pic_status pic_field_energy_derivative(const pic_sensitivities *all, int parameter, double energy,
                                       double *derivative, pic_error *err);

/** Adds to the list of state. The particles' derivatives are stored with the particles. */
void pic_register_sensitivities(pic_state *state, pic_sensitivities *all);
