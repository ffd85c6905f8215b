/* Merging: the thinning of one cell's particles. It changes only weights, and each weight keeps its
 * mean, so no distribution is biased. The sum of the weights is kept exactly; momentum, energy and
 * the deposit on the nodes are kept to round-off.
 *
 * The particles stream from slow to fast through a small set, in which pic_fly takes each to 0 or
 * to its cap. Neighbours in energy trade weight, so each part of the spectrum keeps its own. */
#pragma once

#include "core/random.h"
#include "particles/cell_order.h"
#include "particles/cube_method.h"
#include "particles/motion.h"
#include "particles/particles.h"

/** Five particles can hold a cell's weight, momentum and energy. One more keeps the sum exact. */
enum { PIC_LEAST_TARGET = 6 };

typedef struct {
    const pic_container *container;
    uint32_t *index;   /* of each place's particle */
    uint64_t *scratch; /* a word for each place: a key, then a share, then the new weight */
    int64_t count;
} pic_cell;

typedef struct {
    int dims, target;
    double per_c2;               /* as in pic_species */
    uint64_t seed, salt;         /* the salt differs for each cell, species and step */
    const pic_motion *rz_motion; /* NULL on a Cartesian grid */
} pic_thinning;

PIC_INLINE double pic_weight_in(const pic_cell *cell, int64_t place)
{
    return cell->container->weight[cell->index[place]];
}

