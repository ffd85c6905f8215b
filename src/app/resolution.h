/* How well the cell and the step resolve the initial plasma. */
#pragma once

#include "app/case.h"

/** Past these, a run gets a warning. */
#define PIC_MOST_DEBYE_LENGTHS 3.0
#define PIC_MOST_PHASE 0.5

/** The worst case of each; 0 where it does not apply. */
typedef struct {
    double cell_over_debye; /* the widest cell, over the lightest charged species' Debye length */
    double plasma_phase;    /* omega_p dt, over the longer of a push and the time between solves */
    double cyclotron_phase; /* omega_c dt, over a push */
    double cells_crossed;   /* in a push, at the drift plus the thermal speed */
    double collisions;      /* nu dt, over a push, from 0.01 eV to 1 keV */
} pic_resolution;

/** Also warns of poor resolution and of likely slips of units, and refuses absurd collision
 *  rates. */
pic_resolution pic_assess(pic_case *c, const pic_plan *plan);
