/* Whether a run has reached a steady state, by its history. Only rank 0 calls this. */
#pragma once

#include "app/run.h"
#include "io/json.h"

/** Prints the verdict, and adds it to the summary. */
void pic_judge_steadiness(const pic_run *run, json_t *summary);
