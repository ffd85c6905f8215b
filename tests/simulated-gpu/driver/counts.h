/* The tables of SIMULATED_GPU_COUNTS and SIMULATED_GPU_TRACE. */
#pragma once

#include "gpu.h"

/** Calls other than launches. */
typedef enum { TO_DEVICE, TO_HOST, WITHIN_DEVICE, ALLOCATE, ALLOCATE_PINNED, WAIT, CALLS } call;

void count_call(call which, u64 bytes);

/** Adds gpu.counts to a kernel's. */
void count_launch(const kernel *launched);

void write_counts(u64 peak_bytes, u64 leaked_bytes);
