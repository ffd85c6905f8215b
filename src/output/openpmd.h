/* Meshes and particles as openPMD 1.1 files, with the ED-PIC extension. */
#pragma once

#include "output/meshes.h"

/** Writes the mean of `meshes`, and the particles if asked, as the current step. `series` is the
 *  pattern of the file's name, with %T for the step; NULL for a file that stands alone. The groups
 *  must hold no tombstones. Collective. */
pic_status pic_write_openpmd(const char *path, const char *series, const pic_simulation *sim,
                             const pic_mesh_sum *meshes, bool with_particles, pic_error *err);
