/* Sends particles to the ranks that own their positions, however far those are. */
#pragma once

#include "particles/particles.h"

/** In host memory. Starts zeroed; free `items`. */
typedef struct {
    pic_particle *items;
    int64_t count, capacity;
} pic_particle_list;

/** Makes room for `count` particles, and keeps those that are there. */
pic_status pic_list_reserve(pic_particle_list *list, int64_t count, pic_error *err);

/** Replaces a list by the particles that belong here, from every rank's list. Those of weight 0
 *  are dropped. Collective; an error that any rank brings in stops all of them. */
pic_status pic_migrate(const pic_layout *layout, pic_particle_list *list, pic_error *err);
