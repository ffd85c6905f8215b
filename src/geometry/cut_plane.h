/* The plane that stands for an electrode's surface within one cell. */
#pragma once

#include "geometry/materials.h"

/** In cells. Surfaces, and particles that leave them, keep this far from where round-off could put
 *  them on the wrong side. */
#define PIC_CLEARANCE 1e-9

/** In fractions of the cell. A point f is outside the electrode where normal . f > offset. */
typedef struct {
    double normal[3], offset;
    int count;
    double point[6][3]; /* where the surface crosses the edges, in order around it */
    double centre[3];   /* their mean */
    double open_centre[3];
} pic_cut;

/** For a cell with some corner in an electrode. False if no one plane parts those corners from the
 *  others: the cell then has no room to speak of. */
bool pic_cut_plane_in(const pic_materials *m, int64_t index, pic_cut *cut);
