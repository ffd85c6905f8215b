/* The race detector. Two accesses race if one changes what the other uses, they are not both
 * atomic, and nothing orders them. A barrier orders a block's threads. Any two threads are also
 * ordered by a fence and an atomic write in one, and an atomic read of that address and a fence in
 * the other. These calls do nothing unless gpu.finds_races is set. */
#pragma once

#include "gpu.h"

/** What is known to have happened before a resident block's threads. */
typedef struct block_order block_order;

block_order *races_create_block(void);
void races_start_launch(void);
void races_start_block(block_order *block, u32 number);

/** The calls below, and gpu_note_access, are then about this block. */
void races_enter_block(block_order *block);
void races_barrier(void);
void races_fence(int effects);
