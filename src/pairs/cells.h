/* The live particles of a group, listed cell by cell. The particles themselves do not move. */
#pragma once

#include "particles/particles.h"

/** Device arrays. Cell k of the box (x fastest) has the places start[k] to start[k + 1] - 1. */
typedef struct {
    uint32_t *start;
    uint32_t *index; /* of each place's particle in its group */
    uint64_t *key;   /* room for sorting a cell's places */
    uint64_t capacity;
} pic_cell_list;

/** Starts from a zeroed list, or reuses one. Within a cell the order is arbitrary, so whatever uses
 *  it must sort the cell first. Not collective. */
pic_status pic_list_by_cell(pic_cell_list *list, const pic_particles *particles, int group,
                            pic_error *err);
void pic_cell_list_free(pic_cell_list *list, const pic_device *device);

/** The grid's number for cell k of a box, which is the same for any division into boxes. */
PIC_INLINE uint64_t pic_number_in_grid(const pic_grid *grid, const pic_box *box, int64_t k)
{
    int cell[3];
    pic_nth_cell(box, 0, (int[3]){0}, k, cell);
    return pic_cell_number(grid, cell);
}

/** A key that shuffles: one to one in `id`, and unrelated from one random `salt` to the next. It is
 *  the finalizer of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014). */
PIC_INLINE uint64_t pic_shuffle_key(uint64_t id, uint64_t salt)
{
    uint64_t key = id ^ salt;
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
    key = (key ^ key >> 27) * 0x94d049bb133111eb;
    return key ^ key >> 31;
}

PIC_INLINE void pic_sift_down(uint64_t *key, uint32_t *index, int64_t parent, int64_t count,
                              uint64_t sifted_key, uint32_t sifted_index)
{
    for (int64_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && key[child] < key[child + 1];
        if (key[child] <= sifted_key)
            break;
        key[parent] = key[child];
        index[parent] = index[child];
    }
    key[parent] = sifted_key;
    index[parent] = sifted_index;
}

/** Orders `count` places by rising key, in one thread and in place: a heapsort. */
PIC_INLINE void pic_sort_by_key(uint64_t *key, uint32_t *index, int64_t count)
{
    for (int64_t parent = count / 2; parent-- > 0;)
        pic_sift_down(key, index, parent, count, key[parent], index[parent]);
    for (int64_t last = count - 1; last > 0; last--) {
        const uint64_t last_key = key[last];
        const uint32_t last_index = index[last];
        key[last] = key[0];
        index[last] = index[0];
        pic_sift_down(key, index, 0, last, last_key, last_index);
    }
}

/** Orders `count` places by pic_shuffle_key, in one thread and in linear time. The keys are
 * uniform, so a counting sort into `count` buckets leaves little for an insertion sort to do.
 * Meanwhile the low half of each word of `key` counts a bucket, and the high half holds an index.
 */
PIC_INLINE void pic_shuffle(uint64_t *key, uint32_t *index, int64_t count, const uint64_t *id,
                            uint64_t salt)
{
    const bool has_buckets = count > 4;
    if (has_buckets) {
        for (int64_t k = 0; k < count; k++)
            key[k] = 0;
        for (int64_t k = 0; k < count; k++)
            key[(pic_shuffle_key(id[index[k]], salt) >> 32) * count >> 32]++;
        for (uint64_t k = 0, sum = 0; k < (uint64_t)count; k++) {
            sum += key[k];
            key[k] = sum - key[k];
        }
        for (int64_t k = 0; k < count; k++) {
            const uint64_t bucket = (pic_shuffle_key(id[index[k]], salt) >> 32) * count >> 32;
            const uint32_t place = (uint32_t)key[bucket]++;
            key[place] |= (uint64_t)index[k] << 32;
        }
    }
    for (int64_t k = 0; k < count; k++) {
        const uint32_t i = has_buckets ? (uint32_t)(key[k] >> 32) : index[k];
        const uint64_t own = pic_shuffle_key(id[i], salt);
        int64_t place = k;
        for (; place > 0 && key[place - 1] > own; place--) {
            key[place] = key[place - 1];
            index[place] = index[place - 1];
        }
        key[place] = own;
        index[place] = i;
    }
}
