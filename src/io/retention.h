/* Which checkpoints stay. Only rank 0 calls these. */
#pragma once

#include <stdint.h>

#include "core/error.h"

typedef struct {
    int64_t step;
    int64_t newer_needed; /* it goes once this many more have been written */
} pic_expiring_checkpoint;

/** Starts zeroed. Free `expiring`. */
typedef struct {
    int64_t count;
    pic_expiring_checkpoint *expiring; /* oldest first */
    int64_t newest;                    /* step */
} pic_retention;

/** A checkpoint that is there already stays as long as either `keep` or its own run asks. */
pic_retention pic_survey_checkpoints(const char *dir, int64_t keep, pic_error *err);

/** Takes note of a new checkpoint, and deletes those that have expired. A `keep` of 0 keeps all. */
pic_status pic_prune_checkpoints(pic_retention *retention, const char *dir, int64_t step,
                                 int64_t keep, pic_error *err);
