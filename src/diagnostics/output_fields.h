/* All the meshes of one output: of a snapshot, of the average, or of a phase. */
#pragma once

#include "diagnostics/diagnostics.h"

typedef struct {
    const pic_diagnostic_options *options;
    pic_multifab values; /* on the nodes of all boxes */
    double **planes;     /* host; for each column request that reduces. Skipped columns are NaN. */
} pic_output_fields;

/* Both are collective. Free the result even after a failure. */

/** The means of a record. `plain` has the average's plain sums, or is NULL for a phase. */
pic_status pic_output_fields_of_record(pic_output_fields *output_fields, const pic_diagnostics *d,
                                       int record, const pic_mesh_sum *plain,
                                       const pic_simulation *sim, pic_error *err);

/** The current step, with the recent events. */
pic_status pic_output_fields_of_step(pic_output_fields *output_fields, const pic_diagnostics *d,
                                     const pic_simulation *sim, pic_error *err);

void pic_output_fields_free(pic_output_fields *output_fields);
