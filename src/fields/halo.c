#include "fields/halo.h"

#include <stdlib.h>

/* A copy, and where its owner is. */
typedef struct {
    int rank;
    pic_node_pair pair;
} link;

/* False for ghosts behind a wall, which mirror nothing. */
static bool find_owner(const pic_shape *shape, int64_t index, const pic_layout *of_owners,
                       link *found)
{
    const pic_boxes *boxes = &of_owners->shape.boxes;
    int node[3], cell[3];
    pic_node_at(shape, index, node);
    if (!pic_wrap_node(&boxes->grid, node))
        return false;
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = (int)pic_min(node[axis], boxes->grid.cells[axis] - 1);
    const int box = pic_box_of_cell(boxes, cell);
    found->rank = pic_owner_of(&of_owners->partition, box);
    pic_shape theirs = of_owners->shape;
    theirs.first_box = (int)of_owners->partition.first[found->rank];
    found->pair = (pic_node_pair){index, pic_patch_origin(&theirs, box - theirs.first_box)};
    for (int axis = 0; axis < 3; axis++)
        found->pair.owner += (int64_t)node[axis] * theirs.stride[axis];
    return true;
}

static int by_rank_then_index(const void *left, const void *right)
{
    const link *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank - b->rank;
    return (a->pair.copy > b->pair.copy) - (a->pair.copy < b->pair.copy);
}

static link *list_links(const pic_layout *of_copies, const pic_layout *of_owners, int64_t *count,
                        pic_error *err)
{
    const pic_shape *shape = &of_copies->shape;
    const unsigned wanted = of_copies == of_owners ? 0 : PIC_NODE_OWNED;
    uint8_t *flags = err->status ? NULL : pic_alloc(shape->nodes, sizeof *flags, err);
    *count = 0;
    if (!flags)
        return NULL;
    pic_download(&of_copies->device, flags, of_copies->flags, shape->nodes * sizeof *flags);
    int64_t most = 0;
    for (int64_t index = 0; index < shape->nodes; index++)
        most += (flags[index] & PIC_NODE_OWNED) == wanted;
    link *links = pic_alloc(most, sizeof *links, err);
    for (int64_t index = 0; links && index < shape->nodes; index++)
        if ((flags[index] & PIC_NODE_OWNED) == wanted)
            *count += find_owner(shape, index, of_owners, &links[*count]);
    if (links)
        qsort(links, *count, sizeof *links, by_rank_then_index);
    free(flags);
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
    side->buffer = pic_message_alloc(device, side->total, PIC_HALO_BATCH * sizeof(uint64_t), err);
}

/* Splits the links into local pairs and remote copies, and tells each owner what we copy. */
static void build(pic_halo *halo, const pic_layout *layout, const link *links, int64_t count,
                  pic_error *err)
{
    pic_halo_side *copies = &halo->copies, *owners = &halo->owners;
    for (int64_t k = 0; k < count; k++)
        copies->count[links[k].rank] += links[k].rank != layout->grid_rank;
    MPI_Alltoall(copies->count, 1, MPI_INT, owners->count, 1, MPI_INT, layout->grid_comm);
    add_up(copies, layout->shape.boxes.ranks);
    add_up(owners, layout->shape.boxes.ranks);

    pic_node_pair *pairs = pic_alloc(count - copies->total, sizeof *pairs, err);
    int64_t *ours = pic_alloc(copies->total, sizeof *ours, err);
    int64_t *theirs = pic_alloc(copies->total, sizeof *theirs, err);
    int64_t *wanted = pic_alloc(owners->total, sizeof *wanted, err);
    if (pic_agree(layout->grid_comm, err) == PIC_OK) {
        for (int64_t k = 0, remote = 0; k < count; k++) {
            if (links[k].rank == layout->grid_rank) {
                pairs[halo->pair_count++] = links[k].pair;
            } else {
                ours[remote] = links[k].pair.copy;
                theirs[remote++] = links[k].pair.owner;
            }
        }
        MPI_Alltoallv(theirs, copies->count, copies->start, MPI_INT64_T, wanted, owners->count,
                      owners->start, MPI_INT64_T, layout->grid_comm);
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

pic_status pic_halo_create(pic_halo **out, const pic_layout *of_copies, const pic_layout *of_owners,
                           pic_error *err)
{
    const int ranks = of_copies->shape.boxes.ranks;
    pic_halo *halo = *out = pic_alloc(1, sizeof *halo, err);
    if (halo) {
        halo->device = of_copies->device;
        halo->copies.count = pic_alloc(ranks, sizeof(int), err);
        halo->copies.start = pic_alloc(ranks, sizeof(int), err);
        halo->owners.count = pic_alloc(ranks, sizeof(int), err);
        halo->owners.start = pic_alloc(ranks, sizeof(int), err);
        halo->requests = pic_alloc(ranks, 2 * sizeof(MPI_Request), err);
    }
    int64_t count;
    link *links = list_links(of_copies, of_owners, &count, err);
    if (pic_agree(of_copies->grid_comm, err) == PIC_OK && halo)
        build(halo, of_copies, links, count, err);
    free(links);
    return pic_agree(of_copies->grid_comm, err);
}

static void free_side(const pic_device *device, const pic_halo_side *side)
{
    free(side->count);
    free(side->start);
    pic_device_free(device, side->index);
    pic_message_free(device, side->buffer);
}

void pic_halo_destroy(pic_halo *halo)
{
    if (!halo)
        return;
    free_side(&halo->device, &halo->copies);
    free_side(&halo->device, &halo->owners);
    pic_device_free(&halo->device, halo->pairs);
    free(halo->requests);
    free(halo);
}
