/* Each cell's own bound on the rate of collisions, where a gas varies. See
 * particles/next_collision.h. */
#pragma once

#include "collisions/collider.h"

/** A null-collision rate with levels, which pic_renew_levels must set. Release it even after a
 *  failure. */
pic_null_rate pic_null_rate_by_cell(const pic_layout *layout, double fast_speed, pic_error *err);
void pic_release_levels(const pic_null_rate *null_rate, const pic_device *device);

/** Sets the levels from the gases' profiles and the rate's fast_speed, in one pass over the cells.
 *  `uploaded` is from pic_collider_upload. Not collective. */
pic_status pic_renew_levels(const pic_null_rate *null_rate, const pic_collider *collider,
                            const pic_collider *uploaded, const pic_layout *layout, pic_error *err);
