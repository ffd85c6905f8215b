/* Collisions at energies for which the tables have no cross sections. */
#pragma once

#include "core/text.h"
#include "step/simulation.h"

/** Collisions at energies above the last rows of their tables. */
typedef struct {
    double share;               /* of one species' collisions of one type */
    const pic_process *process; /* that has the most of them */
} pic_table_overrun;

/** Estimates them from a species' present energies, and keeps the largest share in *worst.
 *  Collective. */
pic_status pic_find_table_overrun(const pic_simulation *sim, int species, pic_table_overrun *worst,
                                  pic_error *err);

/** The key that gives a process its cross section. */
const char *pic_cross_section_key(const pic_model *model, const pic_process *process,
                                  char key[PIC_KEY_SIZE]);
#define PIC_CROSS_SECTION_KEY(model, process)                                                      \
    pic_cross_section_key(model, process, (char[PIC_KEY_SIZE]){0})
