/* What the whole driver shares: settings, a lock, and memory of the host. */
#pragma once

#include "gpu.h"

/** The number in the environment variable SIMULATED_GPU_`name`. */
u64 setting(const char *name, u64 otherwise);

/** Holds the driver's recursive lock until the scope ends. */
#define LOCKED __attribute__((cleanup(unlock_driver), unused)) const int locked = lock_driver()
int lock_driver(void);
void unlock_driver(const int *locked);

/** As realloc, but new bytes are zero, and a failure ends the program. */
void *resized(void *memory, size_t old_bytes, size_t bytes);

/** Addresses that take memory only when touched. `address` may be 0, and `file` negative. */
void *reserve(u64 address, u64 bytes, int protection, int file);

/** Whether SIMULATED_GPU_SEED asks for a random schedule. */
bool is_shuffled(void);
u32 random_below(u32 limit);
/** Does nothing unless the schedule is random. */
void shuffle(u32 *items, u32 count);
