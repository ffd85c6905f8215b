/* A device's thread takes one particle. A host's takes a run, in vector loops. */
#include "core/reduce.h"
#include "sensitivity/complex_step.h"
#include "sensitivity/stages.h"

enum { RUN = PIC_OFFLOAD ? 1 : 128, LINE = 8 /* doubles in a cache line */ };

pic_derivative_job pic_derivative_job_for(const pic_sensitivities *all, int parameter, int species,
                                          bool is_whole_push)
{
    const pic_ensemble *ensemble = all->ensemble;
    const pic_tangent *tangent = &all->tangents[parameter];
    const pic_parameter *p = tangent->parameter;
    const pic_container *container = &ensemble->particles->containers[species];
    const pic_grid *grid = &ensemble->params.shape.boxes.grid;
    const bool is_summed = is_whole_push && ensemble->rules[species].push_every > 1;
    pic_derivative_job job = {
        .motion =
            is_whole_push ? ensemble->rules[species].motion : pic_current_motion(ensemble, species),
        .derivative = {.field = is_summed ? tangent->es.field_sums[species].values
                                          : tangent->es.field.values,
                       .external_e = tangent->external_e.nodes.values,
                       .external_b = tangent->external_b.nodes.values},
        .stretch = p->frame.stretch,
        .bias = pic_deposit_bias(p, species, grid->dims),
        .count = (int64_t)container->count,
        .corner = container->origin,
        .weight = container->weight,
        .dweight =
            pic_derivative_attribute(container, parameter, PIC_DERIVATIVE_WEIGHT, grid->dims)};
    job.motion.is_external |= grid->is_cylindrical; /* whose move needs all three components */
    job.derivative.kick = job.motion.kick * (p->species[species].charge - p->species[species].mass +
                                             p->frame.time_stretch);
    for (int axis = 0; axis < 3; axis++) {
        const bool *reflects = &ensemble->particles->species[species].reflects[2 * axis];
        job.derivative.uniform_e[axis] = tangent->external_e.uniform[axis];
        job.derivative.uniform_b[axis] = tangent->external_b.uniform[axis];
        job.derivative.drift[axis] =
            job.motion.drift[axis] * (p->frame.time_stretch - p->frame.stretch);
        /* A field that is 0 need not stay so. */
        job.motion.is_external |=
            job.derivative.uniform_e[axis] != 0 || job.derivative.uniform_b[axis] != 0;
        if (pic_is_wall(grid, 2 * axis) && (reflects[0] || reflects[1]))
            job.per_image[axis] = 1.0 / grid->cells[axis];
        job.x[axis] = container->x[axis];
        job.v[axis] = container->v[axis];
        job.dv[axis] =
            pic_derivative_attribute(container, parameter, PIC_DERIVATIVE_V + axis, grid->dims);
        if (axis < grid->dims)
            job.dx[axis] =
                pic_derivative_attribute(container, parameter, PIC_DERIVATIVE_X + axis, grid->dims);
    }
    return job;
}

/* What a run keeps between its loops. The first index is 0 for values, and 1 for derivatives. */
typedef struct {
    double fraction[3][RUN];
    double field[2][3 * RUN + 1]; /* packed: each particle overwrites the padding of the last */
    double external_e[2][3][RUN], external_b[2][3][RUN];
    int offset[RUN];
} scratch;

/* Sizes are compared as integers, among which NaN is the largest. */
typedef struct {
    int64_t deposit, shift;
} extremes;

typedef struct {
    double pushes, moves; /* the second is 1 or 0 */
    double per_c2;
    bool is_external, is_uniform, in_rz;
} push_case;

PIC_INLINE void locate_one(const pic_derivative_job *job, int64_t first, int k, scratch *s,
                           int dims)
{
    double fraction[3], shift[3];
    s->offset[k] = (int)pic_locate_complex(job, first + k, dims, fraction, shift);
    for (int axis = 0; axis < dims; axis++)
        s->fraction[axis][k] = fraction[axis];
}

PIC_INLINE void gather_one(const pic_derivative_job *job, int64_t first, int k, scratch *s,
                           int dims)
{
    const int width = pic_vector_width(dims);
    const int64_t place = (int64_t)width * s->offset[k];
    double fraction[3], shift[3];
    for (int axis = 0; axis < dims; axis++) {
        fraction[axis] = s->fraction[axis][k];
        shift[axis] = job->dx[axis][first + k];
    }
    pic_gather_derivative(job->motion.field + place, job->derivative.field + place,
                          job->motion.stride, fraction, shift, dims, width, &s->field[0][dims * k],
                          &s->field[1][dims * k]);
}

