#include "particles/migrate.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/team.h"
#include "fields/halo.h"

enum { MAIL_TAG = 1 }; /* ghosts travel under 0 */

pic_status pic_mail_create(pic_mail *mail, const pic_layout *layout, pic_error *err)
{
    const pic_device *device = &layout->device;
    const size_t ranks = layout->ranks;
    *mail = (pic_mail){.layout = layout,
                       .directory = {.boxes = {.ranks = layout->ranks}},
                       .device_counts = pic_device_zeros(device, 4 * ranks, sizeof(uint32_t), err),
                       .counts = pic_pinned_alloc(device, 2 * ranks, sizeof(int), err),
                       .incoming = pic_alloc(2 * ranks, sizeof(int), err),
                       .neighbours = pic_alloc(ranks, sizeof(int), err),
                       .requests = pic_alloc(ranks, sizeof(MPI_Request), err),
                       .messages = pic_alloc(ranks, sizeof(MPI_Message), err)};
    mail->device_directory =
        pic_device_clone(device, &mail->directory, 1, sizeof mail->directory, err);
    MPI_Type_contiguous(sizeof(pic_particle), MPI_BYTE, &mail->record);
    MPI_Type_commit(&mail->record);
    PIC_TRY(err->status);
    mail->starts = mail->counts + ranks;
    for (int rank = 0; rank < layout->shape.boxes.ranks; rank++)
        if (layout->halo->copies.count[rank] || layout->halo->owners.count[rank])
            mail->neighbours[mail->neighbour_count++] = rank;
    return PIC_OK;
}

void pic_mail_release(pic_mail *mail)
{
    pic_message_free(&mail->layout->device, mail->out.records);
    pic_message_free(&mail->layout->device, mail->in.records);
    mail->out = mail->in = (pic_parcel){0};
}

void pic_mail_destroy(pic_mail *mail)
{
    if (!mail->layout)
        return;
    const pic_device *device = &mail->layout->device;
    pic_mail_release(mail);
    pic_device_free(device, mail->directory.first);
    pic_device_free(device, mail->device_directory);
    pic_device_free(device, mail->device_counts);
    pic_pinned_free(device, mail->counts);
    free(mail->incoming);
    free(mail->neighbours);
    free((void *)mail->requests);
    free((void *)mail->messages);
    MPI_Type_free(&mail->record);
    *mail = (pic_mail){0};
}

pic_status pic_mail_redirect(pic_mail *mail, const pic_partition *owners, pic_error *err)
{
    const pic_device *device = &mail->layout->device;
    pic_device_free(device, mail->directory.first);
    mail->directory = (pic_directory){owners->boxes, pic_device_clone(device, owners->first,
                                                                      owners->boxes.ranks + 1,
                                                                      sizeof *owners->first, err)};
    pic_upload(device, mail->device_directory, &mail->directory, sizeof mail->directory);
    return err->status;
}

/* Its contents are not kept. After a failure it is empty. */
static bool resize(const pic_mail *mail, pic_parcel *parcel, int64_t count, pic_error *err)
{
    if (count > parcel->capacity) {
        const int64_t capacity = count + count / 4 + 64;
        pic_message_free(&mail->layout->device, parcel->records);
        if (count > INT_MAX)
            pic_fail(err, PIC_ERR_MEMORY, "over 2^31 particles would reach one rank in a step");
        parcel->records = count > INT_MAX ? NULL
                                          : pic_message_alloc(&mail->layout->device, capacity,
                                                              sizeof(pic_particle), err);
        parcel->capacity = parcel->records ? capacity : 0;
    }
    parcel->count = count <= parcel->capacity ? count : 0;
    return parcel->count == count;
}

static int64_t add_up(const int *counts, int *starts, int ranks)
{
    int64_t total = 0;
    for (int rank = 0; rank < ranks; total += counts[rank++])
        starts[rank] = (int)total;
    return total;
}

static void pack_on_host(pic_mail *mail, const pic_particle *records, int64_t count)
{
    const int ranks = mail->layout->ranks;
    for (int64_t k = 0; k < count; k++)
        if (records[k].weight > 0)
            mail->counts[pic_rank_of(&mail->directory, &records[k])]++;
    int *next = mail->incoming;
    add_up(mail->counts, next, ranks);
    for (int64_t k = 0; k < count; k++)
        if (records[k].weight > 0)
            mail->out.records[next[pic_rank_of(&mail->directory, &records[k])]++] = records[k];
}

