/* A loading's formulas on a rank's nodes, in host memory. */
#pragma once

#include "particles/load.h"

/** Each node holds these side by side. The amount is the density times the circumference. */
enum {
    PIC_PROFILE_AMOUNT = 0,
    PIC_PROFILE_KT = 1,
    PIC_PROFILE_DRIFT = 2,
    PIC_PROFILE_DENSITY = 5,
    PIC_PROFILE_WIDTH = 6
};

/** For free(). Densities are in m^-3, kT in J and drifts in m/s. NULL on failure. */
double *pic_load_profile(const pic_shape *shape, const pic_loading *loading, pic_error *err);

/** The mean amount over the corners of the cell whose lowest corner is stored at `index`. */
double pic_cell_density(const double *profile, const pic_shape *shape, int64_t index);
