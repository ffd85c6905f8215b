/* Warnings about how far a run's numbers can be trusted. */
#pragma once

#include "app/run.h"

/** Says when a restart begins some averages anew, and refuses one that has no step left for that.
 */
pic_status pic_check_fresh_averages(pic_run *run);

/** Adds what shows only at the end. */
void pic_add_caveats(pic_run *run);

/** Warns once of each parameter whose derivatives have run away. */
void pic_warn_of_runaways(pic_run *run);
