/* The accumulator of deposits on a host, where atomics are slow. Each thread adds its particles'
 * shares to private windows: runs of a multifab's nodes. After a barrier, each thread adds one
 * slice of everyone's windows to the multifab. */
#pragma once

#include "particles/weighting.h"

/** Stands in for nodes `begin` to `end` - 1 of one component of a multifab. */
typedef struct {
    uint64_t *multifab;
    int64_t begin, end;
    uint64_t *counts; /* from node `begin` on */
    int64_t capacity; /* of those, which are kept from step to step */
} pic_thread_window;

/** One thread's. Starts zeroed. Set `count` to 0 to use the memory for another deposit. */
typedef struct {
    pic_thread_window *each;
    int count, capacity;
} pic_thread_windows;

void pic_windows_free(pic_thread_windows *windows);

/** Adds a zeroed window, or returns NULL if memory is short. The next call may move the struct. */
const pic_thread_window *pic_open_window(pic_thread_windows *windows, pic_thread_window wanted);

/** Adds what the windows hold for nodes `from` to `to` - 1 to their multifabs. */
void pic_add_windows(const pic_thread_windows *windows, int64_t from, int64_t to);

/** Adds particles `begin` to `end` - 1 to `counts`: all of the layout's nodes, and its own. */
typedef void pic_window_filler(const void *work, int64_t begin, int64_t end, uint64_t *counts);

/** A whole deposit of `count` particles in any order. Not collective. */
pic_status pic_deposit_by_threads(pic_window_filler *fill, const void *work, int64_t count,
                                  const pic_multifab *counts, pic_error *err);

enum { PIC_BLOCK = 128 }; /* particles whose scratch stays in the first-level cache */

/** A vector loop finds the shares of a block of particles. A scalar loop then adds them, one x edge
 *  of a cell at a time, which beats a vector unit's indexed loads and stores. */
typedef struct {
    uint64_t edges[4][2 * PIC_BLOCK]; /* the two ends of each, side by side */
    int offset[PIC_BLOCK];            /* of the cell's lowest node */
} pic_block_shares;

/** Particle i's share for corner k. On a line, neighbouring edges come so soon after each other
 * that their overlapping stores would stall, so there the ends are kept and added apart. */
PIC_INLINE uint64_t *pic_share_in(const pic_block_shares *block, int64_t i, int k, int dims)
{
    return (uint64_t *)(dims == 1 ? &block->edges[k][i] : &block->edges[k / 2][2 * i + k % 2]);
}

PIC_INLINE void pic_put_shares(pic_block_shares *block, int i, int offset, const uint64_t share[8],
                               int dims)
{
    block->offset[i] = offset;
    for (int k = 0; k < 1 << dims; k++)
        *pic_share_in(block, i, k, dims) = share[k];
}

/** Adds particle i's shares to `counts`, from which its offset counts. */
PIC_INLINE void pic_add_edges(const pic_block_shares *block, int64_t i, uint64_t *counts,
                              const int stride[3], int dims)
{
    typedef uint64_t edge __attribute__((vector_size(16), aligned(8), may_alias));
    const int64_t node = block->offset[i];
    for (int k = 0; dims == 1 && k < 2; k++)
        ((volatile uint64_t *)counts)[node + k] += *pic_share_in(block, i, k, dims);
    for (int k = 0; dims > 1 && k < 1 << dims; k += 2)
        *(edge *)&counts[node + pic_corner_offset(k, stride)] +=
            *(const edge *)&block->edges[k / 2][2 * i];
}
