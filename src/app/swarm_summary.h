#pragma once

#include "app/run.h"
#include "io/json.h"

/** Adds `swarm` to the summary of a run that has one, and prints its main figures. */
void pic_summarize_swarms(pic_run *run, json_t *summary);
