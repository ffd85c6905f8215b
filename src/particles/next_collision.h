/* When a particle is next a candidate for a collision, by the null-collision method.
 *
 * No particle draws a random number in an ordinary step. Each stores the push on which it is next
 * a candidate, drawn for a probability that bounds its chance of colliding at any speed up to
 * `fast_speed`. A faster particle is a candidate on every push. Waiting times have no memory, so
 * both give exactly the true rate, and the choice of bound affects only the cost.
 *
 * Where a gas varies, each cell has its own bound. A wait is then drawn for the least probability,
 * and counts ticks: a push uses up as many as its cell's level gives. No wait depends on the
 * levels, so they can change at any time. */
#pragma once

#include "core/random.h"

typedef struct {
    double probability;  /* of being a candidate in a push; 0 for a species that never collides */
    double per_log_miss; /* 1/ln(1 - probability) */
    double fast_speed;   /* m/s, for each component */
    int pushed_axes;     /* velocity components past these change only in collisions */

    /* In device memory, and NULL unless a gas varies. `probability` is then that of one tick. */
    const uint8_t *levels;           /* stored with each cell's lowest corner */
    const double *level_probability; /* of being a candidate in a push */
} pic_null_rate;

/** Keeps the longest wait, 23/probability, within the 32 bits of next_collision. */
#define PIC_LEAST_PROBABILITY 1e-6

/** Eight to a factor of two. The last has more ticks than the longest wait. */
enum { PIC_LEVELS = 25 * 8 + 1 };

PIC_INLINE uint32_t pic_ticks_of(uint32_t level)
{
    return (8 + level % 8) << level / 8 >> 3;
}

/** A particle's next collision after a push from a cell of this level: `push` if its wait is over.
 */
PIC_INLINE uint32_t pic_use_ticks(uint32_t next_collision, uint32_t push, uint32_t level)
{
    const uint32_t ticks = pic_ticks_of(level);
    return next_collision - push < ticks ? push : next_collision - (ticks - 1);
}

/** For a particle that is not fast, in the cell that is stored at `index`. */
PIC_INLINE double pic_candidate_probability(const pic_null_rate *null_rate, int64_t index)
{
    return null_rate->levels ? null_rate->level_probability[null_rate->levels[index]]
                             : null_rate->probability;
}

PIC_INLINE bool pic_is_fast(const double v[3], double fast_speed, int from_axis, int to_axis)
{
    bool fast = false;
    for (int axis = from_axis; axis < to_axis; axis++)
        fast |= __builtin_fabs(v[axis]) > fast_speed;
    return fast;
}

/** The push, from `next_push` on, on which a particle is next a candidate. The kernel tests only
 *  the components that it changes, so a particle that is fast in another is a candidate at once. */
PIC_INLINE uint32_t pic_next_collision(const pic_null_rate *null_rate, const double v[3],
                                       int64_t next_push, double log_uniform)
{
    if (pic_is_fast(v, null_rate->fast_speed, null_rate->pushed_axes, 3))
        return (uint32_t)next_push;
    return (uint32_t)(next_push + (int64_t)(log_uniform * null_rate->per_log_miss));
}

/** The same for a particle that has just come into being, ahead of `step`. */
PIC_INLINE uint32_t pic_first_collision(const pic_null_rate *null_rate, const double v[3],
                                        uint64_t id, uint64_t seed, int64_t step, int push_every)
{
    if (null_rate->probability == 0)
        return 0;
    const pic_words words = pic_random(seed, id, step, PIC_RANDOM_FIRST_COLLISION, 0);
    return pic_next_collision(null_rate, v, step / push_every, pic_log(pic_uniform(words.v[0])));
}
