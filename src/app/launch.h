/* What the launcher has given this process: ranks, threads and a device. */
#pragma once

#include "app/run.h"

/** Starts MPI, and sets the run's members from `comm` to `device`. */
void pic_launch(pic_run *run);

/** Warns of threads or ranks that would get in each other's way. Collective. */
void pic_check_placement(pic_run *run);

/** Gives a run its ranks, and returns this one's place on its node. Collective. */
int pic_set_ranks(pic_run *run, MPI_Comm comm);
