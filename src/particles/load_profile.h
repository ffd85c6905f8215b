/* A loading's formulas on a rank's nodes, in host memory. */
#pragma once

#include "particles/load.h"
#include "particles/profile.h"

/** Each node holds these side by side. */
enum { PIC_PROFILE_DENSITY = 0, PIC_PROFILE_KT = 1, PIC_PROFILE_DRIFT = 2, PIC_PROFILE_WIDTH = 5 };

/** For free(). Densities are in m^-3, kT in J and drifts in m/s. NULL on failure. */
double *pic_load_profile(const pic_shape *shape, const pic_loading *loading, pic_error *err);

/** Of the cell whose lowest corner is stored at `index`. */
PIC_INLINE pic_cell_profile pic_density_in(const double *profile, const pic_shape *shape,
                                           int64_t index, int cell)
{
    return (pic_cell_profile){&profile[index * PIC_PROFILE_WIDTH + PIC_PROFILE_DENSITY],
                              PIC_PROFILE_WIDTH, shape, cell};
}
