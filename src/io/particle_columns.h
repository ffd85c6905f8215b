/* One attribute of a species' particles on this rank, brought to the host and written as a list. */
#pragma once

#include "io/h5.h"
#include "step/simulation.h"

typedef enum {
    PIC_COLUMN_CELLS,    /* position, as stored */
    PIC_COLUMN_POSITION, /* m */
    PIC_COLUMN_VELOCITY, /* as stored */
    PIC_COLUMN_MOMENTUM, /* kg m/s, centred */
    PIC_COLUMN_PATH,
    PIC_COLUMN_WEIGHT,
    PIC_COLUMN_ID,
    PIC_COLUMN_NEXT_COLLISION,
} pic_column;

/** The groups must hold no tombstones. `axis` picks a vector's component. Collective. */
void pic_write_column(pic_h5 *h5, const char *path, const pic_simulation *sim, int species,
                      pic_column column, int axis);
