/* How a push rounds in single precision.
 *
 * An event needs both ends of its move, and the start could not be found again from a rounded end.
 * So the push leaves such a particle where it was, with its new velocity, and the event makes the
 * move once more. */
#pragma once

#include "particles/particles.h"

/** The sign of the first fixed-point coordinate says so. It lasts only within a step. */
PIC_INLINE bool pic_is_unmoved(const pic_container *container, int64_t i)
{
    return pic_is_single(container) && container->fixed_x[0][i] < 0;
}

/** What a push stores along an axis. */
PIC_INLINE int32_t pic_fixed_after_push(const pic_container *container, int axis, double from,
                                        double to, bool stays, bool is_live)
{
    return pic_to_fixed(stays ? from : to, container->per_quantum) |
           (axis == 0 && (stays & is_live) ? INT32_MIN : 0);
}

/** An offset of under half a quantum either way, which covers that range evenly from push to push
 *  (multiples of the golden ratio). Added before rounding, it gives even a particle that moves far
 *  less than a quantum its true mean speed. */
PIC_INLINE double pic_dither(uint32_t push_number)
{
    return ((push_number * 0x9e3779b9 >> 16) + 0.5) * 0x1p-16 - 0.5;
}

PIC_INLINE void pic_round_position(const pic_container *container, double x[3], double dither,
                                   int dims)
{
    for (int axis = 0; axis < dims; axis++)
        x[axis] =
            (__builtin_floor(x[axis] * container->per_quantum + dither) + 0.5) * container->quantum;
}

PIC_INLINE void pic_round_velocity(double v[3], int axes)
{
    for (int axis = 0; axis < axes; axis++)
        v[axis] = (float)v[axis];
}
