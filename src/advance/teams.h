/* The pass on a device. */
#pragma once

#include "advance/pass.h"

/** Nodes in a team's tile: 32 KB of a GPU's shared memory. */
enum { PIC_TEAM_TILE_NODES = 4096 };

/** The widest power of two, in cells, that fits there with a halo. */
int pic_widest_tile(int dims);

/** The halo that fits around a tile, in cells. */
int pic_team_halo(int tile_cells, int dims);

/** One launch. `pass` and `tallies` are device pointers; `pushed` counts the particles that move.
 */
void pic_pass_by_teams(const pic_device *device, const pic_pass *pass, pic_tallies *tallies,
                       int64_t step, int64_t pushed, int team_size);
