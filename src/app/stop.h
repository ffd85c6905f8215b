/* Reasons to stop early, at the end of a step and with a checkpoint. */
#pragma once

#include "app/run.h"

/** Makes SIGTERM, SIGINT, SIGHUP, SIGXCPU, SIGUSR1 and SIGUSR2 ask for a stop. A second SIGINT ends
 *  the process at once. */
void pic_catch_signals(void);

/** Once the checkpoint is written: says why, or fails if the device is full. Collective. */
pic_status pic_explain_stop(pic_run *run);

/** Whether a signal or the wall limit asks for it. `now` is by omp_get_wtime. */
bool pic_is_time_to_stop(const pic_run *run, double now);
