/* What a kernel needs to collide one species with the gases. */
#pragma once

#include "collisions/target.h"
#include "particles/next_collision.h"

typedef struct pic_collider {
    pic_null_rate null_rate; /* that covers all usual energies */
    double substep_above;    /* the largest probability of one trial */
    const double *bound; /* for each bin of v^2, on the expected collisions in a push, anywhere */
    int target_count;
    const pic_target *targets;
    bool has_profiles; /* some gas varies */
} pic_collider;

/** Builds a species' collider in host memory. `dt` is the time of one of its pushes. Free it even
 *  after a failure. */
pic_status pic_collider_build(pic_collider *collider, const pic_chemistry *chemistry,
                              const pic_species *all_species, int species, double dt,
                              pic_error *err);
void pic_collider_free(pic_collider *collider);

/** The largest bound on nu dt, for speeds from `slowest` to `fastest`. */
double pic_collider_peak(const pic_collider *collider, double slowest, double fastest);

/** The limit on each component that keeps v^2 below this bin. */
double pic_fast_speed_below(int bin);

/** The null-collision rate with this probability, and the highest `fast_speed` that it covers. */
pic_null_rate pic_collider_null_rate(const pic_collider *collider, double probability);

/** A copy whose pointers are device pointers. `profiles` has pic_gas_profile for each gas. Release
 *  it even after a failure. */
pic_collider pic_collider_upload(const pic_collider *collider, const double *const *profiles,
                                 const pic_device *device, pic_error *err);
void pic_collider_release(pic_collider *uploaded, const pic_device *device);
