/* What the events of a pass share, and how they post particles. */
#pragma once

#include "particles/push_params.h"

/** What all events of a pass share. */
typedef struct {
    const pic_pass *pass;
    int64_t step;
    pic_tallies *tallies; /* may be one thread's own */
    uint64_t *posted;     /* the outboxes' counters, which all threads share */
} pic_round;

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
            p->due = pic_first_due(&rules->clock, p->v, p->id, pass->seed, round->step + 1,
                                   rules->push_every);
        if (patch >= 0 && patch < pass->shape.patches)
            pic_tally(
                &pic_group_tallies(round->tallies, pass)[p->species * pass->shape.patches + patch]
                     .added,
                1);
    }
}

PIC_INLINE int pic_patch_of(const pic_pass *pass, const double x[3])
{
    return pic_box_of_position(&pass->shape.boxes, x) - pass->shape.first_box;
}

/** Takes records for a patch, which may be another rank's. */
PIC_INLINE pic_particle *pic_post_to(const pic_round *round, int patch, int count)
{
    const bool is_local = patch >= 0 && patch < round->pass->shape.patches;
    return pic_post(round, is_local ? PIC_OUTBOX_LOCAL : PIC_OUTBOX_REMOTE, count);
}

/** Marks particle i, to be settled again when its outbox has room. */
PIC_INLINE void pic_defer(const pic_round *round, const pic_group *group, int64_t i)
{
    group->weight[i] = -group->weight[i];
    pic_tally(&round->tallies->deferred, 1);
}
