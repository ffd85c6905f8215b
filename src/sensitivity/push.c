/* A device's thread takes one particle. A host's takes a run, whose inner loops become vector
 * loops.
 */
#include "core/reduce.h"
#include "sensitivity/nudged.h"
#include "sensitivity/stages.h"

enum { RUN = PIC_OFFLOAD ? 1 : 128 };

pic_slope_job pic_slope_job_for(const pic_sensitivities *all, int parameter, int species,
                                bool is_whole_push)
{
    const pic_advance *advance = all->advance;
    const pic_tangent *tangent = &all->tangents[parameter];
    const pic_parameter *p = tangent->parameter;
    const pic_group *group = &advance->particles->groups[species];
    const pic_grid *grid = &advance->pass.shape.boxes.grid;
    const bool is_summed = is_whole_push && advance->rules[species].push_every > 1;
    pic_slope_job job = {.motion = is_whole_push ? advance->rules[species].motion
                                                 : pic_current_motion(advance, species),
                         .slope = {.field = is_summed ? tangent->es.field_sums[species].values
                                                      : tangent->es.field.values,
                                   .external_e = tangent->external_e.nodes.values,
                                   .external_b = tangent->external_b.nodes.values},
                         .stretch = p->frame.stretch,
                         .bias = pic_deposit_bias(p, species, grid->dims),
                         .count = (int64_t)group->count,
                         .corner = group->origin,
                         .weight = group->weight,
                         .dweight =
                             pic_slope_column(group, parameter, PIC_SLOPE_WEIGHT, grid->dims)};
    job.slope.kick = job.motion.kick * (p->species[species].charge - p->species[species].mass +
                                        p->frame.time_stretch);
    for (int axis = 0; axis < 3; axis++) {
        const bool *reflects = &advance->particles->species[species].reflects[2 * axis];
        job.slope.uniform_e[axis] = tangent->external_e.uniform[axis];
        job.slope.uniform_b[axis] = tangent->external_b.uniform[axis];
        job.slope.drift[axis] = job.motion.drift[axis] * (p->frame.time_stretch - p->frame.stretch);
        /* A field that is 0 need not stay so. */
        job.motion.is_external |= job.slope.uniform_e[axis] != 0 || job.slope.uniform_b[axis] != 0;
        if (pic_is_wall(grid, 2 * axis) && (reflects[0] || reflects[1]))
            job.mirrored[axis] = grid->cells[axis];
        job.x[axis] = group->x[axis];
        job.v[axis] = group->v[axis];
        job.dv[axis] = pic_slope_column(group, parameter, PIC_SLOPE_V + axis, grid->dims);
        if (axis < grid->dims)
            job.dx[axis] = pic_slope_column(group, parameter, PIC_SLOPE_X + axis, grid->dims);
    }
    return job;
}

typedef struct {
    double deposit, shift;
} extremes;

/* `moves` is 1 or 0. */
PIC_INLINE extremes push_one(const pic_slope_job *job, int64_t i, const pic_felt *felt,
                             double pushes, double moves, int dims, bool is_external,
                             bool has_mirrors)
{
    const pic_motion *m = &job->motion;
    const int axes = is_external ? 3 : dims;
    pic_nudged x[3], v[3], drift[3];
    pic_kick_nudged(job, i, felt, pushes, dims, axes, is_external, x, v);
    for (int axis = 0; axis < dims; axis++)
        drift[axis] = moves * pic_nudge(m->drift[axis], job->slope.drift[axis]);
    const pic_nudged slowing = pic_slowing_nudged(v, is_external ? m->per_c2 : 0);
    if (is_external && dims == 2 && m->is_cylindrical && moves != 0)
        pic_move_among_rings_nudged(x, v, slowing, drift, m->inner_radius);
    else
        pic_move_nudged(x, v, slowing, drift, dims);

    double shift = 0;
    for (int axis = 0; axis < axes; axis++) {
        double sign = 1;
        if (has_mirrors && axis < dims && job->mirrored[axis] > 0)
            sign = (int64_t)__builtin_floor(__real__ x[axis] / job->mirrored[axis]) % 2 ? -1 : 1;
        job->dv[axis][i] = sign * pic_slope_of(v[axis]);
        if (axis < dims) {
            job->dx[axis][i] = sign * pic_slope_of(x[axis]);
            shift += __builtin_fabs(pic_slope_of(x[axis]));
        }
    }
    const double weight = job->weight[i];
    return (extremes){__builtin_fabs(job->dweight[i] + job->bias * weight) + weight * shift, shift};
}

