/* What a checkpoint says about the run that wrote it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pic_h5;

/** Older checkpoints have none, and read as zeros. */
typedef struct {
    char *deck;   /* its record; on rank 0 */
    int64_t keep; /* checkpoint.keep */
    int64_t first_step, history_every;
} pic_provenance;

/** Collective. */
void pic_write_provenance(struct pic_h5 *h5, const pic_provenance *run);

/** On one rank. Free `deck`, which is NULL unless it is asked for and can be read. */
pic_provenance pic_read_provenance(const char *checkpoint, bool with_deck);
