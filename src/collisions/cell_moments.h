/* The moments of a species in a cell, and the correction that restores its momentum and energy. */
#pragma once

#include "collisions/pairing.h"

typedef struct {
    double weight, heaviest;
    double pair_weight; /* the sum of w_i w_j over i < j */
    double mean[3];     /* of u, in m/s */
    double variance;    /* of u, summed over its components */
} pic_cell_moments;

PIC_INLINE pic_cell_moments pic_cell_moments_as(const pic_cell_particles *members, bool is_single)
{
    pic_cell_moments moments = {0};
    double first[3], sum[3] = {0}, squares = 0; /* about the first, which keeps a beam's spread */
    const pic_container container = *members->side->container; /* so it is read only once */
    pic_get_velocity(members->side, members->index[0], first);
    for (int64_t k = 0; k < members->count; k++) {
        const double w = container.weight[members->index[k]];
        double u[3];
        for (int a = 0; a < 3; a++) {
            u[a] = pic_velocity_as(&container, a, members->index[k], is_single) - first[a];
            sum[a] += w * u[a];
        }
        squares += w * pic_square(u);
        moments.pair_weight += w * moments.weight;
        moments.weight += w;
        moments.heaviest = w > moments.heaviest ? w : moments.heaviest;
    }
    const double per_weight = 1 / moments.weight;
    for (int a = 0; a < 3; a++)
        moments.mean[a] = first[a] + sum[a] * per_weight;
    moments.variance = (squares - pic_square(sum) * per_weight) * per_weight;
    return moments;
}

/** One thread goes through the whole cell, so its loop tests nothing. */
PIC_INLINE pic_cell_moments pic_cell_moments_of(const pic_cell_particles *members)
{
    return pic_is_single(members->side->container) ? pic_cell_moments_as(members, true)
                                                   : pic_cell_moments_as(members, false);
}

/** Adds `kick` to the velocity u of particle i. The push kernel tests only some components
 *  against fast_speed, so a particle that is fast in another one has its next collision with the
 *  gas set to "at once". Entering or leaving that state therefore resets it. */
PIC_INLINE void pic_kick(const pic_pairing *pairing, const pic_side *side, int64_t i,
                         const double u[3], const double kick[3])
{
    const pic_null_rate *null_rate = &side->rules->null_rate;
    double kicked[3];
    for (int a = 0; a < 3; a++)
        kicked[a] = u[a] + kick[a];
    const pic_container container = *side->container; /* a copy, which no store can change */
    for (int a = 0; a < 3; a++)
        pic_set_velocity(&container, a, i, kicked[a]);
    if (pic_is_fast(u, null_rate->fast_speed, null_rate->pushed_axes, 3) !=
        pic_is_fast(kicked, null_rate->fast_speed, null_rate->pushed_axes, 3))
        side->container->next_collision[i] =
            pic_first_collision(null_rate, kicked, side->container->id[i], pairing->random_key.seed,
                                pairing->random_key.step + 1, side->rules->push_every);
}

/** What collisions between unequal weights have added to a cell. */
typedef struct {
    double momentum[3], energy; /* kg m/s, J */
} pic_excess;

/** A change of each velocity u by share (shift + spread (u - centre)). */
typedef struct {
    double shift[3], spread, centre[3];
} pic_correction;

/** Particle k's velocity, its correction, and the correction's derivative by the spread. */
PIC_INLINE void pic_correction_of(const pic_cell_particles *members, int64_t k,
                                  const pic_correction *correction, double u[3], double kick[3],
                                  double derivative[3])
{
    const double share = pic_from_bits(members->scratch[k]);
    pic_get_velocity(members->side, members->index[k], u);
    for (int a = 0; a < 3; a++) {
        derivative[a] = share * (u[a] - correction->centre[a]);
        kick[a] = share * correction->shift[a] + correction->spread * derivative[a];
    }
}

/** Sets the spread at which the correction takes away `energy`, in J/kg, and says whether there is
 *  one. A Newtonian energy is quadratic in the spread; a relativistic one takes a few steps. */
PIC_INLINE bool pic_fit_spread(const pic_cell_particles *members, double energy, double per_c2,
                               pic_correction *correction)
{
    for (int iteration = 0; iteration < 8; iteration++) {
        double miss = energy, rise = 0, bend = 0;
        for (int64_t k = 0; k < members->count; k++) {
            double u[3], kick[3], derivative[3], kicked[3];
            pic_correction_of(members, k, correction, u, kick, derivative);
            for (int a = 0; a < 3; a++)
                kicked[a] = u[a] + kick[a];
            const double w = members->side->container->weight[members->index[k]];
            const double before = per_c2 > 0 ? pic_gamma(pic_square(u), per_c2) : 1;
            const double after = per_c2 > 0 ? pic_gamma(pic_square(kicked), per_c2) : 1;
            const double along = pic_dot(kicked, derivative) / after;
            miss += w * (pic_dot(kick, u) + pic_dot(kick, kicked)) / (before + after);
            rise += w * along;
            bend += w * (pic_square(derivative) - per_c2 * along * along) / after;
        }
        const double discriminant = rise * rise - 2 * bend * miss;
        if (!(discriminant > 0 && rise > 0))
            return false;
        const double step = -2 * miss / (rise + __builtin_sqrt(discriminant));
        correction->spread += step;
        if (__builtin_fabs(correction->spread) > 16)
            return false;                               /* it would magnify round-off */
        if (per_c2 == 0 || __builtin_fabs(step) < 1e-5) /* what is left goes as its cube */
            return true;
    }
    return false;
}

/** Finds the correction that takes an excess out of a cell's particles to round-off, by a shift of
 *  their velocities and a change of their spread, and leaves the shares in their scratch. There is
 *  none if they are too cold. A particle's share falls as its energy squared: equal shares would
 *  move the bulk's noise to the tail, which hardly collides, and widen it. */
PIC_INLINE bool pic_find_correction(const pic_pairing *pairing, const pic_cell_particles *members,
                                    const pic_excess *excess, pic_correction *found)
{
    const pic_side *side = members->side;
    const pic_cell_moments moments = pic_cell_moments_of(members);
    if (!(moments.variance > 0))
        return false;
    double shares = 0, moment[3] = {0};
    for (int64_t k = 0; k < members->count; k++) {
        double u[3];
        pic_get_velocity(side, members->index[k], u);
        for (int a = 0; a < 3; a++)
            u[a] -= moments.mean[a];
        const double root = moments.variance / (moments.variance + pic_square(u));
        const double weighted = side->container->weight[members->index[k]] * root * root;
        members->scratch[k] = pic_bits(root * root);
        shares += weighted;
        for (int a = 0; a < 3; a++)
            moment[a] += weighted * u[a];
    }
    pic_correction correction = {0};
    for (int a = 0; a < 3; a++) {
        correction.shift[a] = -excess->momentum[a] / (side->mass * shares);
        correction.centre[a] =
            moments.mean[a] + moment[a] / shares; /* so spreading adds no momentum */
    }
    if (!pic_fit_spread(members, excess->energy / side->mass, pairing->per_c2, &correction))
        return false;
    *found = correction;
    return true;
}

/** For one of `threads` that share the cell's particles. */
PIC_INLINE void pic_apply_correction(const pic_pairing *pairing, const pic_cell_particles *members,
                                     const pic_correction *correction, int thread, int threads)
{
    for (int64_t k = thread; k < members->count; k += threads) {
        double u[3], kick[3], derivative[3];
        pic_correction_of(members, k, correction, u, kick, derivative);
        pic_kick(pairing, members->side, members->index[k], u, kick);
    }
}
