/* Sets of a launch's fences, by their numbers. A zeroed set is empty. */
#pragma once

#include "process.h"

typedef struct {
    u64 *words;
    u32 count, capacity; /* of words */
} fence_set;

static inline void set_extend(fence_set *set, u32 count)
{
    if (count > set->capacity) {
        set->words = resized(set->words, set->capacity * sizeof(u64), 2 * sizeof(u64) * count);
        set->capacity = 2 * count;
    }
    for (; set->count < count; set->count++)
        set->words[set->count] = 0;
}

static inline void set_clear(fence_set *set)
{
    set->count = 0;
}

static inline void set_add(fence_set *set, u32 fence)
{
    set_extend(set, fence / 64 + 1);
    set->words[fence / 64] |= 1UL << fence % 64;
}

static inline void set_merge(fence_set *set, const fence_set *more)
{
    set_extend(set, more->count);
    for (u32 k = 0; k < more->count; k++)
        set->words[k] |= more->words[k];
}

static inline bool set_has(const fence_set *set, u32 fence)
{
    return fence / 64 < set->count && set->words[fence / 64] >> fence % 64 & 1;
}
