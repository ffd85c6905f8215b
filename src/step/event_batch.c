/* A host settles events in batches: their particles have been prefetched meanwhile, and their
 * random numbers come from one vector loop. */
#include "step/push_blocks.h"

typedef struct {
    _Alignas(64) uint64_t id[PIC_EVENT_BATCH];
    double uniform[PIC_EVENT_BATCH], log_uniform[PIC_EVENT_BATCH];
    double normal[3][PIC_EVENT_BATCH], direction[3][PIC_EVENT_BATCH];
} lucks;

PIC_INLINE void draw_one(lucks *all, pic_dice dice, int k)
{
    const pic_luck luck = pic_draw_luck(dice, all->id[k]);
    all->uniform[k] = luck.uniform;
    all->log_uniform[k] = luck.log_uniform;
    for (int a = 0; a < 3; a++) {
        all->normal[a][k] = luck.normal[a];
        all->direction[a][k] = luck.direction[a];
    }
}

/* Returns whether the particle lay outside the window. */
PIC_INLINE bool deposit_one(const pic_pass *pass, const pic_stretch *stretch,
                            const pic_group *group, int i, int dims)
{
    const int *stride = pass->shape.stride;
    const pic_particle p = pic_depositor(group, i, &pass->rules[stretch->species].motion, dims);
    if (p.weight <= 0)
        return false;
    double fraction[3];
    const unsigned node =
        pic_locate(p.x, group->box.lo, stride, dims, fraction) - stretch->window.begin;
    if (node >= pic_window_room(stretch->window, stride, dims)) {
        pic_deposit_particle(pass, stretch->species, group, i);
        return true;
    }
    uint64_t share[8];
    pic_share(p.weight * pass->rules[stretch->species].scale, fraction, dims, share);
    for (int k = 0; k < 1 << dims; k++)
        stretch->window.counts[node + pic_corner_offset(k, stride)] += share[k];
    return false;
}

PIC_INLINE int settle_each(const pic_round *round, const pic_stretch *stretch,
                           const pic_group *group, const int *events, int count, const lucks *all,
                           int dims)
{
    int strays = 0;
    for (int k = 0; k < count; k++) {
        const pic_luck luck = {all->uniform[k],
                               all->log_uniform[k],
                               {all->normal[0][k], all->normal[1][k], all->normal[2][k]},
                               {all->direction[0][k], all->direction[1][k], all->direction[2][k]}};
        pic_settle(round, stretch->species, stretch->patch, events[k], &luck, dims);
    }
    for (int k = 0; k < count; k++)
        strays += deposit_one(round->pass, stretch, group, events[k], dims);
    return strays;
}

int pic_settle_batch(const pic_round *round, const pic_stretch *stretch,
                     const int events[PIC_EVENT_BATCH], int count)
{
    const pic_pass *pass = round->pass;
    const pic_group *group = &pass->groups[stretch->species * pass->shape.patches + stretch->patch];
    const pic_dice dice = pic_dice_of(round);
    lucks all;
    if (pass->rules[stretch->species].collider->target_count) {
        const int padded = (count + 7) & -8; /* to whole vectors */
        memset(all.id, 0, sizeof all.id);
        for (int k = 0; k < count; k++) /* memcpy keeps this from becoming a slow vector gather */
            memcpy(&all.id[k], &group->id[events[k]], sizeof *all.id);
#pragma omp simd
        for (int k = 0; k < padded; k++)
            draw_one(&all, dice, k);
    } else {
        all = (lucks){0};
    }
    const int dims = pass->shape.boxes.grid.dims;
    return dims == 1   ? settle_each(round, stretch, group, events, count, &all, 1)
           : dims == 2 ? settle_each(round, stretch, group, events, count, &all, 2)
                       : settle_each(round, stretch, group, events, count, &all, 3);
}
