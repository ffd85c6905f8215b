/* A loading's formulas on a rank's nodes, in host memory. */
#pragma once

#include "particles/load.h"

/** Each node holds these side by side. */
enum { PIC_PROFILE_DENSITY = 0, PIC_PROFILE_KT = 1, PIC_PROFILE_DRIFT = 2, PIC_PROFILE_WIDTH = 5 };

/** For free(). Densities are in m^-3, kT in J and drifts in m/s. NULL on failure. */
double *pic_load_profile(const pic_shape *shape, const pic_loading *loading, pic_error *err);

/** The k-th cell of a box, with x fastest. Returns where its lowest corner is stored. */
PIC_INLINE int64_t pic_nth_cell(const pic_box *box, int64_t origin, const int stride[3], int64_t k,
                                int cell[3])
{
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = box->lo[axis] + (int)(k % box->cells[axis]);
        k /= box->cells[axis];
        origin += (int64_t)cell[axis] * stride[axis];
    }
    return origin;
}

/** The mean over the corners of the cell whose lowest corner is stored at `index`. */
double pic_cell_density(const double *profile, const pic_shape *shape, int64_t index);
