/* Monte Carlo collisions of one particle with a warm gas, over one turn.
 *
 * A trial draws a molecule from the Maxwellian, and accepts it with probability n sigma(E) g dt,
 * where g is the relative speed and E the centre-of-mass energy (Vahedi and Surendra, Comput.
 * Phys. Commun. 87, 179, 1995). */
#pragma once

#include "collisions/collider.h"
#include "core/lorentz.h"
#include "particles/particles.h"
#include "particles/tally.h"

/** More expected collisions than this in one turn is taken for a mistake in the deck. */
#define PIC_MOST_COLLISIONS 1e5

typedef struct {
    int collisions, last_process;
    int births;
    bool is_removed;
    bool is_overwhelmed; /* past PIC_MOST_COLLISIONS */
} pic_outcome;

/** Where a turn's effects go. With NULLs it only counts them, and can be replayed. */
typedef struct {
    pic_particle *births;
    pic_weight_tally *process_tallies;
    uint64_t counts; /* the particle's weight, in counts */
} pic_collision_sink;

/** All the chance in one trial. It does not depend on the particle's state, so a host can draw it
 *  for many particles at once. */
typedef struct {
    double uniform;      /* decides whether it collides, and how */
    double log_uniform;  /* decides when it is next a candidate */
    double normal[3];    /* the molecule's velocity, in thermal speeds */
    double direction[3]; /* of scattering */
} pic_luck;

typedef struct {
    uint64_t seed;
    int64_t step;
    uint32_t trial;
} pic_dice;

PIC_INLINE pic_words pic_roll(pic_dice dice, uint64_t id, uint32_t draw)
{
    return pic_random(dice.seed, id, dice.step, PIC_RANDOM_COLLISION, 4 * dice.trial + draw);
}

PIC_INLINE pic_luck pic_draw_luck(pic_dice dice, uint64_t id)
{
    const pic_words words = pic_roll(dice, id, 0);
    pic_luck luck = {pic_uniform(words.v[0]), pic_log(pic_uniform(words.v[1])), {0}, {0}};
    pic_direction(words.v[2], words.v[3], luck.direction);
    pic_normals(pic_roll(dice, id, 1), luck.normal);
    return luck;
}

/** Picks the channel in whose share of the total cross section `*pick` (m^2) falls. If it falls
 *  beyond them all, returns NULL and takes the total off it. */
PIC_INLINE const pic_channel *pic_pick_channel(const pic_target *target, double energy,
                                               double *pick)
{
    const int bin = pic_bin_of(energy), count = target->channel_count;
    int point = target->guide[bin];
    for (int high = target->guide[bin + 1]; point < high;) {
        const int middle = (point + high + 1) / 2;
        if (target->energy[middle] <= energy)
            point = middle;
        else
            high = middle - 1;
    }
    const double *below = &target->cumulative[(int64_t)point * count], *above = below + count;
    const double along =
        (energy - target->energy[point]) / (target->energy[point + 1] - target->energy[point]);

    const double total = below[count - 1] + along * (above[count - 1] - below[count - 1]);
    if (*pick >= total) {
        *pick -= total;
        return NULL;
    }
    int channel = 0;
    for (int high = count - 1; channel < high;) {
        const int middle = (channel + high) / 2;
        if (*pick < below[middle] + along * (above[middle] - below[middle]))
            high = middle;
        else
            channel = middle + 1;
    }
    return &target->channels[channel];
}

PIC_INLINE void pic_give_birth(const pic_particle *parent, int species, const double v[3],
                               pic_dice dice, const pic_collision_sink *sink, pic_outcome *outcome)
{
    if (species == PIC_NO_PRODUCT)
        return;
    if (sink->births) {
        const pic_words name =
            pic_random(dice.seed, parent->id, dice.step, PIC_RANDOM_NEWBORN_ID, outcome->births);
        sink->births[outcome->births] =
            (pic_particle){.x = {parent->x[0], parent->x[1], parent->x[2]},
                           .v = {v[0], v[1], v[2]},
                           .weight = parent->weight,
                           .id = pic_join(name.v[0], name.v[1]),
                           .species = species};
    }
    outcome->births++;
}

/** Carries out a collision with a molecule of velocity u. In the centre-of-mass frame the particle
 *  has the velocity gas_share g, and leaves isotropically, or straight back. */
