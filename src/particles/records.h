/* How a record from a particle buffer joins its container. */
#pragma once

#include "particles/impact.h"

PIC_INLINE int pic_container_for(const pic_push_params *params, const pic_particle *record)
{
    return record->species * params->shape.patches + pic_patch_of(params, record->x);
}

/** Adds a record to its container and deposits it, or returns false if the container is full. A
 * stored record is invalidated, so that a second try takes only the rest. */
PIC_INLINE bool pic_store_record(const pic_push_params *params, pic_particle *record)
{
    if (pic_is_invalid(record->weight))
        return true;
    if (record->kind != PIC_RECORD_PARTICLE) {
        pic_deposit_surface_charge(params, record);
        pic_invalidate_record(record);
        return true;
    }
    pic_container *container = &params->containers[pic_container_for(params, record)];
    const uint64_t slot = pic_atomic_fetch_add(&container->count, 1);
    if (slot >= container->capacity)
        return false;
    pic_put_particle(container, (int64_t)slot, record, params->shape.boxes.grid.dims);
    pic_put_path(container, (int64_t)slot, record);
    pic_change_deposit(params, record->species, container, (int64_t)slot, true);
    pic_invalidate_record(record);
    return true;
}
