#include "particles/migrate.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/team.h"
#include "fields/halo.h"

enum { MIGRATION_TAG = 1 }; /* ghosts travel under 0 */

pic_status pic_migration_create(pic_migration *migration, const pic_layout *layout, pic_error *err)
{
    const pic_device *device = &layout->device;
    const size_t ranks = layout->ranks;
    *migration =
        (pic_migration){.layout = layout,
                        .directory = {.boxes = {.ranks = layout->ranks}},
                        .device_counts = pic_device_zeros(device, 4 * ranks, sizeof(uint32_t), err),
                        .counts = pic_pinned_alloc(device, 2 * ranks, sizeof(int), err),
                        .incoming = pic_alloc(2 * ranks, sizeof(int), err),
                        .neighbours = pic_alloc(ranks, sizeof(int), err),
                        .requests = pic_alloc(ranks, sizeof(MPI_Request), err),
                        .messages = pic_alloc(ranks, sizeof(MPI_Message), err)};
    migration->device_directory =
        pic_device_clone(device, &migration->directory, 1, sizeof migration->directory, err);
    MPI_Type_contiguous(sizeof(pic_particle), MPI_BYTE, &migration->record);
    MPI_Type_commit(&migration->record);
    PIC_TRY(err->status);
    migration->starts = migration->counts + ranks;
    for (int rank = 0; rank < layout->shape.boxes.ranks; rank++)
        if (layout->halo->copies.count[rank] || layout->halo->owners.count[rank])
            migration->neighbours[migration->neighbour_count++] = rank;
    return PIC_OK;
}

void pic_migration_release(pic_migration *migration)
{
    pic_message_free(&migration->layout->device, migration->out.records);
    pic_message_free(&migration->layout->device, migration->in.records);
    migration->out = migration->in = (pic_record_list){0};
}

void pic_migration_destroy(pic_migration *migration)
{
    if (!migration->layout)
        return;
    const pic_device *device = &migration->layout->device;
    pic_migration_release(migration);
    pic_device_free(device, migration->directory.first);
    pic_device_free(device, migration->device_directory);
    pic_device_free(device, migration->device_counts);
    pic_pinned_free(device, migration->counts);
    free(migration->incoming);
    free(migration->neighbours);
    free((void *)migration->requests);
    free((void *)migration->messages);
    MPI_Type_free(&migration->record);
    *migration = (pic_migration){0};
}

pic_status pic_migration_redirect(pic_migration *migration, const pic_partition *owners,
                                  pic_error *err)
{
    const pic_device *device = &migration->layout->device;
    pic_device_free(device, migration->directory.first);
    migration->directory = (pic_directory){
        owners->boxes, pic_device_clone(device, owners->first, owners->boxes.ranks + 1,
                                        sizeof *owners->first, err)};
    pic_upload(device, migration->device_directory, &migration->directory,
               sizeof migration->directory);
    return err->status;
}

/* Its contents are not kept. After a failure it is empty. */
static bool resize(const pic_migration *migration, pic_record_list *list, int64_t count,
                   pic_error *err)
{
    if (count > list->capacity) {
        const int64_t capacity = count + count / 4 + 64;
        pic_message_free(&migration->layout->device, list->records);
        if (count > INT_MAX)
            pic_fail(err, PIC_ERR_MEMORY, "over 2^31 particles would reach one rank in a step");
        list->records = count > INT_MAX ? NULL
                                        : pic_message_alloc(&migration->layout->device, capacity,
                                                            sizeof(pic_particle), err);
        list->capacity = list->records ? capacity : 0;
    }
    list->count = count <= list->capacity ? count : 0;
    return list->count == count;
}

static int64_t add_up(const int *counts, int *starts, int ranks)
{
    int64_t total = 0;
    for (int rank = 0; rank < ranks; total += counts[rank++])
        starts[rank] = (int)total;
    return total;
}

static void pack_on_host(pic_migration *migration, const pic_particle *records, int64_t count)
{
    const int ranks = migration->layout->ranks;
    for (int64_t k = 0; k < count; k++)
        if (pic_is_live(records[k].weight))
            migration->counts[pic_rank_of(&migration->directory, &records[k])]++;
    int *next = migration->incoming;
    add_up(migration->counts, next, ranks);
    for (int64_t k = 0; k < count; k++)
        if (pic_is_live(records[k].weight))
            migration->out.records[next[pic_rank_of(&migration->directory, &records[k])]++] =
                records[k];
}

