/* Events: what happens to a pushed particle that has left its box, or may collide. */
#pragma once

#include "collisions/collide.h"
#include "particles/records.h"

/** Only a run that has blown up gets to these: 7 c, or a relativistic gamma of 1800. */
#define PIC_RUNAWAY_SPEED 0x1p31
#define PIC_RUNAWAY_PROPER_SPEED 0x1p39

PIC_INLINE pic_dice pic_dice_of(const pic_round *round)
{
    return (pic_dice){.seed = round->pass->seed, .step = round->step};
}

/** Repeats a particle's collisions, now that there is somewhere to put their effects. */
PIC_COLD void pic_replay(const pic_round *round, pic_particle before, const pic_site *site,
                         const pic_luck *luck, pic_collision_sink sink)
{
    const pic_species_rules *rules = &round->pass->rules[before.species];
    pic_collide(&before, rules->collider, &rules->clock, site, luck, pic_dice_of(round), 0, &sink);
}

/** A collision is recorded at the start of the move, which is sure to be on this rank's nodes. */
PIC_COLD pic_witness pic_witness_of(const pic_round *round, int species, const pic_group *group,
                                    int64_t i, uint64_t counts)
{
    const pic_pass *pass = round->pass;
    pic_witness witness = {.events = pass->watch.events,
                           .harvest = pass->harvest,
                           .apart = pass->shape.nodes,
                           .weight = group->weight[i],
                           .losses =
                               pass->watch.masses ? pic_energy_tallies(round->tallies, pass) : NULL,
                           .counts = counts,
                           .masses = pass->watch.masses};
    if (witness.events || witness.harvest.events) {
        const pic_site site =
            pic_start_of_move(pass, species, group, i, pass->shape.boxes.grid.dims);
        witness.node = site.index + pic_nearest_corner(site.fraction, site.stride, site.dims);
    }
    return witness;
}

/** Settles particle i of a group: walls first, then collisions, then a change of box.
 *  Without a `luck` it draws one where needed.
 *
 *  An event takes effect whole or not at all. If its outbox is full, the particle is only marked,
 *  by a negative weight, and is settled again when there is room: with the same random numbers. */
PIC_INLINE void pic_settle(const pic_round *round, int species, int patch, int64_t i,
                           const pic_luck *luck, int dims)
{
    const pic_pass *pass = round->pass;
    const pic_boxes *boxes = &pass->shape.boxes;
    const pic_species_rules *rules = &pass->rules[species];
    const int g = species * pass->shape.patches + patch;
    const pic_group *group = &pass->groups[g];
    pic_particle p = pic_particle_at(group, i, species, dims);
    const uint64_t counts = pic_round_to_count(p.weight * rules->scale);

    const double limit = rules->motion.per_c2 != 0 ? PIC_RUNAWAY_PROPER_SPEED : PIC_RUNAWAY_SPEED;
    if (!(pic_square(p.v) < limit * limit)) {
        pic_tally(&round->tallies->runaways, 1);
        pic_bury(round, g, i);
        return;
    }
    const bool is_traced =
        rules->is_traced && !pic_is_in_the_clear(&rules->motion, group, &p, dims);
    pic_journey journey;
    journey.bounce_count = 0;
    if (is_traced) {
        journey = pic_retrace(round, species, group, i);
        p = journey.end;
        if (journey.absorber != PIC_NO_SURFACE) {
            pic_absorb(round, &journey, g, i);
            return;
        }
    }
    int new_patch = patch;
    if (pic_is_outside(&group->box, p.x, dims)) {
        const int wall = pic_meet_walls(&p, &boxes->grid, rules->reflects, rules->motion.drift);
        if (wall != PIC_NO_WALL) {
            pic_absorb_at_plain_wall(round, species, g, i, wall, dims);
            return;
        }
        new_patch = pic_patch_of(pass, p.x);
    }

    const pic_collider *collider = rules->collider;
    const int64_t turn = pic_turn(rules->push_every, round->step);
    const double v_before[3] = {p.v[0], p.v[1], p.v[2]};
    pic_outcome outcome = {0};
    pic_site site = {.dims = dims};
    if (collider->has_profiles)
        site = pic_start_of_move(pass, species, group, i, dims);
    pic_luck drawn;
    if (collider->target_count &&
        (p.due == (uint32_t)turn || pic_is_fast(p.v, rules->clock.fast_speed, 0, 3))) {
        if (!luck)
            drawn = pic_draw_luck(pic_dice_of(round), p.id);
        outcome = pic_collide(&p, collider, &rules->clock, &site, luck ? luck : &drawn,
                              pic_dice_of(round), turn + 1, &(pic_collision_sink){0});
    }

    const bool moves = new_patch != patch && !outcome.is_removed;
    const int record_count = outcome.births + moves;
    pic_particle *records = NULL;
    if (record_count) {
        records = pic_post_to(round, new_patch, record_count);
        if (!records) {
            pic_defer(round, group, i);
            return;
        }
    }

    pic_tally_bounces(round, &journey);
    pic_weight_tally *process_tallies = pic_process_tallies(round->tallies);
    const bool is_watched =
        outcome.collisions && (pass->watch.events || pass->watch.masses || pass->harvest.events);
    pic_witness witness;
    if (is_watched)
        witness = pic_witness_of(round, species, group, i, counts);
    if (outcome.births || outcome.collisions > 2 - is_watched) {
        pic_particle again = p;
        for (int axis = 0; axis < 3; axis++)
            again.v[axis] = v_before[axis];
        /* Copies, so that a GPU can keep the originals in registers. */
        const pic_luck same_luck = luck ? *luck : drawn;
        const pic_site same_site = site;
        pic_replay(
            round, again, &same_site, &same_luck,
            (pic_collision_sink){records, process_tallies, counts, is_watched ? &witness : NULL});
    } else if (outcome.collisions) {
        pic_tally_weight(&process_tallies[outcome.last_process], counts);
        if (outcome.collisions == 2)
            pic_tally_weight(&process_tallies[outcome.earlier_process], counts);
        if (is_watched)
            pic_testify(&witness, outcome.last_process,
                        pic_energy_of(v_before, &rules->motion) -
                            (outcome.is_removed ? 0 : pic_energy_of(p.v, &rules->motion)));
    }
    if (outcome.is_overwhelmed)
        pic_tally(&round->tallies->overwhelmed, 1);
    if (records) {
        if (moves)
            records[outcome.births] = p;
        for (int k = 0; k < record_count; k++)
            pic_get_path(group, i, &records[k]);
        pic_address(round, records, outcome.births, record_count, new_patch);
    }
    if (moves || outcome.is_removed)
        pic_bury(round, g, i);
    else
        pic_put_particle(group, i, &p, dims);
}

/** Settles and deposits one particle by itself. */
PIC_COLD void pic_settle_alone(const pic_round *round, int species, int patch, int64_t i)
{
    const pic_pass *pass = round->pass;
    const pic_group *group = &pass->groups[species * pass->shape.patches + patch];
    pic_settle(round, species, patch, i, NULL, pass->shape.boxes.grid.dims);
    pic_deposit_particle(pass, species, group, i);
}
