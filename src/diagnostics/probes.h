/* The plain meshes at points. */
#pragma once

#include "diagnostics/meshes.h"
#include "diagnostics/options.h"

/** Pinned memory for the corners of the probes' cells. It is kept, since a GPU is slow to give it.
 */
typedef struct {
    int64_t *index;
    double *corners;
} pic_probe_buffers;

/** Not collective. Free them even after a failure. */
pic_probe_buffers pic_probe_buffers_create(const pic_diagnostic_options *options,
                                           const pic_device *device, pic_error *err);
void pic_probe_buffers_free(pic_probe_buffers *buffers, const pic_device *device);

/** Sets values[probe * pic_mesh_count + component], by linear interpolation. Collective. */
void pic_read_probes(const pic_diagnostic_options *options, pic_probe_buffers buffers,
                     const pic_simulation *sim, double *values);
