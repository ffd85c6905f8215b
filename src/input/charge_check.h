/* Whether a collision with a gas conserves charge. read_pairs.c checks recombination. */
#pragma once

#include "input/case.h"

/** Refuses a process whose products are known and change the charge. A swarm, which has no field of
 *  its own, may leave the molecule's ion untracked. `key` takes the blame. */
void pic_check_charge(pic_case *c, const pic_process *process, const char *key);
