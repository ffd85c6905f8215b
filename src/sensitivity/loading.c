/* The derivatives of freshly loaded particles. Each stays in its place, and its weight follows the
 * density there. That is how a lattice responds; for a random loading it is the response of the
 * expectation, without the noise of drawing other particles. */
#include <math.h>
#include <stdlib.h>

#include "fields/sample.h"
#include "particles/load_profile.h"
#include "particles/sampling.h"
#include "sensitivity/stages.h"

/* The derivatives of pic_load_profile's values, for free(). */
static double *profile_derivatives(const pic_shape *shape, const pic_loading *derivatives,
                                   pic_error *err)
{
    double *profile = pic_alloc(shape->nodes, PIC_PROFILE_WIDTH * sizeof *profile, err);
    if (!profile)
        return NULL;
    pic_sample(derivatives->density, shape, profile + PIC_PROFILE_DENSITY, PIC_PROFILE_WIDTH, err);
    pic_sample(derivatives->temperature, shape, profile + PIC_PROFILE_KT, PIC_PROFILE_WIDTH, err);
    for (int axis = 0; axis < 3 && derivatives->drift[0]; axis++)
        pic_sample(derivatives->drift[axis], shape, profile + PIC_PROFILE_DRIFT + axis,
                   PIC_PROFILE_WIDTH, err);
    for (int64_t index = 0; index < shape->nodes; index++)
        profile[index * PIC_PROFILE_WIDTH + PIC_PROFILE_KT] *= derivatives->joules_per_degree;
    return profile;
}

/* The sum of one value's sizes over a cell's corners. */
static double around(const double *profile, const pic_shape *shape, int64_t index, int which)
{
    double sum = 0;
    for (int k = 0; k < 1 << shape->boxes.grid.dims; k++)
        sum += fabs(
            profile[(index + pic_corner_offset(k, shape->stride)) * PIC_PROFILE_WIDTH + which]);
    return sum;
}

static void check_cell(const pic_parameter *parameter, const pic_species *species,
                       const pic_loading *loading, const double *profile, const double *derivatives,
                       const pic_walk *w, pic_error *err)
{
    const pic_grid *grid = &w->shape->boxes.grid;
    const bool is_occupied = around(profile, w->shape, w->index, PIC_PROFILE_DENSITY) > 0;
    const bool is_warm = around(profile, w->shape, w->index, PIC_PROFILE_KT) > 0;
    if (!is_occupied && around(derivatives, w->shape, w->index, PIC_PROFILE_DENSITY) > 0)
        pic_fail(err, PIC_ERR_INPUT,
                 "%s: is 0 in cells where %s would raise it, so they have no particle to carry the "
                 "derivative; start from another value, or use scan.const.%s",
                 pic_expression_origin(loading->density), parameter->name, parameter->name);
    if (is_occupied && !is_warm && around(derivatives, w->shape, w->index, PIC_PROFILE_KT) > 0)
        pic_fail(err, PIC_ERR_INPUT,
                 "%s: is 0, where the speeds have no finite derivative with respect to %s",
                 pic_expression_origin(loading->temperature), parameter->name);
    for (int wall = 0; wall < PIC_WALLS && is_occupied && is_warm && species->push_every; wall++)
        if (pic_is_wall(grid, wall) && !species->reflects[wall] &&
            w->cell[wall / 2] == wall % 2 * (grid->cells[wall / 2] - 1))
            pic_fail(err, PIC_ERR_INPUT,
                     "sensitivity.parameters: %s is warm and touches %s, and a derivative along "
                     "trajectories would miss the effect of absorption; use scan.const.%s",
                     species->name, pic_wall_name(grid, wall), parameter->name);
}

pic_status pic_survey_parameter(const pic_parameter *parameter, const pic_species *species,
                                const pic_loading *loadings, int species_count,
                                const pic_shape *shape, MPI_Comm comm, pic_error *err)
{
    for (int s = 0; s < species_count && !err->status; s++) {
        if (!loadings[s].density)
            continue;
        double *profile = pic_load_profile(shape, &loadings[s], err);
        double *derivatives = profile_derivatives(shape, &parameter->species[s].loading, err);
        for (pic_walk w = {.shape = shape};
             profile && derivatives && !err->status && pic_next_cell(&w);)
            check_cell(parameter, &species[s], &loadings[s], profile, derivatives, &w, err);
        free(profile);
        free(derivatives);
    }
    return pic_agree(comm, err);
}

