#include "fields/partition.h"

#include <stdlib.h>
#include <string.h>

pic_partition pic_partition_evenly(const pic_boxes *boxes, pic_error *err)
{
    const pic_partition even = {*boxes, pic_alloc(boxes->ranks + 1, sizeof *even.first, err)};
    for (int rank = 0; even.first && rank <= boxes->ranks; rank++)
        even.first[rank] = pic_first_box(boxes, rank);
    return even;
}

pic_partition pic_partition_copy(const pic_partition *partition, pic_error *err)
{
    const pic_partition copy = pic_partition_evenly(&partition->boxes, err);
    if (copy.first && partition->first)
        memcpy(copy.first, partition->first, (copy.boxes.ranks + 1) * sizeof *copy.first);
    return copy;
}

void pic_partition_free(pic_partition *partition)
{
    free(partition->first);
    partition->first = NULL;
}

bool pic_partitions_match(const pic_partition *one, const pic_partition *other)
{
    return !memcmp(one->boxes.pieces, other->boxes.pieces, sizeof one->boxes.pieces) &&
           !memcmp(one->first, other->first, (one->boxes.ranks + 1) * sizeof *one->first);
}
