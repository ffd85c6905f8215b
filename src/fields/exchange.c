/* The exchanges of multifabs. Values travel as 64-bit words, whatever they mean. */
#include "core/random.h"
#include "fields/halo.h"
#include "fields/multifab.h"

typedef enum { PACK, PACK_AND_CLEAR, UNPACK, UNPACK_AND_ADD, UNPACK_AND_ADD_REAL } transfer;

/* Moves `batch` components of a side's nodes, from `first` on, to or from its buffer. */
static void move(const pic_multifab *fab, int first, int batch, const pic_halo_side *side,
                 transfer how)
{
    const int64_t *index = side->index;
    const int64_t total = side->total, across = fab->component_stride, along = fab->node_stride;
    uint64_t *words = fab->counts + first * across, *buffer = side->buffer;
    if (total == 0)
        return;
    PIC_KERNEL(&fab->layout->device, total * batch, index, words, buffer)
    for (int64_t k = 0; k < total; k++) {
        for (int c = 0; c < batch; c++) {
            uint64_t *word = &words[c * across + index[k] * along], *slot = &buffer[k * batch + c];
            if (how == UNPACK)
                *word = *slot;
            else if (how == PACK || how == PACK_AND_CLEAR)
                *slot = *word;
            else if (*slot && how == UNPACK_AND_ADD)
                pic_atomic_add(word, *slot);
            else if (*slot)
                pic_atomic_add_real((double *)word, pic_from_bits(*slot));
            if (how == PACK_AND_CLEAR)
                *word = 0;
        }
    }
}

static void swap_buffers(const pic_layout *layout, MPI_Request *requests, int batch,
                         const pic_halo_side *from, const pic_halo_side *to)
{
    int pending = 0;
    for (int rank = 0; rank < layout->shape.boxes.ranks; rank++) {
        if (to->count[rank])
            MPI_Irecv(to->buffer + (size_t)to->start[rank] * batch, to->count[rank] * batch,
                      MPI_UINT64_T, rank, 0, layout->grid_comm, &requests[pending++]);
        if (from->count[rank])
            MPI_Isend(from->buffer + (size_t)from->start[rank] * batch, from->count[rank] * batch,
                      MPI_UINT64_T, rank, 0, layout->grid_comm, &requests[pending++]);
    }
    MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
}

/* A sum is within one multifab. */
static void exchange(const pic_halo *halo, const pic_multifab *copies, const pic_multifab *owners,
                     transfer arrival)
{
    const bool sum = arrival != UNPACK;
    const pic_layout *layout = copies->layout;
    const pic_halo_side *from = sum ? &halo->copies : &halo->owners;
    const pic_halo_side *to = sum ? &halo->owners : &halo->copies;
    const int components = copies->components;
    for (int first = 0; layout->shape.boxes.ranks > 1 && first < components;
         first += PIC_HALO_BATCH) {
        const int batch = (int)pic_min(PIC_HALO_BATCH, components - first);
        move(owners, first, batch, from, sum ? PACK_AND_CLEAR : PACK);
        swap_buffers(layout, halo->requests, batch, from, to);
        move(copies, first, batch, to, arrival);
    }

    const pic_node_pair *pairs = halo->pairs;
    const int64_t count = halo->pair_count, along = copies->node_stride;
    const int64_t across = copies->component_stride, across_owners = owners->component_stride;
    uint64_t *words = copies->counts;
    const uint64_t *owned = owners->counts;
    if (count == 0 || components == 0)
        return;
    PIC_KERNEL(&layout->device, count * components, pairs, words, owned)
    for (int64_t k = 0; k < count; k++) {
        const pic_node_pair pair = {pairs[k].copy * along, pairs[k].owner * along};
        for (int c = 0; c < components; c++) {
            uint64_t *copy = &words[c * across + pair.copy];
            if (arrival == UNPACK) {
                *copy = owned[c * across_owners + pair.owner];
            } else if (arrival == UNPACK_AND_ADD) {
                pic_sum_pair(words + c * across, &pair);
            } else if (*copy) {
                pic_atomic_add_real((double *)&words[c * across + pair.owner],
                                    pic_from_bits(*copy));
                *copy = 0;
            }
        }
    }
}

void pic_multifab_fill_ghosts(const pic_multifab *fab)
{
    exchange(fab->layout->halo, fab, fab, UNPACK);
}

void pic_multifab_sum_ghosts(const pic_multifab *fab)
{
    exchange(fab->layout->halo, fab, fab, UNPACK_AND_ADD);
}

void pic_multifab_sum_real_ghosts(const pic_multifab *fab)
{
    exchange(fab->layout->halo, fab, fab, UNPACK_AND_ADD_REAL);
}

void pic_multifab_remap(const pic_halo *plan, const pic_multifab *to, const pic_multifab *from)
{
    exchange(plan, to, from, UNPACK);
}

void pic_combine_words(const pic_layout *layout, void *words, void *staging, int64_t count,
                       MPI_Datatype type)
{
    enum { MOST_AT_ONCE = 1 << 27 };
    uint64_t *reached = staging ? staging : words;
    if (staging)
        pic_download(&layout->device, staging, words, count * sizeof *reached);
    for (int64_t done = 0; done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, reached + done, (int)pic_min(count - done, MOST_AT_ONCE), type,
                      MPI_SUM, layout->comm);
    if (staging)
        pic_upload(&layout->device, words, staging, count * sizeof *reached);
}
