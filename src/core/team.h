/* Kernels in which the threads of a team work together, in team-local memory. Only for a device:
 *
 *      PIC_TEAMS(device, pic_team_count(wanted), pic_default_team_size(), values)
 *      {
 *          uint32_t tile[NODES];
 *          PIC_TEAM_LOCAL(tile)
 *          PIC_THREADS(values, count)
 *          { ... stride by omp_get_num_teams() and omp_get_num_threads() ... }
 *      }
 *
 * A device may give fewer teams and threads than were asked for. */
#pragma once

#include <omp.h>

#include "core/device.h"

/** The further arguments name every pointer that the kernel uses. */
#define PIC_TEAMS(on, count, team_size, ...)                                                       \
    PIC_PRAGMA(omp target teams num_teams(count) thread_limit(team_size) device((on)->id)          \
                   is_device_ptr(__VA_ARGS__))

/** Puts a variable in a GPU's shared memory, of which a kernel may have 48 KB. */
#if defined(__NVPTX__) || defined(__AMDGCN__)
#define PIC_TEAM_LOCAL(variable) PIC_PRAGMA(omp allocate(variable) allocator(omp_pteam_mem_alloc))
#else
#define PIC_TEAM_LOCAL(variable)
#endif

/** The arguments name all that the block uses, except what is team-local. A GPU's threads have
 *  their own copies already, by -fopenmp-cuda-mode. */
#if PIC_IS_GPU
#define PIC_THREADS(...) PIC_PRAGMA(omp parallel)
#else
#define PIC_THREADS(...) PIC_PRAGMA(omp parallel firstprivate(__VA_ARGS__))
#endif

/** The x86-64 device shares the cores between two teams. */
static inline int pic_team_count(int64_t wanted)
{
    return (int)pic_max(pic_min(wanted, PIC_IS_GPU ? 1 << 20 : 2), 1);
}

/** OMP_TEAMS_THREAD_LIMIT if it is set. */
static inline int pic_default_team_size(void)
{
    if (omp_get_teams_thread_limit() > 0)
        return omp_get_teams_thread_limit();
    return PIC_IS_GPU ? 256 : (omp_get_num_procs() + 1) / 2;
}

/** Returns the old value. */
PIC_INLINE uint32_t pic_atomic_fetch_add32(uint32_t *sum, uint32_t value)
{
    uint32_t old;
#pragma omp atomic capture
    {
        old = *sum;
        *sum += value;
    }
    return old;
}

/** Adds to a 64-bit sum that is kept in two halves. A GPU's shared memory adds 32 bits in one
 *  instruction, and 64 only in a loop. */
PIC_INLINE void pic_atomic_add_halves(uint32_t *low, uint32_t *high, uint64_t value)
{
    const uint32_t carried =
        (uint32_t)((value + pic_atomic_fetch_add32(low, (uint32_t)value)) >> 32);
    if (carried)
        pic_atomic_fetch_add32(high, carried);
}
