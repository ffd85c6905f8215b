/* The step context, and how an event invalidates, defers or buffers a particle. */
#pragma once

#include "particles/push_params.h"

/** What all events of a step share. */
typedef struct {
    const pic_push_params *params;
    int64_t step;
    pic_tallies *tallies; /* may be one thread's own */
    uint64_t *claimed;    /* the particle buffers' counters, which all threads share */
} pic_step_context;

PIC_INLINE void pic_invalidate(const pic_step_context *context, int g, int64_t i)
{
    pic_mark_invalid(&context->params->containers[g], i, context->params->shape.boxes.grid.dims);
    pic_tally(&pic_container_tallies(context->tallies, context->params)[g].invalidated, 1);
}

/** Takes `count` records of a buffer, or returns NULL and invalidates what was left of it. */
PIC_INLINE pic_particle *pic_claim_records(const pic_step_context *context, int which, int count)
{
    const pic_buffer *buffer = &context->params->buffer[which];
    const uint64_t first = pic_atomic_fetch_add(&context->claimed[which], count);
    if (first + count <= buffer->capacity)
        return &buffer->records[first];
    for (uint64_t k = first; k < buffer->capacity; k++)
        pic_invalidate_record(&buffer->records[k]);
    return NULL;
}

/** Draws the first collisions of the first `births` records, which are newborn, and counts all the
 *  records toward the containers that they join. */
PIC_INLINE void pic_register_records(const pic_step_context *context, pic_particle *records,
                                     int births, int count, int patch)
{
    const pic_push_params *params = context->params;
    for (int k = 0; k < count; k++) {
        pic_particle *p = &records[k];
        const pic_species_rules *rules = &params->rules[p->species];
        if (k < births)
            p->next_collision = pic_first_collision(&rules->null_rate, p->v, p->id, params->seed,
                                                    context->step + 1, rules->push_every);
        const int g = p->species * params->shape.patches + patch;
        if (patch >= 0 && patch < params->shape.patches)
            pic_tally(&pic_container_tallies(context->tallies, params)[g].added, 1);
    }
}

PIC_INLINE int pic_patch_of(const pic_push_params *params, const double x[3])
{
    return pic_box_of_position(&params->shape.boxes, x) - params->shape.first_box;
}

/** Takes records for a patch, which may be another rank's. */
PIC_INLINE pic_particle *pic_claim_records_for(const pic_step_context *context, int patch,
                                               int count)
{
    const bool is_local = patch >= 0 && patch < context->params->shape.patches;
    return pic_claim_records(context, is_local ? PIC_BUFFER_LOCAL : PIC_BUFFER_REMOTE, count);
}

/** Marks particle i, to be processed again when its buffer has room. */
PIC_INLINE void pic_defer(const pic_step_context *context, const pic_container *container,
                          int64_t i)
{
    container->weight[i] = -container->weight[i];
    pic_tally(&context->tallies->deferred, 1);
}

/** Makes particle i live again if it is deferred, and says whether it was. */
PIC_INLINE bool pic_resume_deferred(const pic_container *container, int64_t i)
{
    const bool is_deferred = pic_is_deferred(container->weight[i]);
    if (is_deferred)
        container->weight[i] = -container->weight[i];
    return is_deferred;
}