PIC_INLINE extremes push_gathered(const pic_slope_job *job, int64_t first, int k,
                                  const double (*field)[3][RUN], double pushes, double moves,
                                  int dims)
{
    pic_felt felt;
    for (int axis = 0; axis < dims; axis++) {
        felt.e[0][axis] = field[0][axis][k];
        felt.e[1][axis] = field[1][axis][k];
    }
    return push_one(job, first + k, &felt, pushes, moves, dims, false, false);
}

/* Sizes are compared as integers, among which NaN is the largest. */
PIC_INLINE void push_run(const pic_slope_job *shared, int64_t first, double pushes, double moves,
                         int64_t *deposit, int64_t *shift, int dims, bool is_external)
{
    const pic_slope_job copy = *shared, *job = PIC_OFFLOAD ? shared : &copy; /* free of aliases */
    const int count = (int)pic_min(RUN, job->count - first);
    const bool is_plain =
        !is_external && job->mirrored[0] + job->mirrored[1] + job->mirrored[2] == 0;
    int64_t most_deposit = *deposit, most_shift = *shift;
    if (PIC_OFFLOAD || !is_plain) {
        for (int64_t i = first; i < first + count; i++) {
            pic_felt felt;
            pic_feel(job, i, dims, is_external, &felt);
            const extremes own = push_one(job, i, &felt, pushes, moves, dims, is_external, true);
            most_deposit = pic_max(most_deposit, pic_size_bits(own.deposit));
            most_shift = pic_max(most_shift, pic_size_bits(own.shift));
        }
    } else {
        double field[2][3][RUN];
        for (int k = 0; k < count; k++) {
            pic_felt felt;
            pic_feel(job, first + k, dims, false, &felt);
            for (int axis = 0; axis < dims; axis++) {
                field[0][axis][k] = felt.e[0][axis];
                field[1][axis][k] = felt.e[1][axis];
            }
        }
#pragma omp simd reduction(max : most_deposit, most_shift)
        for (int k = 0; k < count; k++) {
            const extremes own =
                push_gathered(job, first, k, (const double(*)[3][RUN])field, pushes, moves, dims);
            most_deposit = pic_max(most_deposit, pic_size_bits(own.deposit));
            most_shift = pic_max(most_shift, pic_size_bits(own.shift));
        }
    }
    *deposit = most_deposit;
    *shift = most_shift;
}

void pic_push_slopes(pic_sensitivities *all, int parameter, int species, pic_push_kind kind)
{
    pic_tangent *tangent = &all->tangents[parameter];
    const pic_device *device = &all->advance->particles->layout->device;
    const pic_slope_job on_host =
        pic_slope_job_for(all, parameter, species, kind == PIC_WHOLE_PUSH);
    const pic_slope_job *job = all->job;
    const int dims = all->advance->pass.shape.boxes.grid.dims;
    const int64_t count = on_host.count;
    const double moves = kind == PIC_WHOLE_PUSH, pushes = kind == PIC_HALF_KICK_BACK ? -0.5 : moves;
    int64_t deposit = 0, shift = 0;
    pic_upload(device, all->job, &on_host, sizeof on_host);
    PIC_REDUCTION(device, count, reduction(max : deposit, shift), job)
    for (int64_t first = 0; first < count; first += RUN) {
#define PUSH(DIMS, IS_EXTERNAL)                                                                    \
    push_run(job, first, pushes, moves, &deposit, &shift, DIMS, IS_EXTERNAL)
        PIC_FOR_KIND(job, dims, PUSH);
    }
    tangent->largest[species] = pic_larger(0, pic_from_bits(deposit));
    tangent->shifts[species] = pic_larger(0, pic_from_bits(shift));
}
