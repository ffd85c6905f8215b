/* The merged cross sections of one species in one gas, in host memory. */
#pragma once

#include "collisions/gases.h"

/** Leaves channel_count 0 if the pair has no process. Free it even after a failure. */
pic_status pic_target_build(pic_target *target, const pic_chemistry *chemistry,
                            const pic_species *all_species, int species, int gas, double dt,
                            pic_error *err);
void pic_target_free(const pic_target *target);

/** The largest value of exposure sigma g, for relative speeds from `slowest` to `fastest`. */
double pic_target_peak(const pic_target *target, double slowest, double fastest);

/** Where a bin of pic_bin_of starts. */
double pic_bin_start(int bin);
