#pragma once

#include <cjson/cJSON.h>

#include "app/run.h"

/** Adds `swarm` to the summary of a run that has one, and prints its main figures. */
void pic_summarize_swarms(pic_run *run, cJSON *summary);
