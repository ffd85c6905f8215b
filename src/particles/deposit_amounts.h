/* Deposits an amount from each particle onto a multifab, in fixed point. The three methods give the
 * same bits. */
#pragma once

#include "particles/particle_view.h"
#include "pic/choices.h"

typedef struct {
    pic_particle_view view;
    const char *amounts; /* device; NULL for 1 each */
    int64_t amount_stride;
    double scale; /* counts for each unit of amount */

    /* With these it deposits a derivative. They are packed device arrays, or NULL. */
    const double *amount_derivatives, *shifts[3]; /* of the positions, in cells */
    double bias;                                  /* times an amount, is added to its derivative */
} pic_amount_job;

/** What a deposit keeps between calls. Starts zeroed. */
typedef struct {
    pic_multifab counts;
    uint64_t *staging;   /* pinned, where replicas sum through the host */
    pic_amount_job *job; /* device */
    bool has_team_add, has_fetch_add;
} pic_depositor;

/** Not collective. Destroy it even after a failure. */
pic_status pic_depositor_create(pic_depositor *s, const pic_layout *layout, pic_error *err);
void pic_depositor_destroy(pic_depositor *s);

/** Fails if the device lacks an atomic operation that the method needs. */
pic_status pic_check_scatter_method(const pic_device *device, pic_scatter_method method,
                                    pic_error *err);

/** The power of two with which `count` amounts of a size up to `largest` cannot overflow a node.
 *  The largest gets 50 bits among a few thousand, and 30 among four billion. */
double pic_amount_scale(double count, double largest);

/** Adds to the counts. It skips particles that are not on this rank's boxes. Not collective. */
pic_status pic_deposit_amounts(const pic_depositor *s, const pic_amount_job *job,
                               pic_scatter_method method, pic_error *err);

/** Brings all ranks' counts to the owned nodes. The caller zeroes them after use. Collective. */
void pic_collect_amounts(const pic_depositor *s);

/* The methods, for deposit_amounts.c. `job` is the host's copy of s->job. */
pic_status pic_deposit_by_tiles(const pic_depositor *s, const pic_amount_job *job, pic_error *err);
pic_status pic_deposit_by_nodes(const pic_depositor *s, const pic_amount_job *job, pic_error *err);

PIC_INLINE double pic_amount_of(const pic_amount_job *job, int64_t i)
{
    return job->amounts ? pic_strided(job->amounts, job->amount_stride, i) : 1;
}

/** Particle i's counts for the corners of its cell, in two's complement. */
PIC_INLINE void pic_shares_of(const pic_amount_job *job, int64_t i, const pic_location *location,
                              int dims, uint64_t share[8])
{
    const double amount = pic_amount_of(job, i);
    if (job->amount_derivatives) {
        double shift[3];
        for (int axis = 0; axis < dims; axis++)
            shift[axis] = job->shifts[axis][i] * (axis ? 1 : location->ring_stretch);
        pic_share_derivative(amount * job->scale,
                             (job->amount_derivatives[i] + job->bias * amount) * job->scale,
                             location->fraction, shift, dims, share);
        return;
    }
    pic_share(__builtin_fabs(amount) * job->scale, location->fraction, dims, share);
    for (int k = 0; k < 1 << dims; k++)
        share[k] = amount < 0 ? -share[k] : share[k];
}

PIC_INLINE void pic_deposit_amount(const pic_amount_job *job, int64_t i, uint64_t *counts, int dims,
                                   bool is_shared)
{
    const pic_location location = pic_location_of(&job->view, i, dims);
    uint64_t share[8];
    if (!location.is_here)
        return;
    pic_shares_of(job, i, &location, dims, share);
    pic_add_shares(counts + location.index, job->view.shape.stride, share, dims, is_shared);
}
