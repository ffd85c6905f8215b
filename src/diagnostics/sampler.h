/* A sample of the particles: their moments on the nodes, and their energies in regions.
 *
 * Both are summed in fixed point, as deposits are, so they do not depend on any order. */
#pragma once

#include "diagnostics/probes.h"
#include "step/simulation.h"

/** Sums over real particles, with velocities centred on the step. */
enum {
    PIC_MOMENT_NUMBER = 0,
    PIC_MOMENT_V = 1,  /* three components */
    PIC_MOMENT_UV = 4, /* gamma v^2 */
    PIC_MOMENT_VE = 5, /* v . E, with the external field */
    PIC_MOMENT_GAMMA = 6,
    PIC_MOMENTS = 7,
};

typedef struct pic_moment_batch pic_moment_batch;

/** On a small grid, a batch of up to this many species shares each launch. */
enum { PIC_MOST_MOMENT_DEPOSITS = 4 };

typedef struct {
    const pic_diagnostic_options *options;
    int batch_size;
    pic_multifab counts[PIC_MOST_MOMENT_DEPOSITS]; /* for moments; zero between samples */
    uint64_t *staging;       /* pinned, where replicas sum those through the host */
    const uint32_t *regions; /* device; from pic_mark_regions */
    uint64_t *histograms;    /* device; zero between samples */
    pic_moment_batch *batch; /* pinned */
    pic_probe_buffers probes;
} pic_sampler;

/** Not collective. Destroy it even after a failure. */
pic_status pic_sampler_create(pic_sampler *sampler, const pic_diagnostic_options *options,
                              const pic_layout *layout, pic_error *err);
void pic_sampler_destroy(pic_sampler *sampler, const pic_device *device);

/** Where a sample adds what it finds. Any may be NULL. */
typedef struct {
    double *moments[2]; /* device: planar multifabs, with PIC_MOMENTS components for each species */
    double *histograms; /* host: real particles */
    double *power;      /* host: W, for each species */
} pic_sample_sums;

/** Samples every species. Collective. */
pic_status pic_sample_particles(const pic_sampler *sampler, const pic_simulation *sim,
                                pic_sample_sums sums, pic_error *err);
