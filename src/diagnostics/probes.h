/* The plain meshes at points. */
#pragma once

#include "diagnostics/meshes.h"
#include "diagnostics/options.h"

/** Sets values[probe * pic_mesh_count + component], by linear interpolation. Collective. */
pic_status pic_read_probes(const pic_diagnostic_options *options, const pic_simulation *sim,
                           double *values, pic_error *err);
