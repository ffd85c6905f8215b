/* summary.json, and the lines that end the log. */
#pragma once

#include "app/run.h"
#include "io/json.h"

/** Writes both. Collective. */
pic_status pic_summarize(pic_run *run);

/* Rank 0 calls these. Each adds its part to the summary, and prints the main points. */
void pic_summarize_swarms(pic_run *run, json_t *summary);
void pic_judge_steadiness(const pic_run *run, json_t *summary);
