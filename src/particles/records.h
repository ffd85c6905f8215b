/* How a record from an outbox joins its group. */
#pragma once

#include "particles/impact.h"

PIC_INLINE int pic_group_for(const pic_pass *pass, const pic_particle *record)
{
    return record->species * pass->shape.patches + pic_patch_of(pass, record->x);
}

/** Adds a record to its group and deposits it, or returns false if the group is full. A stored
 * record is blanked, so that a second try takes only the rest. */
PIC_INLINE bool pic_store_record(const pic_pass *pass, pic_particle *record)
{
    if (record->weight == 0)
        return true;
    if (record->species < 0) {
        pic_store_imprint(pass, record);
        record->weight = 0;
        return true;
    }
    pic_group *group = &pass->groups[pic_group_for(pass, record)];
    const uint64_t slot = pic_atomic_fetch_add(&group->count, 1);
    if (slot >= group->capacity)
        return false;
    pic_put_particle(group, (int64_t)slot, record, pass->shape.boxes.grid.dims);
    pic_put_path(group, (int64_t)slot, record);
    pic_deposit_particle(pass, record->species, group, (int64_t)slot);
    record->weight = 0;
    return true;
}
