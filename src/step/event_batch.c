/* A host processes events in batches: their particles have been prefetched meanwhile, and their
 * random numbers come from one vector loop. */
#include "step/push_blocks.h"

typedef struct {
    _Alignas(64) uint64_t id[PIC_EVENT_BATCH];
    double uniform[PIC_EVENT_BATCH], log_uniform[PIC_EVENT_BATCH];
    double normal[3][PIC_EVENT_BATCH], direction[3][PIC_EVENT_BATCH];
} batch_draws;

PIC_INLINE void draw_one(batch_draws *all, pic_random_key random_key, int k)
{
    const pic_draws draws = pic_make_draws(random_key, all->id[k]);
    all->uniform[k] = draws.uniform;
    all->log_uniform[k] = draws.log_uniform;
    for (int a = 0; a < 3; a++) {
        all->normal[a][k] = draws.normal[a];
        all->direction[a][k] = draws.direction[a];
    }
}

/* Returns whether the particle lay outside the window. */
PIC_INLINE bool deposit_one(const pic_push_params *params, const pic_stretch *stretch,
                            const pic_container *container, int i, bool adds, int dims)
{
    const int *stride = params->shape.stride;
    const pic_motion *motion = &params->rules[stretch->species].motion;
    const pic_particle p = pic_placed_for_deposit(container, i, motion, dims);
    if (!pic_is_live(p.weight))
        return false;
    double fraction[3];
    const uint64_t node =
        pic_index_of(motion, container, p.x, dims, fraction) - stretch->window.begin;
    if (node >= pic_window_room(stretch->window, stride, dims)) {
        pic_change_deposit(params, stretch->species, container, i, adds);
        return true;
    }
    uint64_t share[8];
    pic_share(p.weight * params->rules[stretch->species].scale, fraction, dims, share);
    for (int k = 0; k < 1 << dims; k++)
        share[k] = adds ? share[k] : -share[k];
    pic_add_shares(&stretch->window.counts[node], stride, share, dims, false);
    return false;
}

void pic_take_back_deposit(const pic_push_params *params, const pic_stretch *stretch, int i)
{
    const pic_container *container =
        &params->containers[stretch->species * params->shape.patches + stretch->patch];
#define TAKE_BACK(DIMS) deposit_one(params, stretch, container, i, false, DIMS)
    PIC_FOR_DIMS(params->shape.boxes.grid.dims, TAKE_BACK);
}

PIC_INLINE int process_each(const pic_step_context *context, const pic_stretch *stretch,
                            const pic_container *container, const int *events, int count,
                            const batch_draws *all, int dims)
{
    int strays = 0;
    for (int k = 0; k < count; k++) {
        const pic_draws draws = {
            all->uniform[k],
            all->log_uniform[k],
            {all->normal[0][k], all->normal[1][k], all->normal[2][k]},
            {all->direction[0][k], all->direction[1][k], all->direction[2][k]}};
        pic_process_event(context, stretch->species, stretch->patch, events[k], &draws, dims);
    }
    for (int k = 0; k < count; k++)
        strays += deposit_one(context->params, stretch, container, events[k], true, dims);
    return strays;
}

int pic_process_event_batch(const pic_step_context *context, const pic_stretch *stretch,
                            const int events[PIC_EVENT_BATCH], int count)
{
    const pic_push_params *params = context->params;
    const pic_container *container =
        &params->containers[stretch->species * params->shape.patches + stretch->patch];
    const pic_random_key random_key = pic_random_key_of(context);
    batch_draws all;
    if (params->rules[stretch->species].collider->target_count) {
        const int padded = (count + 7) & -8; /* to whole vectors */
        memset(all.id, 0, sizeof all.id);
        for (int k = 0; k < count; k++) /* memcpy keeps this from becoming a slow vector gather */
            memcpy(&all.id[k], &container->id[events[k]], sizeof *all.id);
#pragma omp simd
        for (int k = 0; k < padded; k++)
            draw_one(&all, random_key, k);
    } else {
        all = (batch_draws){0};
    }
    const int dims = params->shape.boxes.grid.dims;
    return dims == 1   ? process_each(context, stretch, container, events, count, &all, 1)
           : dims == 2 ? process_each(context, stretch, container, events, count, &all, 2)
                       : process_each(context, stretch, container, events, count, &all, 3);
}
