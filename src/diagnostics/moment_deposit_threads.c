/* Each thread gathers moments in a cache of nodes, since atomics are slow on a host. A node's place
 * in it is its position modulo a block. That holds all of a small box, whose particles are seldom
 * sorted, and else a tile with its strays. The windows of particles/thread_windows.h span whole
 * planes, which at 64 bytes a node would take too much memory on a large grid. */
#include <stdlib.h>

#include "diagnostics/moment_deposit.h"

enum { MOST_SLOT_BITS = 17, LEAST_SHARED = 4096 /* particles */ };

typedef struct {
    int bits[3];           /* of the block's width */
    pic_term_counts *sums; /* NULL for a lone thread, which needs no cache */
    int64_t *node;         /* 1 + each slot's index, or 0 */
    uint64_t *histograms;
} cache;

PIC_INLINE void add_to_node(uint64_t *counts, int64_t index, pic_term_counts amounts)
{
    for (int k = 0; k < PIC_MOMENTS; k++)
        if (amounts[k])
            pic_atomic_add(&counts[PIC_TERM_WIDTH * index + k], amounts[k]);
}

PIC_INLINE pic_term_counts *slot_for(const pic_moment_deposit *deposit, const cache *c,
                                     const pic_particle_moments *moments, int corner, int dims)
{
    const int64_t node = moments->index + pic_corner_offset(corner, deposit->motion.stride);
    if (!c->sums)
        return (pic_term_counts *)deposit->counts + node;
    int slot = 0;
    for (int axis = dims - 1; axis >= 0; axis--)
        slot = slot << c->bits[axis] |
               ((moments->cell[axis] + (corner >> axis & 1)) & ((1 << c->bits[axis]) - 1));
    if (__builtin_expect(c->node[slot] != 1 + node, 0)) {
        if (c->node[slot])
            add_to_node(deposit->counts, c->node[slot] - 1, c->sums[slot]);
        c->sums[slot] = (pic_term_counts){0};
        c->node[slot] = 1 + node;
    }
    return &c->sums[slot];
}

PIC_INLINE void deposit_run(const pic_moment_deposit *shared, const pic_container *stored,
                            int64_t first, int64_t end, cache c, int dims, bool is_external)
{
    const pic_moment_deposit deposit = *shared; /* copies, which no store can change */
    const pic_container container = *stored;
    for (int64_t i = first; i < end; i++) {
        if (pic_is_invalid(container.weight[i]))
            continue;
        pic_particle_moments moments;
        pic_moments_of_particle(&deposit, &container, i, dims, is_external, &moments);
        for (int k = 0; k < deposit.histogram_count; k++)
            if (pic_is_in_region(&deposit, &moments, k))
                c.histograms[pic_histogram_bin(&deposit, &moments, k)] +=
                    pic_round_to_count(moments.counts[PIC_MOMENT_NUMBER]);
        if (!deposit.counts)
            continue;
#pragma GCC unroll 8
        for (int k = 0; k < 1 << dims; k++)
            *slot_for(&deposit, &c, &moments, k, dims) += pic_corner_counts(&moments, k, dims);
    }
}

static bool deposit_share(const pic_moment_deposit *deposit, const pic_container *container,
                          int dims)
{
    const int64_t count = (int64_t)container->count, thread = omp_get_thread_num();
    const int threads = omp_get_num_threads();
    cache c = {0};
    size_t slots = threads > 1 && deposit->counts;
    for (int axis = 0; axis < dims; axis++) {
        c.bits[axis] = (int)pic_min(32 - __builtin_clz(container->box.cells[axis]),
                                    (MOST_SLOT_BITS + dims - 1 - axis) / dims);
        slots <<= c.bits[axis];
    }
    c.sums = slots ? aligned_alloc(sizeof *c.sums, slots * sizeof *c.sums) : NULL;
    c.node = calloc(slots + deposit->histogram_size + 1, sizeof *c.node);
    const bool has_memory = c.node && (c.sums || !slots);
    if (has_memory) {
        c.histograms = (uint64_t *)&c.node[slots];
        const int64_t first = count * thread / threads, end = count * (thread + 1) / threads;
#define DEPOSIT(DIMS, IS_EXTERNAL) deposit_run(deposit, container, first, end, c, DIMS, IS_EXTERNAL)
        PIC_FOR_PUSH_KIND(dims, deposit->motion.is_external, DEPOSIT);
        for (size_t slot = 0; slot < slots; slot++)
            if (c.node[slot])
                add_to_node(deposit->counts, c.node[slot] - 1, c.sums[slot]);
        for (int64_t k = 0; k < deposit->histogram_size; k++)
            if (c.histograms[k])
                pic_atomic_add(&deposit->histograms[k], c.histograms[k]);
    }
    free(c.sums);
    free(c.node);
    return has_memory;
}

bool pic_deposit_moments_by_threads(const pic_moment_deposit *deposit,
                                    const pic_container *container, int dims)
{
    bool has_memory = true;
#pragma omp parallel if (container->count > LEAST_SHARED) reduction(&& : has_memory)
    has_memory = deposit_share(deposit, container, dims);
    return has_memory;
}