/* The attributes that the push will need, and those of the next run. */
PIC_INLINE void prefetch(const pic_derivative_job *job, int64_t i, int dims)
{
    for (int axis = 0; axis < dims; axis++) {
        __builtin_prefetch(&job->v[axis][i]);
        __builtin_prefetch(&job->dv[axis][i]);
        __builtin_prefetch(&job->x[axis][i + RUN]);
        __builtin_prefetch(&job->dx[axis][i + RUN]);
    }
    __builtin_prefetch(&job->weight[i]);
    __builtin_prefetch(&job->dweight[i]);
}

PIC_INLINE void gather_run(const pic_derivative_job *job, int64_t first, int count, scratch *s,
                           int dims)
{
#if !PIC_OFFLOAD
#pragma omp simd
#endif
    for (int k = 0; k < count; k++)
        locate_one(job, first, k, s, dims);
    int k = 0;
    for (; k + LINE <= count; k += LINE) {
        prefetch(job, first + k, dims);
#pragma GCC unroll 8
        for (int within = 0; within < LINE; within++)
            gather_one(job, first, k + within, s, dims);
    }
    for (; k < count; k++)
        gather_one(job, first, k, s, dims);
}

PIC_INLINE void gather_externals(const pic_derivative_job *job, int64_t first, int count,
                                 scratch *s, int dims)
{
    for (int k = 0; k < count; k++) {
        pic_gathered_fields gathered;
        pic_gather_externals(job, first + k, dims, &gathered);
        for (int c = 0; c < 6; c++) {
            s->external_e[c / 3][c % 3][k] = gathered.external_e[c / 3][c % 3];
            s->external_b[c / 3][c % 3][k] = gathered.external_b[c / 3][c % 3];
        }
    }
}

PIC_INLINE extremes push_one(const pic_derivative_job *job, int64_t first, int k, const scratch *s,
                             const push_case *how, int dims)
{
    const int64_t i = first + k;
    const int axes = how->is_external ? 3 : dims;
    pic_gathered_fields gathered;
    for (int which = 0; which < 2; which++) {
        const pic_motion *m = which == 0 ? &job->motion : &job->derivative;
        for (int axis = 0; axis < axes; axis++) {
            gathered.e[which][axis] = axis < dims ? s->field[which][dims * k + axis] : 0;
            gathered.external_e[which][axis] =
                how->is_uniform ? m->uniform_e[axis] : s->external_e[which][axis][k];
            gathered.external_b[which][axis] =
                how->is_uniform ? m->uniform_b[axis] : s->external_b[which][axis][k];
        }
    }
    pic_complex x[3], v[3], drift[3];
    pic_kick_complex(job, i, &gathered, how->pushes, how->per_c2, dims, axes, how->is_external, x,
                     v);
    for (int axis = 0; axis < dims; axis++)
        drift[axis] =
            how->moves * pic_complex_step(job->motion.drift[axis], job->derivative.drift[axis]);
    const pic_complex slowing = pic_slowing_complex(v, how->per_c2);
    if (how->in_rz)
        pic_move_in_rz_complex(x, v, slowing, drift, job->motion.inner_radius);
    else
        pic_move_complex(x, v, slowing, drift, dims);

    double shift = 0;
    for (int axis = 0; axis < axes; axis++) {
        /* Each mirror that it has passed turns its derivatives round. */
        const double images =
            axis < dims ? 0.5 * __builtin_floor(__real__ x[axis] * job->per_image[axis]) : 0;
        const double sign = images == __builtin_floor(images) ? 1 : -1;
        job->dv[axis][i] = sign * pic_derivative_of(v[axis]);
        if (axis < dims) {
            job->dx[axis][i] = sign * pic_derivative_of(x[axis]);
            shift += __builtin_fabs(pic_derivative_of(x[axis]));
        }
    }
    const double weight = job->weight[i];
    return (extremes){
        pic_size_bits(__builtin_fabs(job->dweight[i] + job->bias * weight) + weight * shift),
        pic_size_bits(shift)};
}

