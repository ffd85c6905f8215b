/* Events: what happens to a pushed particle that has left its box, or may collide. */
#pragma once

#include "advance/pass.h"
#include "collisions/collide.h"
#include "particles/walls.h"

/** Only a run that has blown up gets to these: 7 c, or a relativistic gamma of 1800. */
#define PIC_RUNAWAY_SPEED 0x1p31
#define PIC_RUNAWAY_PROPER_SPEED 0x1p39

/** What all events of a pass share. */
typedef struct {
    const pic_pass *pass;
    int64_t step;
    pic_tallies *tallies; /* may be one thread's own */
    uint64_t *posted;     /* the outboxes' counters, which all threads share */
} pic_round;

PIC_INLINE pic_dice pic_dice_of(const pic_round *round)
{
    return (pic_dice){.seed = round->pass->seed, .step = round->step};
}

/** Where particle i of a group started its move. Unlike the end of the move, that is sure to be on
 *  this rank's nodes: in the box, or by rounding in its ghosts. */
PIC_COLD pic_site pic_start_of_move(const pic_pass *pass, int species, const pic_group *group,
                                    int64_t i)
{
    const pic_motion *motion = &pass->rules[species].motion;
    const pic_grid *grid = &pass->shape.boxes.grid;
    pic_particle p = pic_particle_at(group, i, species, grid->dims);
    pic_move(p.x, p.v, -pic_slowing(p.v, motion->per_c2), motion->drift, grid->dims);
    for (int axis = 0; axis < grid->dims; axis++) {
        const int lo = group->box.lo[axis], hi = lo + group->box.cells[axis];
        const double low = lo > 0 ? lo - 0.5 : 0;
        const double high = hi < grid->cells[axis] ? hi + 0.5 : hi * (1 - 0x1p-53);
        p.x[axis] = p.x[axis] < low ? low : p.x[axis] > high ? high : p.x[axis];
    }
    pic_site site = {.stride = motion->stride, .dims = grid->dims};
    site.index = pic_corner_index(group->origin, &group->box, site.stride) +
                 pic_locate(p.x, group->box.lo, site.stride, grid->dims, site.fraction);
    return site;
}

/** Repeats a particle's collisions, now that there is somewhere to put their effects. */
PIC_COLD void pic_replay(const pic_round *round, pic_particle before, const pic_site *site,
                         const pic_luck *luck, pic_collision_sink sink)
{
    pic_collide(&before, &round->pass->rules[before.species].collider, site, luck,
                pic_dice_of(round), 0, &sink);
}

PIC_INLINE void pic_bury(const pic_round *round, int g, int64_t i)
{
    pic_put_tombstone(&round->pass->groups[g], i, round->pass->shape.boxes.grid.dims);
    pic_tally(&pic_group_tallies(round->tallies, round->pass)[g].buried, 1);
}

/** Takes `count` records of an outbox, or returns NULL and blanks what was left of it. */
PIC_INLINE pic_particle *pic_post(const pic_round *round, int which, int count)
{
    const pic_outbox *outbox = &round->pass->outbox[which];
    const uint64_t first = pic_atomic_fetch_add(&round->posted[which], count);
    if (first + count <= outbox->capacity)
        return &outbox->records[first];
    for (uint64_t k = first; k < outbox->capacity; k++)
        outbox->records[k].weight = 0;
    return NULL;
}

/** Starts the clocks of the newborn, and counts all the records toward the groups that they join.
 */
PIC_INLINE void pic_address(const pic_round *round, pic_particle *records, int births, int count,
                            int patch)
{
    const pic_pass *pass = round->pass;
    for (int k = 0; k < count; k++) {
        pic_particle *p = &records[k];
        const pic_species_rules *rules = &pass->rules[p->species];
        if (k < births)
            p->due = pic_first_due(&rules->collider.clock, p->v, p->id, pass->seed, round->step + 1,
                                   rules->push_every);
        if (patch >= 0 && patch < pass->shape.patches)
            pic_tally(
                &pic_group_tallies(round->tallies, pass)[p->species * pass->shape.patches + patch]
                     .added,
                1);
    }
}

/** Settles particle i of a group: walls first, then collisions, then a change of box.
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
    int new_patch = patch;
    if (pic_is_outside(&group->box, p.x, dims)) {
        const int wall = pic_meet_walls(&p, &boxes->grid, rules->reflects, rules->motion.drift);
        if (wall != PIC_NO_WALL) {
            pic_tally_weight(&round->tallies->weights[species * PIC_WALLS + wall], counts);
            pic_bury(round, g, i);
            return;
        }
        new_patch = pic_box_of_position(boxes, p.x) - pass->shape.first_box;
    }

    const pic_collider *collider = &rules->collider;
    const int64_t turn = pic_turn(rules->push_every, round->step);
    const double v_before[3] = {p.v[0], p.v[1], p.v[2]};
    pic_outcome outcome = {0};
    pic_site site;
    if (collider->has_profiles)
        site = pic_start_of_move(pass, species, group, i);
    if (collider->target_count &&
        (p.due == (uint32_t)turn || pic_is_fast(p.v, collider->clock.fast_speed, 0, 3)))
        outcome = pic_collide(&p, collider, &site, luck, pic_dice_of(round), turn + 1,
                              &(pic_collision_sink){0});

    const bool moves = new_patch != patch && !outcome.is_removed;
    const int record_count = outcome.births + moves;
    pic_particle *records = NULL;
    if (record_count) {
        const bool is_local = new_patch >= 0 && new_patch < pass->shape.patches;
        records = pic_post(round, is_local ? PIC_OUTBOX_LOCAL : PIC_OUTBOX_REMOTE, record_count);
        if (!records) {
            group->weight[i] = -p.weight;
            pic_tally(&round->tallies->deferred, 1);
            return;
        }
    }

    pic_weight_tally *process_tallies = pic_process_tallies(round->tallies, pass);
    if (outcome.births || outcome.collisions > 2) {
        pic_particle again = p;
        for (int axis = 0; axis < 3; axis++)
            again.v[axis] = v_before[axis];
        pic_replay(round, again, &site, luck,
                   (pic_collision_sink){records, process_tallies, counts});
    } else if (outcome.collisions) {
        pic_tally_weight(&process_tallies[outcome.last_process], counts);
        if (outcome.collisions == 2)
            pic_tally_weight(&process_tallies[outcome.earlier_process], counts);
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

/** Deposits particle i of a group straight into the multifab, if it is alive and settled. */
PIC_INLINE void pic_deposit_particle(const pic_pass *pass, int species, const pic_group *group,
                                     int64_t i)
{
    const pic_species_rules *rules = &pass->rules[species];
    const pic_particle p = pic_particle_at(group, i, species, pass->shape.boxes.grid.dims);
    if (p.weight > 0)
        pic_deposit_one(pic_deposit_corner(rules, group), &group->box, &pass->shape, p.x,
                        p.weight * rules->scale);
}

/** Settles and deposits one particle by itself. */
PIC_COLD void pic_settle_alone(const pic_round *round, int species, int patch, int64_t i)
{
    const pic_pass *pass = round->pass;
    const pic_group *group = &pass->groups[species * pass->shape.patches + patch];
    const pic_luck luck = pic_draw_luck(pic_dice_of(round), group->id[i]);
    pic_settle(round, species, patch, i, &luck, pass->shape.boxes.grid.dims);
    pic_deposit_particle(pass, species, group, i);
}
