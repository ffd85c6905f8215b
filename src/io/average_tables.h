/* The small files beside average.h5. Only rank 0 calls these. */
#pragma once

#include "diagnostics/output_fields.h"

/** distribution.NAME.csv, and for a surface .angles.csv and .joint.csv too. */
pic_status pic_write_distributions(const char *dir, const pic_diagnostics *d,
                                   const pic_model *model, pic_error *err);

/** waveforms.csv, if there is a period. */
pic_status pic_write_waveforms(const char *dir, const pic_diagnostics *d, const pic_model *model,
                               pic_error *err);

/** column.NAME.csv for each plane among the output fields. */
pic_status pic_write_planes(const char *dir, const pic_output_fields *output_fields,
                            const pic_grid *grid, pic_error *err);

/** The share of a distribution that lies above its last bin. */
double pic_share_above(const pic_diagnostics *d, const pic_distribution *distribution);
