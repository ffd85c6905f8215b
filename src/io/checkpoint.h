/* Checkpoints: the whole state in one HDF5 file, independent of ranks, boxes and device. They hold
 * the particles and the list of state (fields/state.h). docs/output.md gives the format. */
#pragma once

#include "diagnostics/totals_state.h"

enum { PIC_CHECKPOINT_FORMAT = 2 };

/** What a checkpoint says about the run that wrote it. Older ones read as zeros. */
typedef struct {
    char *deck;   /* its record; on rank 0 */
    int64_t keep; /* checkpoint.keep */
    int64_t first_step, history_every;
} pic_provenance;

/** On one rank. Free `deck`, which is NULL unless it is asked for and can be read. */
pic_provenance pic_read_provenance(const char *checkpoint, bool with_deck);

/* These three are collective. */

/** The containers must hold no invalid particles. */
pic_status pic_checkpoint_write(const char *path, pic_simulation *sim, pic_running_totals *totals,
                                const pic_provenance *run, pic_error *err);

/** Fits the plan's partition to the checkpoint's particles. Fails as pic_checkpoint_read does. */
pic_status pic_checkpoint_survey(const char *path, const pic_model *model, pic_plan *plan,
                                 MPI_Comm comm, pic_error *err);

/** Brings a newly created simulation, and `totals`, to the checkpoint's step. A damaged file gives
 *  PIC_ERR_IO, and one that the model contradicts PIC_ERR_INPUT. */
pic_status pic_checkpoint_read(const char *path, pic_simulation *sim, pic_running_totals *totals,
                               pic_error *err);