PIC_INLINE extremes push_each(const pic_derivative_job *job, int64_t first, int count,
                              const scratch *s, push_case how, int dims)
{
    int64_t deposit = 0, shift = 0;
#if !PIC_OFFLOAD
#pragma omp simd reduction(max : deposit, shift)
#endif
    for (int k = 0; k < count; k++) {
        const extremes own = push_one(job, first, k, s, &how, dims);
        deposit = pic_max(deposit, own.deposit);
        shift = pic_max(shift, own.shift);
    }
    return (extremes){deposit, shift};
}

/* A loop of its own for each case, so that none has a branch. */
PIC_INLINE extremes push_with_externals(const pic_derivative_job *job, int64_t first, int count,
                                        const scratch *s, double pushes, double moves, int dims,
                                        bool is_uniform)
{
    const double per_c2 = job->motion.per_c2;
    const bool in_rz = dims == 2 && job->motion.is_cylindrical && moves != 0;
#define PUSH_EACH(PER_C2, IN_RZ)                                                                   \
    push_each(job, first, count, s, (push_case){pushes, moves, PER_C2, true, is_uniform, IN_RZ},   \
              dims)
    if (per_c2 == 0)
        return in_rz ? PUSH_EACH(0, true) : PUSH_EACH(0, false);
    return in_rz ? PUSH_EACH(per_c2, true) : PUSH_EACH(per_c2, false);
}

PIC_INLINE extremes push_run(const pic_derivative_job *shared, int64_t first, double pushes,
                             double moves, int dims, bool is_external)
{
    const pic_derivative_job copy = *shared,
                             *job = PIC_OFFLOAD ? shared : &copy; /* free of aliases */
    const int count = (int)pic_min(RUN, job->count - first);
    scratch s;
    gather_run(job, first, count, &s, dims);
    if (!is_external)
        return push_each(job, first, count, &s, (push_case){pushes, moves, 0, false, true, false},
                         dims);
    /* In uniform fields, a whole run shares the angle of Boris's rotation. */
    if (!PIC_OFFLOAD && !job->motion.external_e && !job->motion.external_b)
        return push_with_externals(job, first, count, &s, pushes, moves, dims, true);
    gather_externals(job, first, count, &s, dims);
    return push_with_externals(job, first, count, &s, pushes, moves, dims, false);
}

static void run_job(pic_sensitivities *all, int parameter, int species, pic_derivative_job on_host,
                    double pushes, double moves)
{
    pic_tangent *tangent = &all->tangents[parameter];
    const pic_device *device = &all->ensemble->particles->layout->device;
    const pic_derivative_job *job = all->job;
    const int dims = all->ensemble->params.shape.boxes.grid.dims;
    const int64_t count = on_host.count;
    int64_t deposit = 0, shift = 0;
    pic_upload(device, all->job, &on_host, sizeof on_host);
    PIC_REDUCTION(device, count, reduction(max : deposit, shift), job)
    for (int64_t first = 0; first < count; first += RUN) {
        extremes own;
#define PUSH(DIMS, IS_EXTERNAL) own = push_run(job, first, pushes, moves, DIMS, IS_EXTERNAL)
        PIC_FOR_PUSH_KIND(dims, job->motion.is_external, PUSH);
        deposit = pic_max(deposit, own.deposit);
        shift = pic_max(shift, own.shift);
    }
    tangent->largest[species] = pic_larger(0, pic_from_bits(deposit));
    tangent->shifts[species] = pic_larger(0, pic_from_bits(shift));
}

void pic_push_derivatives(pic_sensitivities *all, int parameter, int species, pic_push_kind kind)
{
    const double moves = kind == PIC_WHOLE_PUSH, pushes = kind == PIC_HALF_KICK_BACK ? -0.5 : moves;
    run_job(all, parameter, species,
            pic_derivative_job_for(all, parameter, species, kind == PIC_WHOLE_PUSH), pushes, moves);
}

void pic_kick_derivatives(pic_sensitivities *all, int parameter, int species, double pushes)
{
    pic_derivative_job job = pic_derivative_job_for(all, parameter, species, false);
    job.motion.field = all->ensemble->es->field_change.values;
    job.derivative.field = all->tangents[parameter].es.field_change.values;
    job.motion.is_external = false;
    run_job(all, parameter, species, job, pushes, 0);
}
