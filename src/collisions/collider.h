/* What a kernel needs to collide one species with the gases, and when to try.
 *
 * No particle draws a random number in an ordinary step. Each stores the turn on which it is next
 * a candidate, drawn for a probability that bounds its chance of colliding at any speed up to
 * `fast_speed`. A faster particle is a candidate on every turn. Waiting times have no memory, so
 * both give exactly the true rate, and the choice of bound affects only the cost. */
#pragma once

#include "collisions/cross_section.h"
#include "core/random.h"

/** Logarithmic bins, taken from a double's exponent and leading bits. */
enum {
    PIC_BIN_BITS = 5, /* 32 bins to a factor of two */
    PIC_LOWEST_OCTAVE = -40,
    PIC_BINS = 120 << PIC_BIN_BITS, /* up to 2^80 */
};

PIC_INLINE int pic_bin_of(double value)
{
    const int64_t bin = (int64_t)(pic_bits(value) >> (52 - PIC_BIN_BITS)) -
                        ((1023 + PIC_LOWEST_OCTAVE) << PIC_BIN_BITS);
    return (int)pic_min(pic_max(bin, 0), PIC_BINS - 1);
}

enum { PIC_NO_PRODUCT = -1 };

typedef struct {
    pic_process_type type;
    int process;         /* its number among all processes */
    double threshold;    /* eV */
    int ejected, formed; /* species: the freed electron, and the ion that the molecule becomes */
    double ejected_speed_ratio; /* over the projectile's, at equal energies */
    double recoil; /* m/M if the ion takes up the projectile's momentum; 0 for an electron's */
} pic_channel;

/** One species in one gas. All its cross sections share one list of energies. */
typedef struct {
    double exposure;      /* n dt in s/m^3, so that a probability is exposure sigma g */
    double thermal_speed; /* sqrt(kT/M) */
    double gas_share;     /* M/(m + M) */
    double energy_per_g2; /* eV: half the reduced mass, over q_e */
    double least_g2;      /* the rate is held below this relative speed, where sigma may diverge */
    int points, channel_count;
    const double *energy;     /* eV; from 0 to beyond any particle; given twice at a jump */
    const double *cumulative; /* m^2; for each energy, running sums over the channels */
    const int32_t *guide;     /* for each bin of energy, the last point at or below its start */
    const pic_channel *channels;
} pic_target;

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
} pic_collider;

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
