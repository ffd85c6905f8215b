/* Nodal data on a rank's boxes, in device memory. */
#pragma once

#include "fields/layout.h"

/** Component c of the node at `index` is element c * component_stride + index * node_stride. */
typedef struct {
    const pic_layout *layout;
    int components;
    int64_t component_stride, node_stride;
    union {
        double *values;
        uint64_t *counts; /* fixed-point deposits */
    };
} pic_multifab;

/** Zeroed, with one array for each component. On failure it is empty, and safe to free. */
pic_multifab pic_multifab_planar(const pic_layout *layout, int components, pic_error *err);

/** The same, with each node's components side by side, padded to pic_vector_width. */
pic_multifab pic_multifab_vectors(const pic_layout *layout, int components, pic_error *err);

void pic_multifab_free(pic_multifab *fab);

/** Three components take the room of four, so that a node is one vector load. */
PIC_INLINE int pic_vector_width(int components)
{
    return components == 3 ? 4 : components;
}

/** How many 8-byte elements it holds. */
int64_t pic_multifab_size(const pic_multifab *fab);

/** A view of one component, which shares the data. */
pic_multifab pic_multifab_component(const pic_multifab *fab, int component);

/* The exchanges. All are collective. */

/** Gives the copies and ghosts of each node its owner's value. */
void pic_multifab_fill_ghosts(const pic_multifab *fab);

/** Adds the counts in the copies and ghosts of each node to its owner's, and zeroes them. */
void pic_multifab_sum_ghosts(const pic_multifab *fab);

/** The same for values, in no fixed order. */
void pic_multifab_sum_real_ghosts(const pic_multifab *fab);

/** Sets the owned nodes of `to` from a like multifab on another layout, by pic_halo_create's plan.
 */
void pic_multifab_remap(const pic_halo *plan, const pic_multifab *to, const pic_multifab *from);

/** Sums 64-bit words in device memory over all ranks. `staging` is pinned room for them, or
 * NULL where MPI reaches the device. */
void pic_combine_words(const pic_layout *layout, void *words, void *staging, int64_t count,
                       MPI_Datatype type);
