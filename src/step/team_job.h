/* Runs the push on a device. */
#pragma once

#include "step/advance.h"
#include "step/teams.h"

/** `pushed` counts the particles that move. `update`, which may be NULL, and `margin` are as in
 *  pic_team_job. It leaves the tallies in ensemble->reported. */
pic_status pic_advance_by_teams(pic_advance *advance, int64_t step, int64_t pushed,
                                const pic_field_update *update, int64_t margin, pic_error *err);
