#include "fields/halo.h"

#include <stdlib.h>

/* A stored node that is not owned, and where its owner is. */
typedef struct {
    int rank;
    pic_node_pair pair;
} link;

/* False for ghosts behind a wall, which mirror nothing. */
static bool find_owner(const pic_shape *shape, int64_t index, link *found)
{
    const pic_boxes *boxes = &shape->boxes;
    int node[3], cell[3];
    pic_node_at(shape, index, node);
    if (!pic_wrap_node(&boxes->grid, node))
        return false;
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = (int)pic_min(node[axis], boxes->grid.cells[axis] - 1);
    const int box = pic_box_of_cell(boxes, cell);
    found->rank = pic_box_owner(boxes, box);
    const pic_shape theirs = pic_shape_of_rank(boxes, found->rank);
    found->pair = (pic_node_pair){index, pic_patch_origin(&theirs, box - theirs.first_box)};
    for (int axis = 0; axis < 3; axis++)
        found->pair.owner += (int64_t)node[axis] * shape->stride[axis];
    return true;
}

static int by_rank_then_index(const void *left, const void *right)
{
    const link *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank - b->rank;
    return (a->pair.copy > b->pair.copy) - (a->pair.copy < b->pair.copy);
}

static link *list_links(const pic_shape *shape, const uint8_t *flags, int64_t *count,
                        pic_error *err)
{
    int64_t most = 0;
    for (int64_t index = 0; index < shape->nodes; index++)
        most += !(flags[index] & PIC_NODE_OWNED);
    link *links = pic_alloc(most, sizeof *links, err);
    *count = 0;
    if (!links)
        return NULL;
    for (int64_t index = 0; index < shape->nodes; index++)
        if (!(flags[index] & PIC_NODE_OWNED))
            *count += find_owner(shape, index, &links[*count]);
    qsort(links, *count, sizeof *links, by_rank_then_index);
    return links;
}

static void add_up(pic_halo_side *side, int ranks)
{
    for (int rank = 0; rank < ranks; rank++) {
        side->start[rank] = side->total;
        side->total += side->count[rank];
    }
}

static void finish_side(const pic_device *device, pic_halo_side *side, const int64_t *index,
                        pic_error *err)
{
    side->index = pic_device_clone(device, index, side->total, sizeof *index, err);
    side->buffer = pic_pinned_alloc(device, side->total, PIC_HALO_BATCH * sizeof(uint64_t), err);
}

/* Splits the links into local pairs and remote copies, and tells each owner what we copy. */
static void build(pic_layout *layout, const link *links, int64_t count, pic_error *err)
{
    pic_halo *halo = layout->halo;
    pic_halo_side *copies = &halo->copies, *owners = &halo->owners;
    for (int64_t k = 0; k < count; k++)
        copies->count[links[k].rank] += links[k].rank != layout->rank;
    MPI_Alltoall(copies->count, 1, MPI_INT, owners->count, 1, MPI_INT, layout->comm);
    add_up(copies, layout->ranks);
    add_up(owners, layout->ranks);

    pic_node_pair *pairs = pic_alloc(count - copies->total, sizeof *pairs, err);
    int64_t *ours = pic_alloc(copies->total, sizeof *ours, err);
    int64_t *theirs = pic_alloc(copies->total, sizeof *theirs, err);
    int64_t *wanted = pic_alloc(owners->total, sizeof *wanted, err);
    if (pic_agree(layout->comm, err) == PIC_OK) {
        for (int64_t k = 0, remote = 0; k < count; k++) {
            if (links[k].rank == layout->rank) {
                pairs[halo->pair_count++] = links[k].pair;
            } else {
                ours[remote] = links[k].pair.copy;
                theirs[remote++] = links[k].pair.owner;
            }
        }
        MPI_Alltoallv(theirs, copies->count, copies->start, MPI_INT64_T, wanted, owners->count,
                      owners->start, MPI_INT64_T, layout->comm);
        halo->pairs =
            pic_device_clone(&layout->device, pairs, halo->pair_count, sizeof *pairs, err);
        finish_side(&layout->device, copies, ours, err);
        finish_side(&layout->device, owners, wanted, err);
    }
    free(pairs);
    free(ours);
    free(theirs);
    free(wanted);
}

pic_status pic_halo_create(pic_layout *layout, const uint8_t *flags, pic_error *err)
{
    pic_halo *halo = layout->halo = pic_alloc(1, sizeof *halo, err);
    if (halo) {
        halo->copies.count = pic_alloc(layout->ranks, sizeof(int), err);
        halo->copies.start = pic_alloc(layout->ranks, sizeof(int), err);
        halo->owners.count = pic_alloc(layout->ranks, sizeof(int), err);
        halo->owners.start = pic_alloc(layout->ranks, sizeof(int), err);
        halo->requests = pic_alloc(layout->ranks, 2 * sizeof(MPI_Request), err);
    }
    int64_t count;
    link *links = list_links(&layout->shape, flags, &count, err);
    if (pic_agree(layout->comm, err) == PIC_OK && halo)
        build(layout, links, count, err);
    free(links);
    return pic_agree(layout->comm, err);
}

static void free_side(const pic_device *device, const pic_halo_side *side)
{
    free(side->count);
    free(side->start);
    pic_device_free(device, side->index);
    pic_pinned_free(device, side->buffer);
}

void pic_halo_destroy(pic_layout *layout)
{
    pic_halo *halo = layout->halo;
    if (!halo)
        return;
    free_side(&layout->device, &halo->copies);
    free_side(&layout->device, &halo->owners);
    pic_device_free(&layout->device, halo->pairs);
    free(halo->requests);
    free(halo);
    layout->halo = NULL;
}
