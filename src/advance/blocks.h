/* One thread's work on a run of particles, in blocks that stay in its first-level cache. */
#pragma once

#include "advance/settle.h"

/** Nodes `begin` to `end` of a patch, counted from its box's lowest node, that one thread may add
 *  to without atomics. */
typedef struct {
    uint64_t *counts; /* of node `begin` */
    int begin, end;
} pic_window;

/** Pushes, settles and deposits particles `first` to `last` - 1 of a group. */
void pic_advance_run(const pic_round *round, int species, int patch, int64_t first, int64_t last,
                     pic_window window);
