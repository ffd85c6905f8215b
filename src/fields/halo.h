/* The plan behind an exchange: which stored node mirrors which, here and on other ranks. */
#pragma once

#include "fields/layout.h"

/** A node that mirrors another, and that owner, both on this rank. */
typedef struct {
    int64_t copy, owner;
} pic_node_pair;

/** Nodes listed rank by rank, in the order in which the other side lists them. */
typedef struct {
    int total;
    int *count, *start;   /* for each rank */
    const int64_t *index; /* device */
    uint64_t *buffer;     /* for messages; PIC_HALO_BATCH values for each node */
} pic_halo_side;

enum { PIC_HALO_BATCH = 4 }; /* components in one message */

struct pic_halo {
    pic_device device;
    int64_t pair_count;
    const pic_node_pair *pairs; /* device */
    pic_halo_side copies;       /* our copies of other ranks' nodes */
    pic_halo_side owners;       /* our nodes that other ranks copy */
    MPI_Request *requests;
};

/** Within one layout, the copies are its ghosts and shared nodes. Between two layouts of a grid,
 *  they are the nodes that the first owns. Collective. Destroy it even after a failure. */
pic_status pic_halo_create(pic_halo **out, const pic_layout *of_copies, const pic_layout *of_owners,
                           pic_error *err);
void pic_halo_destroy(pic_halo *halo);

/** Moves a copy's count to its owner. A count of 0 is common, and saves an atomic. */
PIC_INLINE void pic_sum_pair(uint64_t *counts, const pic_node_pair *pair)
{
    if (counts[pair->copy]) {
        pic_atomic_add(&counts[pair->owner], counts[pair->copy]);
        counts[pair->copy] = 0;
    }
}
