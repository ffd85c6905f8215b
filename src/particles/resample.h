/* Merging and splitting, which keep the macroparticles in a cell near a target. */
#pragma once

#include "particles/cell_work.h"

typedef struct {
    int target;          /* macroparticles in an occupied cell; 0 leaves the species alone */
    int64_t every;       /* steps */
    double least_weight; /* that splitting makes */
} pic_resampling;

/** Works on the current boxes, and leaves its tallies in work->reported. Not collective. */
pic_status pic_resample(pic_pair_work *work, int species, const pic_resampling *options,
                        pic_error *err);
