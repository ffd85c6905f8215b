/* Whether a collision with a gas conserves charge. read_pairs.c checks recombination. */
#pragma once

#include "input/case.h"

/** The charge in C that is left for the ion of a process, after the projectile and the electrons.
 */
double pic_charge_of_ion(const pic_case *c, const pic_process *process);

/** Refuses a process whose products are known and change the charge. A swarm, which has no field of
 *  its own, may leave the molecule's ion untracked. A failure names `key`. */
void pic_check_charge(pic_case *c, const pic_process *process, const char *key);
