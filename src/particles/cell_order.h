/* Sorts of one cell's places, by one thread or by a team. All give the same order. */
#pragma once

#include "core/team.h"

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

/** Orders `count` places by rising key, and equal keys by pic_shuffle_key. All threads of a team
 *  call it, and it starts and ends with a barrier. It is Batcher's bitonic network, in the form
 *  whose comparisons all point one way, so that the places past `count` need not exist. */
PIC_INLINE void pic_sort_by_team(uint64_t *key, uint32_t *index, uint32_t count, const uint64_t *id,
                                 uint64_t salt)
{
    const uint32_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
#pragma omp barrier
    for (uint32_t sorted = 1; sorted < count; sorted *= 2) {
        for (uint32_t apart = sorted; apart > 0; apart /= 2) {
            const uint32_t flipped = apart == sorted ? 2 * apart - 1 : apart;
            for (uint32_t pair = thread, low; (low = pair + (pair & -apart)) < count;
                 pair += threads) {
                const uint32_t high = low ^ flipped;
                if (high >= count)
                    continue;
                const uint64_t low_key = key[low], high_key = key[high];
                const uint32_t i = index[low], j = index[high];
                if (low_key == high_key
                        ? pic_shuffle_key(id[i], salt) > pic_shuffle_key(id[j], salt)
                        : low_key > high_key) {
                    key[low] = high_key, key[high] = low_key;
                    index[low] = j, index[high] = i;
                }
            }
#pragma omp barrier
        }
    }
}
