/* The push kernel on a host. */
#pragma once

#include "particles/push_params.h"

/** The threads' private tallies and deposit windows, kept from step to step. */
typedef struct pic_workers pic_workers;

pic_workers *pic_workers_create(const pic_push_params *params, pic_error *err);
void pic_workers_destroy(pic_workers **workers);

/** `pushed` counts the particles that move in this step. */
pic_status pic_advance_by_threads(pic_workers *workers, const pic_push_params *params,
                                  pic_tallies *tallies, int64_t step, int64_t pushed,
                                  pic_error *err);