/* Two launches and no copy: the second also reports the counts, and clears the other set. */
static void pack_on_device(pic_migration *migration, const pic_particle *records, int64_t count)
{
    const pic_device *device = &migration->layout->device;
    const pic_directory *directory = migration->device_directory;
    const int ranks = migration->layout->ranks;
    uint32_t *counts = migration->device_counts + 2 * ranks * migration->current;
    migration->current = !migration->current;
    uint32_t *next = migration->device_counts + 2 * ranks * migration->current;
    PIC_KERNEL(device, count, directory, records, counts)
    for (int64_t k = 0; k < count; k++)
        if (pic_is_live(records[k].weight))
            pic_atomic_fetch_add32(&counts[pic_rank_of(directory, &records[k])], 1);

    pic_particle *to = migration->out.records;
    int *reported = migration->counts;
    const int64_t lanes = pic_max(count, ranks);
    PIC_KERNEL(device, lanes, directory, records, counts, next, to, reported)
    for (int64_t k = 0; k < lanes; k++) {
        if (k < ranks) {
            reported[k] = (int)counts[k];
            next[k] = next[ranks + k] = 0;
        }
        if (k < count && pic_is_live(records[k].weight)) {
            const int rank = pic_rank_of(directory, &records[k]);
            uint32_t slot = pic_atomic_fetch_add32(&counts[ranks + rank], 1);
            for (int before = 0; before < rank; before++)
                slot += counts[before];
            to[slot] = records[k];
        }
    }
}

void pic_migration_pack(pic_migration *migration, const pic_particle *records, int64_t count,
                        pic_error *err)
{
    const int ranks = migration->layout->ranks;
    memset(migration->counts, 0, 2 * sizeof *migration->counts * ranks);
    if (count == 0 || err->status || !resize(migration, &migration->out, count, err))
        return;
    if (migration->layout->device.is_host)
        pack_on_host(migration, records, count);
    else
        pack_on_device(migration, records, count);
    add_up(migration->counts, migration->starts, ranks);
}

/* Takes messages that there is no room for, so that their senders go on and hear of the error. */
static void discard_messages(const pic_migration *migration)
{
    MPI_Errhandler usual;
    MPI_Comm_get_errhandler(migration->layout->comm, &usual);
    MPI_Comm_set_errhandler(migration->layout->comm, MPI_ERRORS_RETURN);
    for (int k = 0; k < migration->neighbour_count; k++)
        MPI_Mrecv(&(pic_particle){0}, 1, migration->record, &migration->messages[k],
                  MPI_STATUS_IGNORE);
    MPI_Comm_set_errhandler(migration->layout->comm, usual);
    MPI_Errhandler_free(&usual);
}

int64_t pic_migration_swap_nearby(pic_migration *migration, pic_error *err)
{
    MPI_Comm comm = migration->layout->comm;
    const int count = migration->neighbour_count;
    for (int k = 0; k < count; k++) {
        const int rank = migration->neighbours[k];
        MPI_Isend(migration->counts[rank] ? migration->out.records + migration->starts[rank] : NULL,
                  migration->counts[rank], migration->record, rank, MIGRATION_TAG, comm,
                  &migration->requests[k]);
        migration->counts[rank] = 0;
    }
    int *sizes = migration->incoming, *starts = sizes + migration->layout->ranks;
    for (int k = 0; k < count; k++) {
        MPI_Status status;
        MPI_Mprobe(migration->neighbours[k], MIGRATION_TAG, comm, &migration->messages[k], &status);
        MPI_Get_count(&status, migration->record, &sizes[k]);
    }
    if (resize(migration, &migration->in, add_up(sizes, starts, count), err))
        for (int k = 0; k < count; k++)
            MPI_Mrecv(sizes[k] ? migration->in.records + starts[k] : NULL, sizes[k],
                      migration->record, &migration->messages[k], MPI_STATUS_IGNORE);
    else
        discard_messages(migration);
    MPI_Waitall(count, migration->requests, MPI_STATUSES_IGNORE);
    return add_up(migration->counts, starts, migration->layout->ranks);
}

pic_status pic_migration_swap_rest(pic_migration *migration, pic_error *err)
{
    const pic_layout *layout = migration->layout;
    int *sizes = migration->incoming, *starts = sizes + layout->ranks;
    MPI_Alltoall(migration->counts, 1, MPI_INT, sizes, 1, MPI_INT, layout->comm);
    resize(migration, &migration->in, add_up(sizes, starts, layout->ranks), err);
    if (pic_agree(layout->comm, err) == PIC_OK)
        MPI_Alltoallv(migration->out.records, migration->counts, migration->starts,
                      migration->record, migration->in.records, sizes, starts, migration->record,
                      layout->comm);
    else
        migration->in.count = 0;
    return err->status;
}
