/* Special relativity in proper velocities u = gamma v. `per_c2` is 1/c^2; with 0 in its place each
 * formula is the Newtonian one. None subtracts rest energies, so slow particles lose no digits. */
#pragma once

#include "core/device.h"

PIC_INLINE double pic_dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

PIC_INLINE double pic_square(const double v[3])
{
    return pic_dot(v, v);
}

PIC_INLINE void pic_cross(const double a[3], const double b[3], double product[3])
{
    for (int k = 0; k < 3; k++)
        product[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
}

PIC_INLINE double pic_gamma(double u2, double per_c2)
{
    return __builtin_sqrt(1 + u2 * per_c2);
}

/** (gamma - 1) c^2, in J/kg. */
PIC_INLINE double pic_kinetic_per_mass(double u2, double per_c2)
{
    return u2 / (1 + pic_gamma(u2, per_c2));
}

/** The inverse: u^2. */
PIC_INLINE double pic_u2_of_kinetic(double per_mass, double per_c2)
{
    return per_mass * (2 + per_mass * per_c2);
}

/** A proper velocity as seen from a frame that has the proper velocity `sign` times `frame`. A sign
 *  of -1 thus leads back out of that frame. `seen` may be `u`. */
PIC_INLINE void pic_boost(const double u[3], const double frame[3], double sign, double per_c2,
                          double seen[3])
{
    const double along = pic_dot(u, frame) * per_c2 / (1 + pic_gamma(pic_square(frame), per_c2)) -
                         sign * pic_gamma(pic_square(u), per_c2);
    for (int axis = 0; axis < 3; axis++)
        seen[axis] = u[axis] + along * frame[axis];
}
