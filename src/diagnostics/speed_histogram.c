#include "diagnostics/speed_histogram.h"

#include <math.h>

#include "core/lorentz.h"

static const double SAMPLE_SIZE = 50000;

static void add_container(const pic_particles *particles, int container, uint64_t share,
                          double per_weight, pic_speed_histogram *histogram)
{
    const pic_container *g = &particles->device_containers[container];
    const int64_t count = (int64_t)particles->containers[container].count;
    PIC_KERNEL(&particles->layout->device, count, g, histogram)
    for (int64_t i = 0; i < count; i++) {
        /* Fibonacci hashing spreads consecutive ids evenly. */
        if (g->id[i] * UINT64_C(0x9E3779B97F4A7C15) >> 32 >= share || pic_is_invalid(g->weight[i]))
            continue;
        const double v[3] = {g->v[0][i], g->v[1][i], g->v[2][i]};
        const int bin = pic_bin_of(pic_square(v));
        pic_atomic_add(&histogram->count[bin], 1);
        pic_atomic_add(&histogram->weight[bin], (uint64_t)(g->weight[i] * per_weight));
    }
}

pic_status pic_sample_speeds(const pic_particles *particles, int species, int64_t macroparticles,
                             double heaviest, pic_speed_histogram *histogram, pic_error *err)
{
    const pic_layout *layout = particles->layout;
    const int patches = layout->shape.patches;
    const uint64_t share = (uint64_t)(0x1p32 * SAMPLE_SIZE / fmax((double)macroparticles, 1));
    pic_speed_histogram *on_device = pic_device_zeros(&layout->device, 1, sizeof *on_device, err);
    if (on_device) {
        for (int container = species * patches; container < (species + 1) * patches; container++)
            if (particles->containers[container].count)
                add_container(particles, container, share, 0x1p40 / heaviest, on_device);
        pic_download(&layout->device, histogram, on_device, sizeof *histogram);
    }
    pic_device_free(&layout->device, on_device);
    PIC_TRY(pic_agree(layout->comm, err));
    MPI_Allreduce(MPI_IN_PLACE, histogram, 2 * PIC_BINS, MPI_UINT64_T, MPI_SUM, layout->comm);
    return PIC_OK;
}
