/* Runs the blocks of a launch. */
#pragma once

#include "gpu.h"

typedef void kernel_code(u8 *parameters);

/** Runs gpu.blocks blocks of gpu.threads threads, and adds to gpu.counts. */
void run_blocks(const image *owner, kernel_code *code, u8 *parameters);
