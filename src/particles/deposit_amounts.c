#include "particles/deposit_amounts.h"

#include <math.h>
#include <omp.h>

#include "core/atomic_trials.h"

pic_status pic_depositor_create(pic_depositor *s, const pic_layout *layout, pic_error *err)
{
    const pic_device *device = &layout->device;
    *s = (pic_depositor){
        .counts = pic_multifab_planar(layout, 1, err),
        .job = pic_device_alloc(device, 1, sizeof *s->job, err),
        .has_team_add =
            device->is_host || pic_atomic_works(device, PIC_UINT64, PIC_ATOMIC_TEAM_ADD, err),
        .has_fetch_add = pic_atomic_works(device, PIC_UINT32, PIC_ATOMIC_FETCH_ADD, err)};
    if (pic_is_replicated(layout) && !device->mpi_reaches)
        s->staging = pic_pinned_alloc(device, layout->shape.nodes, sizeof *s->staging, err);
    return pic_require_atomic(device, PIC_UINT64, PIC_ATOMIC_ADD, "every deposit", err);
}

void pic_depositor_destroy(pic_depositor *s)
{
    if (s->counts.layout) {
        pic_device_free(&s->counts.layout->device, s->job);
        pic_pinned_free(&s->counts.layout->device, s->staging);
    }
    pic_multifab_free(&s->counts);
    *s = (pic_depositor){0};
}

pic_status pic_check_scatter_method(const pic_device *device, pic_scatter_method method,
                                    pic_error *err)
{
    if (method == PIC_SCATTER_TILES && !device->is_host)
        pic_require_atomic(device, PIC_UINT64, PIC_ATOMIC_TEAM_ADD, "the method of tiles", err);
    if (method == PIC_SCATTER_INVERTED)
        pic_require_atomic(device, PIC_UINT32, PIC_ATOMIC_FETCH_ADD, "the inverted method", err);
    return err->status;
}

double pic_amount_scale(double count, double largest)
{
    const int bits = (int)pic_min(50, 61 - ilogb(fmax(count, 1)));
    return largest > 0 ? ldexp(1, (int)pic_min(bits - 1 - ilogb(largest), 1000)) : 1;
}

static void deposit_directly(const pic_depositor *s, int64_t count)
{
    const pic_layout *layout = s->counts.layout;
    const pic_amount_job *job = s->job;
    const int dims = layout->shape.boxes.grid.dims;
    uint64_t *counts = s->counts.counts;
    PIC_KERNEL(&layout->device, count, job, counts)
    for (int64_t i = 0; i < count; i++) {
#define DEPOSIT(DIMS) pic_deposit_amount(job, i, counts, DIMS, true)
        PIC_FOR_DIMS(dims, DEPOSIT);
    }
}

/* docs/performance.md has the measurements. Where a host's threads are too many for a copy of the
 * nodes each, they seldom meet on one. */
static pic_scatter_method choose(const pic_depositor *s, int64_t count)
{
    const pic_layout *layout = s->counts.layout;
    const bool is_sparse =
        layout->device.is_host &&
        (omp_get_max_threads() - 1) * layout->shape.nodes > count << layout->shape.boxes.grid.dims;
    return is_sparse || !s->has_team_add ? PIC_SCATTER_DIRECT : PIC_SCATTER_TILES;
}

pic_status pic_deposit_amounts(const pic_depositor *s, const pic_amount_job *job,
                               pic_scatter_method method, pic_error *err)
{
    const pic_device *device = &s->counts.layout->device;
    method = method == PIC_SCATTER_AUTO ? choose(s, job->view.count) : method;
    if (method == PIC_SCATTER_TILES ? !s->has_team_add : !s->has_fetch_add)
        pic_check_scatter_method(device, method, err);
    if (err->status || job->view.count == 0)
        return err->status;
    pic_upload(device, s->job, job, sizeof *job);
    if (method == PIC_SCATTER_TILES)
        return pic_deposit_by_tiles(s, job, err);
    if (method == PIC_SCATTER_INVERTED)
        return pic_deposit_by_nodes(s, job, err);
    deposit_directly(s, job->view.count);
    return PIC_OK;
}

void pic_collect_amounts(const pic_depositor *s)
{
    const pic_layout *layout = s->counts.layout;
    if (pic_is_replicated(layout))
        pic_combine_words(layout, s->counts.counts, s->staging, layout->shape.nodes, MPI_UINT64_T);
    pic_multifab_sum_ghosts(&s->counts);
}