PIC_INLINE void pic_scatter(pic_particle *p, const pic_target *target, const pic_channel *channel,
                            const double u[3], const pic_luck *luck, pic_dice dice,
                            const pic_collision_sink *sink, pic_outcome *outcome)
{
    double g[3], centre[3], direction[3];
    for (int a = 0; a < 3; a++) {
        g[a] = p->v[a] - u[a];
        centre[a] = p->v[a] - target->gas_share * g[a];
    }
    if (channel->type == PIC_BACKSCATTER) {
        for (int a = 0; a < 3; a++)
            p->v[a] = centre[a] - target->gas_share * g[a];
        return;
    }
    if (channel->type == PIC_ATTACHMENT) {
        pic_give_birth(p, channel->formed, centre, dice, sink, outcome);
        outcome->is_removed = true;
        return;
    }

    const bool ionizes = channel->type == PIC_IONIZATION;
    const double left = pic_square(g) - channel->threshold / target->energy_per_g2;
    const double speed =
        target->gas_share * __builtin_sqrt(left > 0 ? (ionizes ? left / 2 : left) : 0);
    for (int a = 0; a < 3; a++)
        p->v[a] = centre[a] + speed * luck->direction[a];
    if (ionizes) {
        const pic_words words = pic_roll(dice, p->id, 2);
        pic_direction(words.v[0], words.v[1], direction);
        for (int a = 0; a < 3; a++)
            direction[a] = centre[a] + speed * channel->ejected_speed_ratio * direction[a];
        pic_give_birth(p, channel->ejected, direction, dice, sink, outcome);
        for (int a = 0; a < 3; a++)
            direction[a] = channel->recoil > 0
                               ? centre[a] - channel->recoil * speed * luck->direction[a]
                               : u[a];
        pic_give_birth(p, channel->formed, direction, dice, sink, outcome);
    }
}

/** One trial against each gas in turn. It succeeds if `chance` is below the expected collisions in
 *  a whole turn. */
PIC_INLINE void pic_trial(pic_particle *p, const pic_collider *collider, double chance,
                          const pic_luck *luck, pic_dice dice, const pic_collision_sink *sink,
                          pic_outcome *outcome)
{
    for (int t = 0; t < collider->target_count; t++) {
        const pic_target *target = &collider->targets[t];
        double u[3], g[3];
        for (int a = 0; a < 3; a++) {
            u[a] = luck->normal[a] * target->thermal_speed;
            g[a] = p->v[a] - u[a];
        }
        const double g2 = pic_square(g) > target->least_g2 ? pic_square(g) : target->least_g2;
        const double per_sigma = target->exposure * __builtin_sqrt(g2);
        double pick = chance / per_sigma;
        const pic_channel *channel = pic_pick_channel(target, target->energy_per_g2 * g2, &pick);
        if (channel) {
            pic_scatter(p, target, channel, u, luck, dice, sink, outcome);
            outcome->collisions++;
            outcome->last_process = channel->process;
            if (sink->process_tallies)
                pic_tally_weight(&sink->process_tallies[channel->process], sink->counts);
            return;
        }
        chance = pick * per_sigma;
    }
}

/** Collides a candidate, and sets when it is next one. The rest of the turn is cut into equal
 *  substeps, in each of which the bound stays below substep_above. One uniform number finds the
 *  first substep that passes the bound, and what is left of it decides that trial. */
PIC_INLINE pic_outcome pic_collide(pic_particle *p, const pic_collider *collider,
                                   const pic_luck *first, pic_dice dice, int64_t next_turn,
                                   const pic_collision_sink *sink)
{
    const pic_clock *clock = &collider->clock;
    const pic_luck *luck = first;
    pic_luck fresh;
    double uniform = luck->uniform;
    if (!pic_is_fast(p->v, clock->fast_speed, 0, 3))
        uniform *= clock->probability; /* the clock has said that it is this small */

    pic_outcome outcome = {0};
    for (double rest = 1;;) {
        const double bound = rest * collider->bound[pic_bin_of(pic_square(p->v))];
        outcome.is_overwhelmed = bound > PIC_MOST_COLLISIONS;
        if (uniform >= bound || outcome.is_overwhelmed)
            break;
        int later = 0; /* substeps after the current one */
        double substep = rest;
        if (bound > collider->substep_above) {
            later = (int)(bound / collider->substep_above);
            substep = rest / (later + 1);
            const double passes = bound / (later + 1);
            for (; later >= 0 && uniform >= passes; later--)
                uniform = (uniform - passes) / (1 - passes);
            if (later < 0)
                break;
        }
        pic_trial(p, collider, substep < 1 ? uniform / substep : uniform, luck, dice, sink,
                  &outcome);
        if (later == 0 || outcome.is_removed)
            break;
        rest = substep * later;
        dice.trial++;
        fresh = pic_draw_luck(dice, p->id);
        luck = &fresh;
        uniform = fresh.uniform;
    }
    p->due = pic_next_due(clock, p->v, next_turn, first->log_uniform);
    return outcome;
}
