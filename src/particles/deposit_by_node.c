/* The inverted loop. Particles are first listed by cell, with one atomic ticket each. Then each
 * node has one thread, which sums its shares from the cells around it with no atomics. */
#include "core/prefix_sum.h"
#include "particles/deposit_amounts.h"

enum { BATCH = 1 << 26 }; /* particles listed at once */

/* Cell c's particles, counted from `first`, are order[end[c - 1]] to order[end[c] - 1]. */
PIC_INLINE uint64_t sum_around(const pic_amount_job *job, int64_t first, const uint32_t *end,
                               const uint32_t *order, int64_t index, int dims)
{
    uint64_t sum = 0;
    for (int k = 0; k < 1 << dims; k++) {
        const int64_t cell = index - pic_corner_offset(k, job->view.shape.stride);
        for (uint32_t n = cell > 0 ? end[cell - 1] : 0; cell >= 0 && n < end[cell]; n++) {
            const pic_location location = pic_location_of(&job->view, first + order[n], dims);
            uint64_t share[8];
            pic_shares_of(job, first + order[n], &location, dims, share);
            sum += share[k];
        }
    }
    return sum;
}

/* Counts a particle in its cell; or, with `order`, lists it there. */
PIC_INLINE void enter(const pic_amount_job *job, int64_t first, uint32_t n, uint32_t *end,
                      uint32_t *order, int dims)
{
    const pic_location location = pic_location_of(&job->view, first + n, dims);
    uint32_t place;
    if (!location.is_here)
        return;
#pragma omp atomic capture
    place = end[location.index]++;
    if (order)
        order[place] = n;
}

static void enter_all(const pic_depositor *s, int64_t first, int64_t count, uint32_t *end,
                      uint32_t *order)
{
    const pic_amount_job *job = s->job;
    const int dims = s->counts.layout->shape.boxes.grid.dims;
    PIC_KERNEL(&s->counts.layout->device, count, job, end, order)
    for (int64_t n = 0; n < count; n++) {
#define ENTER(DIMS) enter(job, first, (uint32_t)n, end, order, DIMS)
        PIC_FOR_DIMS(dims, ENTER);
    }
}

pic_status pic_deposit_by_nodes(const pic_depositor *s, const pic_amount_job *job, pic_error *err)
{
    const pic_device *device = &s->counts.layout->device;
    const pic_amount_job *on_device = s->job;
    const int64_t nodes = job->view.shape.nodes, total = job->view.count;
    const int dims = job->view.shape.boxes.grid.dims;
    if (nodes > INT32_MAX - PIC_PREFIX_SUM_SCRATCH)
        return pic_fail(err, PIC_ERR_INPUT, "the inverted method takes 2^31 nodes on a rank");
    uint64_t *counts = s->counts.counts;
    uint32_t *end = pic_device_alloc(device, nodes + PIC_PREFIX_SUM_SCRATCH, sizeof *end, err);
    uint32_t *order = pic_device_alloc(device, pic_min(total, BATCH), sizeof *order, err);
    for (int64_t first = 0; end && order && first < total; first += BATCH) {
        const int64_t count = pic_min(total - first, BATCH);
        pic_device_clear(device, end, nodes * sizeof *end);
        enter_all(s, first, count, end, NULL);
        pic_prefix_sum(device, end, (int)nodes, end + nodes);
        enter_all(s, first, count, end, order);
        PIC_KERNEL(device, count + nodes, on_device, end, order, counts)
        for (int64_t index = 0; index < nodes; index++) {
#define SUM(DIMS) counts[index] += sum_around(on_device, first, end, order, index, DIMS)
            PIC_FOR_DIMS(dims, SUM);
        }
    }
    pic_device_free(device, end);
    pic_device_free(device, order);
    return err->status;
}
