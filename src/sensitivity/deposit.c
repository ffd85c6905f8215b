/* A device takes the scatter's tiles. A host takes vector loops over runs of particles. */
#include "sensitivity/complex_step.h"
#include "sensitivity/stages.h"

enum { RUN = 128, LINE = 8 /* doubles in a cache line */ };

typedef struct {
    pic_derivative_job job;
    double scale;
    int dims;
} context;

typedef uint64_t count_pair __attribute__((vector_size(16), aligned(8), may_alias));

PIC_INLINE int share_one(const pic_derivative_job *job, int64_t i, double scale, uint64_t *edges,
                         int dims, bool in_rz)
{
    double shift[3], fraction[3];
    uint64_t share[8];
    const int offset = (int)pic_locate_complex(job, i, dims, fraction, shift);
    if (in_rz) {
        shift[0] *= pic_ring_stretch(fraction[0], job->motion.inner_radius, (int)job->x[0][i]);
        fraction[0] += pic_ring_shift(fraction[0], job->motion.inner_radius, (int)job->x[0][i]);
    }
    pic_share_derivative(job->weight[i] * scale,
                         (job->dweight[i] + job->bias * job->weight[i]) * scale, fraction, shift,
                         dims, share);
    for (int k = 0; k < 1 << dims; k++)
        edges[k / 2 * 2 * RUN + k % 2] = share[k];
    return offset;
}

PIC_INLINE void prefetch(const pic_derivative_job *job, int64_t i, int dims)
{
    for (int axis = 0; axis < dims; axis++) {
        __builtin_prefetch(&job->x[axis][i]);
        __builtin_prefetch(&job->dx[axis][i]);
    }
    __builtin_prefetch(&job->weight[i]);
    __builtin_prefetch(&job->dweight[i]);
}

PIC_INLINE void deposit_runs(const context *c, int64_t begin, int64_t end, uint64_t *tile, int dims,
                             bool in_rz)
{
    const pic_derivative_job job = c->job;
    const double scale = c->scale;
    for (int64_t first = begin; first < end; first += RUN) {
        const int count = (int)pic_min(RUN, end - first);
        uint64_t edges[4][2 * RUN]; /* the two ends of each x edge, side by side */
        int offset[RUN];
#pragma omp simd
        for (int k = 0; k < count; k++)
            offset[k] = share_one(&job, first + k, scale, (uint64_t *)edges + 2 * k, dims, in_rz);
        for (int k = 0; k < count; k++) {
            if (k % LINE == 0)
                prefetch(&job, first + RUN + k, dims);
            for (int corner = 0; corner < 1 << dims; corner += 2)
                *(count_pair *)&tile[offset[k] + pic_corner_offset(corner, job.motion.stride)] +=
                    *(const count_pair *)&edges[corner / 2][2 * k];
        }
    }
}

static void deposit_on_host(const void *work, int64_t begin, int64_t end, uint64_t *tile)
{
    const context *c = work;
#define DEPOSIT(DIMS) deposit_runs(c, begin, end, tile, DIMS, false)
    if (c->job.motion.is_cylindrical)
        deposit_runs(c, begin, end, tile, 2, true);
    else
        PIC_FOR_DIMS(c->dims, DEPOSIT);
}

pic_status pic_deposit_derivatives(const pic_sensitivities *all, int parameter, int species,
                                   double scale, pic_error *err)
{
    const pic_layout *layout = all->ensemble->particles->layout;
    const context c = {pic_derivative_job_for(all, parameter, species, false), scale,
                       layout->shape.boxes.grid.dims};
    pic_scatterer into_field = all->scatterer;
    into_field.counts = pic_multifab_component(&all->tangents[parameter].es.incoming, species);
    if (layout->device.is_host)
        return pic_sum_by_threads(deposit_on_host, &c, c.job.count, &into_field.counts, err);

    pic_amount_job job = {.view = pic_particle_view_on(&layout->shape, c.job.count),
                          .amounts = (const char *)c.job.weight,
                          .amount_stride = sizeof(double),
                          .scale = scale,
                          .amount_derivatives = c.job.dweight,
                          .bias = c.job.bias};
    for (int axis = 0; axis < c.dims; axis++) {
        job.view.position[axis] = (const char *)c.job.x[axis];
        job.shifts[axis] = c.job.dx[axis];
    }
    return pic_deposit_amounts(&into_field, &job, PIC_SCATTER_AUTO, err);
}
