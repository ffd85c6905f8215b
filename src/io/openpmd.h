/* Meshes and particles as openPMD 1.1 files, with the ED-PIC extension. All are collective. */
#pragma once

#include "diagnostics/output_fields.h"

/** The current step, as one of a series. Particle containers must hold no invalid ones. */
pic_status pic_write_snapshot(const char *path, const pic_simulation *sim,
                              const pic_output_fields *output_fields, bool with_particles,
                              pic_error *err);

/** A file that stands alone, for a mean over this many steps. All but the plain meshes are from the
 *  step `sampled_from` on, which a restart may have put later. */
pic_status pic_write_mean(const char *path, const pic_simulation *sim,
                          const pic_output_fields *output_fields, int64_t steps,
                          int64_t sampled_from, pic_error *err);

/** An iteration for each phase that has been sampled. */
pic_status pic_write_phases(const char *path, const pic_simulation *sim, const pic_diagnostics *d,
                            pic_error *err);
