/* A host thread's private deposit windows. Each covers the planes of a box that some particles'
 * tiles span, so only particles that have strayed further need atomics. */
#pragma once

#include "step/push_blocks.h"

typedef struct {
    int species, patch;
    pic_window window;
    int capacity; /* of window.counts, which is kept from step to step */
} pic_window_slot;

/** Starts zeroed. Set `count` to 0 to start a step. */
typedef struct {
    pic_window_slot *slots;
    int count, capacity;
} pic_windows;

void pic_windows_free(pic_windows *windows);

/** The whole box, in the multifab itself: for a thread that works alone. */
pic_window pic_shared_window(const pic_push_params *params, int species, int patch);

/** Gives a stretch one of the windows, or a new, zeroed one. False if memory is short, or if
 *  `only_if_cheap` and a new one would cost more than the stretch's particles. */
bool pic_open_window(pic_windows *windows, const pic_push_params *params, pic_stretch *stretch,
                     bool only_if_cheap);

/** Adds what the windows hold for the layout's nodes `from` to `to` - 1 to the multifab. */
void pic_add_windows(const pic_windows *windows, const pic_push_params *params, int64_t from,
                     int64_t to);
