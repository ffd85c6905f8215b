/* Warnings about how far a run's numbers can be trusted. */
#pragma once

#include "app/run.h"

/** Says when a restart begins some averages anew, and refuses one that has no step left for that.
 */
pic_status pic_check_fresh_averages(pic_run *run);

/** Adds what shows only at the end. */
void pic_add_caveats(pic_run *run);
