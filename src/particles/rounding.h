/* How a push rounds in single precision.
 *
 * An event needs both ends of its move, and the start could not be found again from a rounded end.
 * So the push leaves such a particle where it was, with its new velocity, and the event makes the
 * move once more. */
#pragma once

#include "core/exact_sum.h"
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

/** Rounding to the nearest would lose a small, steady change on every push. An offset is therefore
 *  added first, which covers the last place evenly from push to push: the multiples of the golden
 *  ratio. A slow particle then has its true mean speed, and a weak force its true mean effect. */
typedef struct {
    double position;   /* in quanta, under a half either way */
    uint64_t velocity; /* in the bits of a double that a float lacks */
} pic_dither;

enum { PIC_BITS_BEYOND_FLOAT = 29 };

PIC_INLINE pic_dither pic_dither_of(uint32_t push_number)
{
    const uint32_t phase = push_number * 0x9e3779b9;
    return (pic_dither){((phase >> 16) + 0.5) * 0x1p-16 - 0.5,
                        phase >> (32 - PIC_BITS_BEYOND_FLOAT)};
}

PIC_INLINE void pic_round_position(const pic_container *container, double x[3], pic_dither dither,
                                   int dims)
{
    for (int axis = 0; axis < dims; axis++)
        x[axis] = (__builtin_floor(x[axis] * container->per_quantum + dither.position) + 0.5) *
                  container->quantum;
}

/** It leaves a float as it is. */
PIC_INLINE void pic_round_velocity(double v[3], pic_dither dither, int axes)
{
    for (int axis = 0; axis < axes; axis++)
        v[axis] = pic_from_bits((pic_bits(v[axis]) + dither.velocity) >>
                                PIC_BITS_BEYOND_FLOAT << PIC_BITS_BEYOND_FLOAT);
}
