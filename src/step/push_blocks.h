/* One thread's work on a run of particles, in blocks that stay in its first-level cache. */
#pragma once

#include "step/block.h"
#include "step/events.h"

/** Particles `first` to `last` - 1 of a container. */
typedef struct {
    int species, patch;
    int64_t first, last;
    pic_thread_window window; /* whole planes of the box; strays add to its multifab */
} pic_stretch;

/** Pushes them, processes their events, and deposits them. */
void pic_push_stretch(const pic_step_context *context, const pic_stretch *stretch);

/** Processes the events at these indices, and deposits them. Returns how many were strays. */
enum { PIC_EVENT_BATCH = 32 };
int pic_process_event_batch(const pic_step_context *context, const pic_stretch *stretch,
                            const int events[PIC_EVENT_BATCH], int count);

/** Undoes the deposit of particle i, which is to become an event after all. */
void pic_take_back_deposit(const pic_push_params *params, const pic_stretch *stretch, int i);
