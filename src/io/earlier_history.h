/* The rows that history.csv has when a run comes back to it at `step`. Only rank 0 calls these. */
#pragma once

#include "io/checkpoint.h"

/** Copies the file if it goes on past the step, since those rows are about to be cut off. */
pic_status pic_keep_later_rows(const char *path, int64_t step, pic_warnings *warnings,
                               pic_error *err);

/** Warns if it lacks a row that the checkpoint's `run` wrote before the step. */
void pic_warn_of_history_gap(const char *path, int64_t step, const pic_provenance *run,
                             pic_warnings *warnings);
