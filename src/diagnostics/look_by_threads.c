/* Each thread gathers moments in a cache of nodes, since atomics are slow on a host. A node's place
 * in it is its position modulo a block that holds a whole tile, so sorted particles evict little. */
#include <stdlib.h>

#include "diagnostics/look.h"

enum { SLOT_BITS = 12, SLOTS = 1 << SLOT_BITS, LEAST_SHARED = 4096 /* particles */ };

typedef struct {
    pic_term_counts sums[SLOTS];
    int64_t node[SLOTS]; /* 1 + its index, or 0 */
    uint64_t histograms[];
} cache;

PIC_INLINE void write_back(const pic_look *look, cache *c, int slot)
{
    if (c->node[slot])
        pic_add_to_node(look->counts, c->node[slot] - 1, c->sums[slot]);
    c->sums[slot] = (pic_term_counts){0};
}

PIC_INLINE void look_at(const pic_look *shared, const pic_group *stored, int64_t first, int64_t end,
                        cache *c, int dims, bool is_external)
{
    const pic_look look = *shared; /* copies, which no store can change */
    const pic_group group = *stored;
    const int bits = SLOT_BITS / dims;
    for (int64_t i = first; i < end; i++) {
        if (group.weight[i] == 0)
            continue;
        pic_sighting seen;
        pic_sight(&look, &group, i, dims, is_external, &seen);
        pic_bin_energy(&look, &seen, c->histograms, false);
        if (!look.counts)
            continue;
#pragma GCC unroll 8
        for (int k = 0; k < 1 << dims; k++) {
            const int64_t node = 1 + seen.index + pic_corner_offset(k, look.motion.stride);
            int slot = 0;
            for (int axis = 0; axis < dims; axis++)
                slot |= ((seen.cell[axis] + (k >> axis & 1)) & ((1 << bits) - 1)) << bits * axis;
            if (__builtin_expect(c->node[slot] != node, 0)) {
                write_back(shared, c, slot);
                c->node[slot] = node;
            }
            c->sums[slot] += pic_corner_counts(&seen, k, dims);
        }
    }
}

static bool look_at_share(const pic_look *look, const pic_group *group, int dims)
{
    const int64_t count = (int64_t)group->count, thread = omp_get_thread_num();
    const int64_t first = count * thread / omp_get_num_threads();
    const int64_t end = count * (thread + 1) / omp_get_num_threads();
    const size_t bytes = (sizeof(cache) + look->histogram_size * sizeof(uint64_t) + 63) / 64 * 64;
    cache *c = aligned_alloc(64, bytes);
    if (!c)
        return false;
    memset(c->node, 0, bytes - sizeof c->sums);
#define LOOK(DIMS, IS_EXTERNAL)                                                                    \
    if (dims == (DIMS) && look->motion.is_external == (IS_EXTERNAL))                               \
    look_at(look, group, first, end, c, DIMS, IS_EXTERNAL)
    PIC_EACH_SPECIALISATION(LOOK);
    for (int slot = 0; slot < SLOTS; slot++)
        if (c->node[slot])
            write_back(look, c, slot);
    for (int64_t k = 0; k < look->histogram_size; k++)
        if (c->histograms[k])
            pic_atomic_add(&look->histograms[k], c->histograms[k]);
    free(c);
    return true;
}

bool pic_look_by_threads(const pic_look *look, const pic_group *group, int dims)
{
    bool has_memory = true;
#pragma omp parallel if (group->count > LEAST_SHARED) reduction(&& : has_memory)
    has_memory = look_at_share(look, group, dims);
    return has_memory;
}
