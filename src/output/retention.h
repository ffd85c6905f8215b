/* Before and after a checkpoint. Only rank 0 calls these. */
#pragma once

#include <stdint.h>

#include "core/error.h"

/** Flushes the history, and the snapshots from step `since` on, to the disk. A restart will not
 *  write them again, so they must survive whatever the checkpoint survives. */
pic_status pic_sync_earlier_output(const char *dir, int64_t since, pic_error *err);

/** Deletes all but the newest `keep` checkpoints; 0 keeps all. */
pic_status pic_prune_checkpoints(const char *dir, int64_t keep, pic_error *err);