/* Lives on the device. */
typedef struct {
    const pic_shape *shape;
    const pic_container *container;
    const double *profile, *derivatives;
    int parameter;
    int radial_points;   /* of a lattice in r-z, or 0 */
    double mass, volume; /* the derivatives of their logarithms */
} load_params;

/* The derivative of a value's logarithm. */
PIC_INLINE double relative(const load_params *r, int64_t place, const double fraction[3])
{
    const double value = pic_interpolate(r->profile + place, r->shape, PIC_PROFILE_WIDTH, fraction);
    return value > 0
               ? pic_interpolate(r->derivatives + place, r->shape, PIC_PROFILE_WIDTH, fraction) /
                     value
               : 0;
}

PIC_INLINE void load_one(const load_params *r, int64_t i)
{
    const pic_container *container = r->container;
    const int dims = r->shape->boxes.grid.dims;
    const pic_particle p = pic_particle_at(container, i, 0, dims);
    double fraction[3] = {0};
    const int64_t index =
        container->origin + pic_locate(p.x, container->box.lo, r->shape->stride, dims, fraction);
    const int64_t place = PIC_PROFILE_WIDTH * index;
    const double heating = 0.5 * (relative(r, place + PIC_PROFILE_KT, fraction) - r->mass);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t at = place + PIC_PROFILE_DRIFT + axis;
        const double drift =
            pic_interpolate(r->profile + at, r->shape, PIC_PROFILE_WIDTH, fraction);
        pic_derivative_attribute(container, r->parameter, PIC_DERIVATIVE_V + axis, dims)[i] =
            (p.v[axis] - drift) * heating +
            pic_interpolate(r->derivatives + at, r->shape, PIC_PROFILE_WIDTH, fraction);
    }
    const double ring = r->radial_points ? 1.0 / r->radial_points : 0;
    if (r->radial_points) /* it was weighed over its ring */
        fraction[0] = (__builtin_floor(fraction[0] * r->radial_points) + 0.5) / r->radial_points;
    const double amount =
        pic_amount_at(pic_density_in(r->profile, r->shape, index, (int)p.x[0]), fraction, ring);
    const double derivative =
        pic_amount_at(pic_density_in(r->derivatives, r->shape, index, (int)p.x[0]), fraction, ring);
    pic_derivative_attribute(container, r->parameter, PIC_DERIVATIVE_WEIGHT, dims)[i] =
        p.weight * ((amount > 0 ? derivative / amount : 0) + r->volume);
}

pic_status pic_load_derivatives(const pic_sensitivities *all, int parameter, int species,
                                const pic_loading *loading, const pic_load_plan *plan,
                                pic_error *err)
{
    const pic_particles *particles = all->ensemble->particles;
    const pic_layout *layout = particles->layout;
    const pic_device *device = &layout->device;
    const pic_grid *grid = &layout->shape.boxes.grid;
    const pic_parameter *p = all->tangents[parameter].parameter;
    const int64_t count = (int64_t)particles->containers[species].count;
    if (count == 0)
        return PIC_OK;
    double *on_host[2] = {pic_load_profile(&layout->shape, loading, err),
                          profile_derivatives(&layout->shape, &p->species[species].loading, err)};
    const double *profiles[2] = {0};
    for (int k = 0; k < 2; k++) {
        if (on_host[k])
            profiles[k] = pic_device_clone(device, on_host[k], layout->shape.nodes,
                                           PIC_PROFILE_WIDTH * sizeof(double), err);
        free(on_host[k]);
    }
    const load_params *r = pic_device_clone(
        device,
        &(load_params){layout->device_shape, &particles->device_containers[species], profiles[0],
                       profiles[1], parameter,
                       loading->lattice && grid->is_cylindrical ? plan->lattice[0] : 0,
                       p->species[species].mass, grid->dims * p->frame.stretch},
        1, sizeof *r, err);
    if (!err->status) {
        PIC_KERNEL(device, count, r)
        for (int64_t i = 0; i < count; i++)
            load_one(r, i);
    }
    pic_device_free(device, r);
    pic_device_free(device, profiles[0]);
    pic_device_free(device, profiles[1]);
    return err->status;
}
