/* The loops over nodes on either side of a solve. */
#pragma once

#include "solvers/electrostatics.h"

typedef struct {
    int64_t step;
    bool all_afresh;  /* every species has deposited all its particles */
    bool solves;      /* there is a new potential in this step */
    bool sums;        /* subcycled species add this step's field to their sums */
    bool from_solver; /* the field's stage also does the potential's, which saves a launch */
} pic_field_turn;

/** Holds the deposits, whose ghosts are summed already, and sets the right-hand side. */
void pic_stage_charge(const pic_electrostatics *es, pic_field_turn turn);

/** Copies the solution and the walls' potentials into phi. */
void pic_stage_potential(const pic_electrostatics *es);

/** Takes the gradient, and adds it to the sums. */
void pic_stage_field(const pic_electrostatics *es, pic_field_turn turn);

/** Whether pic_stage_all can serve: a short 1D grid on one device. */
bool pic_stages_fuse(const pic_electrostatics *es);

/** The ghost sum, all three stages and the solve, in one launch. */
void pic_stage_all(const pic_electrostatics *es, pic_field_turn turn);
