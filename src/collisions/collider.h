/* What a kernel needs to collide one species with the gases, and when to try.
 *
 * No particle draws a random number in an ordinary step. Each stores the turn on which it is next
 * a candidate, drawn for a probability that bounds its chance of colliding at any speed up to
 * `fast_speed`. A faster particle is a candidate on every turn. Waiting times have no memory, so
 * both give exactly the true rate, and the choice of bound affects only the cost. */
#pragma once

#include "collisions/target.h"
#include "core/random.h"

typedef struct {
    double probability;  /* of being a candidate on a turn; 0 for a species that never collides */
    double per_log_miss; /* 1/ln(1 - probability) */
    double fast_speed;   /* m/s, for each component */
    int pushed_axes;     /* velocity components past these change only in collisions */
} pic_clock;

typedef struct {
    pic_clock clock;
    double substep_above; /* the largest probability of one trial */
    const double *bound;  /* for each bin of v^2, on the expected collisions in a turn */
    int target_count;
    const pic_target *targets;
    bool has_profiles; /* some gas varies */
} pic_collider;

/** Builds a species' collider in host memory. `dt` is the time of one of its turns. Free it even
 *  after a failure. */
pic_status pic_collider_build(pic_collider *collider, const pic_chemistry *chemistry,
                              const pic_species *all_species, int species, double dt,
                              pic_error *err);
void pic_collider_free(pic_collider *collider);

/** The largest bound on nu dt, for speeds from `slowest` to `fastest`. */
double pic_collider_peak(const pic_collider *collider, double slowest, double fastest);

/** The clock with this probability, and the highest `fast_speed` that it covers. */
pic_clock pic_collider_clock(const pic_collider *collider, double probability);

/** A copy whose pointers are device pointers. `profiles` has pic_gas_profile for each gas. Release
 *  it even after a failure. */
pic_collider pic_collider_upload(const pic_collider *collider, const double *const *profiles,
                                 const pic_device *device, pic_error *err);
void pic_collider_release(pic_collider *uploaded, const pic_device *device);

PIC_INLINE bool pic_is_fast(const double v[3], double fast_speed, int from_axis, int to_axis)
{
    bool fast = false;
    for (int axis = from_axis; axis < to_axis; axis++)
        fast |= __builtin_fabs(v[axis]) > fast_speed;
    return fast;
}

/** The turn, from `next_turn` on, on which a particle is next a candidate. The push does not look
 *  at components that it cannot change, so a particle that is fast in one of those is due at once.
 */
PIC_INLINE uint32_t pic_next_due(const pic_clock *clock, const double v[3], int64_t next_turn,
                                 double log_uniform)
{
    if (pic_is_fast(v, clock->fast_speed, clock->pushed_axes, 3))
        return (uint32_t)next_turn;
    return (uint32_t)(next_turn + (int64_t)(log_uniform * clock->per_log_miss));
}

/** The same for a particle that has just come into being, ahead of `step`. */
PIC_INLINE uint32_t pic_first_due(const pic_clock *clock, const double v[3], uint64_t id,
                                  uint64_t seed, int64_t step, int push_every)
{
    if (clock->probability == 0)
        return 0;
    const pic_words words = pic_random(seed, id, step, PIC_RANDOM_FIRST_COLLISION, 0);
    return pic_next_due(clock, v, step / push_every, pic_log(pic_uniform(words.v[0])));
}
