/* Team kernels whose work comes in parts, each of which one team takes. Only for a device. */
#pragma once

#include "core/team.h"

enum { PIC_MOST_PART_THREADS = 256 };

static inline int pic_part_threads(void)
{
    return (int)pic_min(pic_default_team_size(), PIC_MOST_PART_THREADS);
}

/** Launches a team for each part, or fewer. The further arguments name the kernel's pointers. */
#define PIC_PART_TEAMS(on, parts, ...)                                                             \
    PIC_TEAMS(on, pic_team_count(parts), pic_part_threads(), __VA_ARGS__)

/** The same for a kernel that fills `size` elements of the host's array `results`. They come back
 *  within the launch's own wait. */
#define PIC_PART_TEAMS_INTO(on, parts, results, size, ...)                                         \
    PIC_PRAGMA(omp target teams num_teams(pic_team_count(parts)) thread_limit(pic_part_threads())  \
                   device((on)->id) map(from : results[:size]) is_device_ptr(__VA_ARGS__))

#define PIC_EACH_PART(part, parts)                                                                 \
    for (int(part) = omp_get_team_num(); (part) < (parts); (part) += omp_get_num_teams())

/** Items are dealt to the parts in rotation. A thread's first, and the step to its next: */
PIC_INLINE int64_t pic_part_first(int part)
{
    return (int64_t)part * omp_get_num_threads() + omp_get_thread_num();
}

PIC_INLINE int64_t pic_part_step(int parts)
{
    return (int64_t)parts * omp_get_num_threads();
}

/** Copies a struct of whole words, so that a team reads each only once from pinned memory. All
 *  threads must call it. */
PIC_INLINE void pic_team_copy(void *to, const void *from, size_t bytes)
{
    typedef uint64_t word __attribute__((may_alias));
    const int threads = omp_get_num_threads();
    for (int k = omp_get_thread_num(); k < (int)(bytes / sizeof(word)); k += threads)
        ((word *)to)[k] = ((const word *)from)[k];
#pragma omp barrier
}
