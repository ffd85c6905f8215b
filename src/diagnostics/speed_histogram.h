/* A species' distribution of speed, from a sample of its particles. */
#pragma once

#include "collisions/channel_table.h"
#include "particles/particles.h"

/** For each pic_bin_of(v^2), with the stored velocities. */
typedef struct {
    uint64_t count[PIC_BINS];  /* macroparticles */
    uint64_t weight[PIC_BINS]; /* in units of 2^-40 of the heaviest */
} pic_speed_histogram;

/** The sample is chosen by id, so it is the same on any ranks. `macroparticles` and `heaviest` are
 *  the species' census. Collective. */
pic_status pic_sample_speeds(const pic_particles *particles, int species, int64_t macroparticles,
                             double heaviest, pic_speed_histogram *histogram, pic_error *err);
