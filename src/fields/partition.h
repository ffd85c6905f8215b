/* Which rank owns which boxes. */
#pragma once

#include "fields/boxes.h"

/** Rank r owns the boxes from first[r] to just before first[r + 1], which may be none. */
typedef struct {
    pic_boxes boxes;
    uint32_t *first; /* host */
} pic_partition;

/* After a failure these two give one whose `first` is NULL. */
pic_partition pic_partition_evenly(const pic_boxes *boxes, pic_error *err);
pic_partition pic_partition_copy(const pic_partition *partition, pic_error *err);
void pic_partition_free(pic_partition *partition);

/** Of two partitions of one grid among the same ranks. */
bool pic_partitions_match(const pic_partition *one, const pic_partition *other);

/** The last k in [0, count] with start[k] <= item, where `start` never falls and begins at 0. */
PIC_INLINE int pic_run_holding(const uint32_t *start, int count, int64_t item)
{
    int low = 0;
    for (int high = count; low < high;) {
        const int middle = low + (high - low + 1) / 2;
        if (start[middle] <= item)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

PIC_INLINE int pic_owner_of(const pic_partition *partition, int box)
{
    return pic_run_holding(partition->first, partition->boxes.ranks - 1, box);
}