PIC_INLINE double pic_speed2_of(const pic_container *container, int64_t i)
{
    double x[3], v[3];
    pic_get_motion(container, i, 0, x, v);
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

/** Equal speeds are shuffled by id, so the order never depends on that in memory. */
PIC_INLINE void pic_sort_by_speed(const pic_cell *cell, uint64_t salt)
{
    uint64_t *key = cell->scratch;
    for (int64_t k = 0; k < cell->count; k++)
        key[k] = pic_bits(pic_speed2_of(cell->container, cell->index[k]));
    pic_sort_by_key(key, cell->index, cell->count);
    for (int64_t first = 0, end = 0; first < cell->count; first = end) {
        while (end < cell->count && key[end] == key[first])
            end++;
        if (end - first == 1)
            continue;
        for (int64_t k = first; k < end; k++)
            key[k] = pic_shuffle_key(cell->container->id[cell->index[k]], salt);
        pic_sort_by_key(key + first, cell->index + first, end - first);
    }
}

/** The sums of w and of w/T, where T is the weight of a particle and all faster ones. */
typedef struct {
    double weight, log_range;
} pic_spectrum;

/** Leaves each w/T in the scratch. */
PIC_INLINE pic_spectrum pic_sum_from_tail(const pic_cell *cell)
{
    pic_spectrum sums = {0};
    for (int64_t k = cell->count - 1; k >= 0; k--) {
        sums.weight += pic_weight_in(cell, k);
        cell->scratch[k] = pic_bits(pic_weight_in(cell, k) / sums.weight);
        sums.log_range += pic_from_bits(cell->scratch[k]);
    }
    return sums;
}

/** Gives each particle its share of the survivors, for one of `threads` that share the cell. Three
 *  quarters go by weight, which makes the bulk's weights equal. The rest goes by w/T: that is,
 *  equally to each decade of the tail. */
PIC_INLINE void pic_allot_shares(const pic_cell *cell, pic_spectrum sums, int thread, int threads)
{
    for (int64_t k = thread; k < cell->count; k += threads)
        cell->scratch[k] = pic_bits(pic_weight_in(cell, k) * (0.75 / sums.weight) +
                                    pic_from_bits(cell->scratch[k]) * (0.25 / sums.log_range));
}

/** The factor for which the chances of survival, min(1, factor share), add up to `survivors`.
 *  Newton's method, which on this concave sum rises to the root in a few steps. */
PIC_INLINE double pic_chance_per_share(const pic_cell *cell, int64_t survivors)
{
    double factor = (double)survivors;
    for (int64_t certain_before = 0;;) {
        int64_t certain = 0;
        double rest = 0;
        for (int64_t k = 0; k < cell->count; k++) {
            const double share = pic_from_bits(cell->scratch[k]);
            certain += factor * share >= 1;
            rest += factor * share >= 1 ? 0 : share;
        }
        if (certain <= certain_before || certain >= survivors)
            return factor;
        certain_before = certain;
        factor = (double)(survivors - certain) / rest;
    }
}

/** The particle that is spared to take up the round-off of the sum. It is the lightest at risk, so
 *  that all the others are multiples of its last bit; but it must far outweigh the round-off. */
PIC_INLINE int64_t pic_choose_keeper(const pic_cell *cell, double factor)
{
    int64_t keeper = 0;
    double at_risk = 0, lightest = __builtin_inf();
    for (int64_t k = 0; k < cell->count; k++)
        at_risk += factor * pic_from_bits(cell->scratch[k]) < 1 ? pic_weight_in(cell, k) : 0;
    for (int64_t k = 0; k < cell->count; k++) {
        const double weight = pic_weight_in(cell, k);
        if (factor * pic_from_bits(cell->scratch[k]) < 1 && weight > 0x1p-40 * at_risk &&
            weight <= lightest) {
            keeper = k;
            lightest = weight;
        }
    }
    return keeper;
}

PIC_INLINE void pic_make_member(pic_member *member, const pic_cell *cell, const pic_thinning *how,
                                int64_t place, double chance)
{
    const pic_container *container = cell->container;
    const int64_t i = cell->index[place];
    const double u2 = pic_speed2_of(container, i);
    double x[3], f[3];
    pic_get_motion(container, i, how->dims, x, member->term);
    for (int axis = 0; axis < 3; axis++)
        f[axis] = axis < how->dims ? x[axis] - (int)x[axis] - 0.5 : 0;
    if (how->rz_motion)
        f[0] += pic_radius_for_deposit(x[0], how->rz_motion) - x[0];
    member->term[3] = u2 / (1 + __builtin_sqrt(1 + how->per_c2 * u2)); /* (gamma - 1) c^2 */
    member->term[4] = f[0];
    member->term[5] = f[1];
    member->term[6] = how->dims == 3 ? f[2] : f[0] * f[1];
    member->term[7] = f[0] * f[1];
    member->term[8] = f[0] * f[2];
    member->term[9] = f[1] * f[2];
    member->term[10] = f[0] * f[1] * f[2];
    member->weight = container->weight[i];
    member->cap = container->weight[i] / chance;
    member->place = place;
}

/** For the move that follows a place's entry into the set. It has 53 bits, since the odds are as
 *  uneven as the weights. */
PIC_INLINE double pic_flight_uniform(const pic_thinning *how, int64_t place)
{
    const pic_words words = pic_random(how->seed, how->salt, 0, PIC_RANDOM_MERGE, (uint32_t)place);
    return (double)(pic_join(words.v[0], words.v[1]) >> 11) * 0x1p-53;
}

/** Replaces each share by a new weight. It stops at the target, which spares the fastest. */
PIC_INLINE void pic_stream_through(const pic_cell *cell, const pic_thinning *how, int moments,
                                   double factor, int64_t keeper)
{
    pic_member set[PIC_MOST_MEMBERS];
    int members = 0;
    int64_t alive = cell->count;
    for (int64_t k = 0; k < cell->count; k++) {
        const double chance = factor * pic_from_bits(cell->scratch[k]);
        cell->scratch[k] = pic_bits(pic_weight_in(cell, k));
        if (chance >= 1 || k == keeper || alive <= how->target)
            continue;
        pic_make_member(&set[members++], cell, how, k, chance);
        if (members < moments + 2)
            continue;

        double change[PIC_MOST_MEMBERS];
        if (moments < 8) /* a constant width lets a host keep a row in its vectors */
            pic_null_vector(set, moments, 8, change);
        else
            pic_null_vector(set, moments, 12, change);
        pic_fly(set, members, change, pic_flight_uniform(how, k));
        members = 0;
        for (int m = 0; m < moments + 2; m++) {
            cell->scratch[set[m].place] = pic_bits(set[m].weight);
            alive -= set[m].weight == 0;
            if (pic_is_undecided(&set[m]) && members++ < m)
                set[members - 1] = set[m];
        }
    }
}

/** Adds to the unevaluated sum of two doubles, by Knuth's error-free addition. */
PIC_INLINE void pic_add_to_pair(double pair[2], double term)
{
    const double sum = pair[0] + term, added = sum - pair[0];
    pair[1] += (pair[0] - (sum - added)) + (term - added);
    pair[0] = sum;
}

/** Makes the new weights add up to exactly what the old did. The heaviest takes what is missing,
 *  rounded up. The keeper gives back the excess, and a fall never needs a finer bit than it has. */
PIC_INLINE void pic_restore_sum(const pic_cell *cell, int64_t keeper)
{
    uint64_t *weight = cell->scratch; /* positive doubles order as their bits do */
    const double power_of_two = pic_from_bits(weight[keeper] >> 52 << 52);
    double missing[2] = {0, 0};
    int64_t heaviest = -1; /* of those that changed */
    for (int64_t k = 0; k < cell->count; k++) {
        const double old = pic_weight_in(cell, k);
        double new = pic_from_bits(weight[k]);
        if (new != old) {
            new = new < power_of_two ? (new + power_of_two) - power_of_two : new;
            weight[k] = pic_bits(new);
            pic_add_to_pair(missing, old);
            pic_add_to_pair(missing, -new);
            heaviest = heaviest < 0 || weight[k] > weight[heaviest] ? k : heaviest;
        }
    }
    if (heaviest < 0)
        return;
    const double before = pic_from_bits(weight[heaviest]);
    weight[heaviest] = pic_bits(before + (missing[0] + missing[1]));
    pic_add_to_pair(missing, before - pic_from_bits(weight[heaviest]));
    if (missing[0] + missing[1] > 0) {
        const double nearest = pic_from_bits(weight[heaviest]++);
        pic_add_to_pair(missing, nearest - pic_from_bits(weight[heaviest]));
    }
    weight[keeper] = pic_bits(pic_from_bits(weight[keeper]) + (missing[0] + missing[1]));
}

/** A small target keeps fewer moments of the position, so that half of it is left free. */
PIC_INLINE int pic_kept_moments(int dims, int target)
{
    return (int)pic_min(3 + (1 << dims), pic_max(4, target / 2 - 1));
}

/** Sorts a cell of more than `target` particles, and leaves the bits of their new weights in its
 *  scratch. */
PIC_INLINE void pic_thin(const pic_cell *cell, const pic_thinning *how)
{
    const int moments = pic_kept_moments(how->dims, how->target);
    pic_sort_by_speed(cell, how->salt);
    pic_allot_shares(cell, pic_sum_from_tail(cell), 0, 1);
    const double factor = pic_chance_per_share(cell, how->target - moments);
    const int64_t keeper = pic_choose_keeper(cell, factor);
    pic_stream_through(cell, how, moments, factor, keeper);
    pic_restore_sum(cell, keeper);
}
