/* tan and atan by short series, for kernels: they need no device library, and give the same bits
 * everywhere. */
#pragma once

#include "core/device.h"

/** For x from 0 to 1e100, to 1e-11. Three halvings of the angle bring it within the series. */
PIC_INLINE double pic_atan(double x)
{
    for (int k = 0; k < 3; k++)
        x /= 1 + __builtin_sqrt(1 + x * x);
    double series = 0;
    for (int k = 15; k > 0; k -= 2)
        series = 1.0 / k - x * x * series;
    return 8 * x * series;
}

/** For angles from 0 to just short of pi/2, by Lambert's continued fraction. */
PIC_INLINE double pic_tan(double angle)
{
    double above = 1, below = 0;
    for (int k = 19; k > 0; k -= 2) {
        const double next = k * above - angle * angle * below;
        below = above;
        above = next;
    }
    return angle * below / above;
}
