/* The threads of a block, as fibers: barriers, warps and polling. */
#pragma once

#include "blocks.h"
#include "h100.h"
#include "races.h"

typedef enum { READY, DONE, AT_BARRIER, POLLING, AT_WARP_SYNC, AT_ACTIVE_MASK } thread_state;

/** A thread's last atomic that only read. */
typedef struct {
    const void *place;
    u64 value, instructions;
    u32 size, repeats, patience;
    bool has_slept;
} poll;

typedef struct fiber {
    thread thread; /* first, so that gpu.self is the fiber too */
    u64 counted;   /* its instructions up to the last barrier */
    thread_state state;
    u32 line, barrier; /* where it waits; in a warp, `barrier` is the mask */
    u32 value;         /* what it gives to its warp, or gets */
    void *resume;
    poll poll;
    struct fiber *next_poller;
} fiber;

typedef struct {
    u32 arrived;
    u32 expected; /* 0 for all live threads */
    u32 aligned_line;
} barrier;

typedef struct {
    u32 multiprocessor, number;
    u64 shared;
    u64 path; /* the longest thread between each two barriers, and the waits, summed */
    u64 time; /* that of the thread at which it stopped, in instructions */
    bool should_yield;
    u32 live, waiting_in_warps;
    u32 ready_count, ready[MOST_THREADS];
    fiber *pollers;
    barrier barriers[BARRIERS];
    block_order *order;
    fiber fibers[MOST_THREADS];
    u32 exchanged[MOST_THREADS][WARP];
} block;

block *create_block(u32 multiprocessor);
void start_block(block *b, u32 number, kernel_code *code, u8 *parameters);

/** Runs it until it ends, comes to a fence, or can only wait for a poll. */
void continue_block(block *b);

/** Wakes the threads whose values have changed, at the simulated time `now`. */
void wake_answered_pollers(block *b, u64 now);

/** For when nothing else can run: a loop that looks like a poll may yet end by itself. */
void wake_all_pollers(block *b);