/* Two launches and no copy: the second also reports the counts, and clears the other bank. */
static void pack_on_device(pic_mail *mail, const pic_particle *records, int64_t count)
{
    const pic_device *device = &mail->layout->device;
    const pic_directory *directory = mail->device_directory;
    const int ranks = mail->layout->ranks;
    uint32_t *counts = mail->device_counts + 2 * ranks * mail->bank;
    mail->bank = !mail->bank;
    uint32_t *next = mail->device_counts + 2 * ranks * mail->bank;
    PIC_KERNEL(device, count, directory, records, counts)
    for (int64_t k = 0; k < count; k++)
        if (records[k].weight > 0)
            pic_atomic_fetch_add32(&counts[pic_rank_of(directory, &records[k])], 1);

    pic_particle *to = mail->out.records;
    int *reported = mail->counts;
    const int64_t lanes = pic_max(count, ranks);
    PIC_KERNEL(device, lanes, directory, records, counts, next, to, reported)
    for (int64_t k = 0; k < lanes; k++) {
        if (k < ranks) {
            reported[k] = (int)counts[k];
            next[k] = next[ranks + k] = 0;
        }
        if (k < count && records[k].weight > 0) {
            const int rank = pic_rank_of(directory, &records[k]);
            uint32_t slot = pic_atomic_fetch_add32(&counts[ranks + rank], 1);
            for (int before = 0; before < rank; before++)
                slot += counts[before];
            to[slot] = records[k];
        }
    }
}

void pic_mail_pack(pic_mail *mail, const pic_particle *records, int64_t count, pic_error *err)
{
    const int ranks = mail->layout->ranks;
    memset(mail->counts, 0, 2 * sizeof *mail->counts * ranks);
    if (count == 0 || err->status || !resize(mail, &mail->out, count, err))
        return;
    if (mail->layout->device.is_host)
        pack_on_host(mail, records, count);
    else
        pack_on_device(mail, records, count);
    add_up(mail->counts, mail->starts, ranks);
}

/* Takes messages that there is no room for, so that their senders can go on to hear of the error.
 */
static void discard_messages(const pic_mail *mail)
{
    MPI_Errhandler usual;
    MPI_Comm_get_errhandler(mail->layout->comm, &usual);
    MPI_Comm_set_errhandler(mail->layout->comm, MPI_ERRORS_RETURN);
    for (int k = 0; k < mail->neighbour_count; k++)
        MPI_Mrecv(&(pic_particle){0}, 1, mail->record, &mail->messages[k], MPI_STATUS_IGNORE);
    MPI_Comm_set_errhandler(mail->layout->comm, usual);
    MPI_Errhandler_free(&usual);
}

int64_t pic_mail_swap_nearby(pic_mail *mail, pic_error *err)
{
    MPI_Comm comm = mail->layout->comm;
    const int count = mail->neighbour_count;
    for (int k = 0; k < count; k++) {
        const int rank = mail->neighbours[k];
        MPI_Isend(mail->counts[rank] ? mail->out.records + mail->starts[rank] : NULL,
                  mail->counts[rank], mail->record, rank, MAIL_TAG, comm, &mail->requests[k]);
        mail->counts[rank] = 0;
    }
    int *sizes = mail->incoming, *starts = sizes + mail->layout->ranks;
    for (int k = 0; k < count; k++) {
        MPI_Status status;
        MPI_Mprobe(mail->neighbours[k], MAIL_TAG, comm, &mail->messages[k], &status);
        MPI_Get_count(&status, mail->record, &sizes[k]);
    }
    if (resize(mail, &mail->in, add_up(sizes, starts, count), err))
        for (int k = 0; k < count; k++)
            MPI_Mrecv(sizes[k] ? mail->in.records + starts[k] : NULL, sizes[k], mail->record,
                      &mail->messages[k], MPI_STATUS_IGNORE);
    else
        discard_messages(mail);
    MPI_Waitall(count, mail->requests, MPI_STATUSES_IGNORE);
    return add_up(mail->counts, starts, mail->layout->ranks);
}

pic_status pic_mail_swap_rest(pic_mail *mail, pic_error *err)
{
    const pic_layout *layout = mail->layout;
    int *sizes = mail->incoming, *starts = sizes + layout->ranks;
    MPI_Alltoall(mail->counts, 1, MPI_INT, sizes, 1, MPI_INT, layout->comm);
    resize(mail, &mail->in, add_up(sizes, starts, layout->ranks), err);
    if (pic_agree(layout->comm, err) == PIC_OK)
        MPI_Alltoallv(mail->out.records, mail->counts, mail->starts, mail->record, mail->in.records,
                      sizes, starts, mail->record, layout->comm);
    else
        mail->in.count = 0;
    return err->status;
}
