/* The accumulator of every deposit on a device. A team adds its particles' shares to a window of
 * nodes in team-local memory, and then adds the window to the multifab. Each deposit supplies the
 * shares and places the window. A stray, a particle outside it, adds straight to the multifab. */
#pragma once

#include "core/random.h"
#include "core/team.h"
#include "particles/particles.h"

/** `size` sums in fixed point. Unless they are wide, the memory holds all their low halves and then
 *  all the high ones, for pic_atomic_add_halves. */
typedef struct {
    uint64_t *sums;
    int size;
    bool is_wide;
} pic_team_window;

typedef uint32_t pic_half_sum __attribute__((may_alias));

PIC_INLINE pic_half_sum *pic_half_of(pic_team_window w, int k, bool is_high)
{
    return (pic_half_sum *)w.sums + is_high * w.size + k;
}

/** The index is unsigned only here. LLVM would otherwise spend an instruction on sharing its
 *  widening with the halves. */
PIC_INLINE uint64_t *pic_wide_sum(pic_team_window w, unsigned k)
{
    return &w.sums[k];
}

PIC_INLINE void pic_clear_sum(pic_team_window w, int k)
{
    if (w.is_wide)
        *pic_wide_sum(w, k) = 0;
    else
        *pic_half_of(w, k, false) = *pic_half_of(w, k, true) = 0;
}

/** By all threads of the team, with no barrier. */
PIC_INLINE void pic_clear_window(pic_team_window w)
{
    const int threads = omp_get_num_threads();
    for (int k = omp_get_thread_num(); k < w.size; k += threads)
        pic_clear_sum(w, k);
}

PIC_INLINE void pic_add_to_sum(pic_team_window w, int k, uint64_t counts)
{
    if (w.is_wide)
        pic_atomic_add(&w.sums[k], counts);
    else
        pic_atomic_add_halves(pic_half_of(w, k, false), pic_half_of(w, k, true), counts);
}

/** Adds to the corners of the cell whose lowest node is `node`. The additions of all low halves are
 *  under way together, before the first carry is needed. */
PIC_INLINE void pic_add_to_cell(pic_team_window w, int node, const int stride[3],
                                const uint64_t share[8], int dims)
{
    if (w.is_wide) {
        for (int k = 0; k < 1 << dims; k++)
            pic_add_to_sum(w, node + pic_corner_offset(k, stride), share[k]);
        return;
    }
    uint32_t *low = pic_half_of(w, node, false), *high = pic_half_of(w, node, true), before[8];
    for (int k = 0; k < 1 << dims; k++)
        before[k] = pic_atomic_fetch_add32(&low[pic_corner_offset(k, stride)], (uint32_t)share[k]);
    for (int k = 0; k < 1 << dims; k++)
        pic_atomic_fetch_add32(&high[pic_corner_offset(k, stride)],
                               (uint32_t)((share[k] + before[k]) >> 32));
}

/** Adds sum k to its node of the multifab. `clears` leaves it ready for the next window. */
PIC_INLINE void pic_flush_sum(pic_team_window w, int k, uint64_t *node, bool clears)
{
    const uint64_t sum = w.is_wide ? *pic_wide_sum(w, k)
                                   : pic_join(*pic_half_of(w, k, true), *pic_half_of(w, k, false));
    if (sum)
        pic_atomic_add(node, sum);
    if (sum && clears)
        pic_clear_sum(w, k);
}

/** The lowest and the highest node along an axis of the window that covers a tile and `halo` cells
 *  on each side, within the box. */
PIC_INLINE void pic_window_around(const pic_tiling *tiling, const pic_box *box, int tile, int halo,
                                  int axis, int *low, int *high)
{
    const int corner = pic_tile_corner(tiling, box, tile, axis);
    *low = (int)pic_max(corner - halo, box->lo[axis]);
    *high = (int)pic_min(corner + (1 << tiling->shift) + halo, box->lo[axis] + box->cells[axis]);
}
