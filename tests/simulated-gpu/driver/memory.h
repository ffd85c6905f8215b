/* The device's memory: the arena, its allocations, and copies. */
#pragma once

#include "gpu.h"

typedef enum { FREED, DEVICE, PINNED, HEAP, VARIABLE, MEMORY_KINDS } memory_kind;

void open_memory(void);

/** Returns 0 if there is no room. */
u64 allocate(u64 bytes, memory_kind kind);

/** Lets a block use an image's shared variables at `base`, or ends that. */
void open_shared_memory(const image *owner, u64 base);
void close_shared_memory(const image *owner, u64 base);

/** The stack that the runtime has asked for each thread to have. */
u32 requested_stack_bytes(void);

/** For a message. The next call overwrites it. */
const char *describe_address(u64 address);
