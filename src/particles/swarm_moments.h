/* A species as one cloud: the moments that transport coefficients come from. */
#pragma once

#include "particles/motion.h"

/** A symmetric tensor's components, in the order xx, yy, zz, xy, yz, zx. */
enum { PIC_TENSOR = 6 };

PIC_INLINE int pic_tensor_row(int k)
{
    return k % 3;
}

PIC_INLINE int pic_tensor_column(int k)
{
    return k < 3 ? k : (k + 1) % 3;
}

/** Means over the real particles, halfway through their next move. With V the velocity and X the
 *  path, a cloud without births or losses has exactly d<X>/dt = <V>, and d spread/dt = 2 spreading.
 *  The paths' moments are 0 for a species without them. */
typedef struct {
    double number;
    double energy;                /* eV */
    double velocity[3];           /* m/s */
    double centre[3];             /* <X>, m */
    double spread[PIC_TENSOR];    /* the covariance of X, m^2 */
    double spreading[PIC_TENSOR]; /* the covariance of X and V, m^2/s */
} pic_cloud;

/** The same bits for any order, threads and ranks. `heaviest` bounds the weights, and no path is
 *  older than `age` seconds. Collective. */
pic_status pic_cloud_of(const pic_particles *particles, int species, const pic_motion *motion,
                        double heaviest, double age, pic_cloud *cloud, pic_error *err);
