/* Cross sections that a run needs and was not given. */
#pragma once

#include "app/case.h"
#include "simulation/simulation.h"

/** Warns of each gas in which electrons have no elastic collisions. Needs the gases' survey. */
void pic_warn_of_missing_elastic(const pic_case *c);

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
