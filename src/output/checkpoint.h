/* Checkpoints: the whole state in one HDF5 file, independent of ranks, boxes and device.
 * docs/output.md gives the format. */
#pragma once

#include "output/meshes.h"

enum { PIC_CHECKPOINT_FORMAT = 1 };

/* Both are collective. */

/** The groups must hold no tombstones. */
pic_status pic_checkpoint_write(const char *path, const pic_simulation *sim,
                                const pic_mesh_sum *average, pic_error *err);

/** Brings a newly created simulation, and `average`, to the checkpoint's step. A damaged file gives
 *  PIC_ERR_IO, and one that the model contradicts PIC_ERR_INPUT. */
pic_status pic_checkpoint_read(const char *path, pic_simulation *sim, pic_mesh_sum *average,
                               pic_error *err);

/** What a species' stored collision turns depend on. If it changes, they are drawn anew. */
enum { PIC_CLOCK_VALUES = 3 };
void pic_clock_values(const pic_simulation *sim, int species, double values[PIC_CLOCK_VALUES]);
