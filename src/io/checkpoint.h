/* Checkpoints: the whole state in one HDF5 file, independent of ranks, boxes and device.
 * docs/output.md gives the format. */
#pragma once

#include "diagnostics/diagnostics.h"
#include "diagnostics/swarm.h"
#include "io/provenance.h"

enum { PIC_CHECKPOINT_FORMAT = 2 };

/** What output has gathered over the steps so far. */
typedef struct {
    pic_mesh_sum average;
    pic_diagnostics diagnostics;
    pic_swarm *swarms; /* for each species */
    double top_speed;  /* m/s; the highest root-mean-square speed of a species in the history */
} pic_running_totals;

/* These three are collective. */

/** The groups must hold no tombstones. */
pic_status pic_checkpoint_write(const char *path, const pic_simulation *sim,
                                const pic_running_totals *totals, const pic_provenance *run,
                                pic_error *err);

/** Fits the plan's partition to the checkpoint's particles. It fails as pic_checkpoint_read does.
 */
pic_status pic_checkpoint_survey(const char *path, const pic_model *model, pic_plan *plan,
                                 MPI_Comm comm, pic_error *err);

/** Brings a newly created simulation, and `totals`, to the checkpoint's step. A damaged file gives
 *  PIC_ERR_IO, and one that the model contradicts PIC_ERR_INPUT. */
pic_status pic_checkpoint_read(const char *path, pic_simulation *sim, pic_running_totals *totals,
                               pic_error *err);

/** A hash of what a swarm's record depends on: the fields, gases and processes, and the steps
 *  of its samples. If it changes, the record starts anew. */
int64_t pic_swarm_signature(const pic_model *model, const pic_running_totals *totals, int species);
