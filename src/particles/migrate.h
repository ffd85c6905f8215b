/* Sends particles to the ranks that own them. Those for neighbours go at once, with no collective
 * call; any others wait for an exchange among all ranks. */
#pragma once

#include "particles/particles.h"

/** Who owns a particle. It lives on the device. */
typedef struct {
    pic_boxes boxes;
    const uint32_t *first; /* as in a partition; NULL deals particles out by their ids */
} pic_directory;

PIC_INLINE int pic_rank_of(const pic_directory *directory, const pic_particle *p)
{
    const int ranks = directory->boxes.ranks;
    if (!directory->first) /* the low bits pick the samples of other things */
        return (int)((p->id >> 32) * ranks >> 32);
    return pic_run_holding(directory->first, ranks - 1,
                           pic_box_of_position(&directory->boxes, p->x));
}

/** In memory for messages, which kernels can use too. */
typedef struct {
    pic_particle *records;
    int64_t count, capacity;
} pic_record_list;

typedef struct {
    const pic_layout *layout;
    pic_directory directory; /* the host's copy */
    pic_directory *device_directory;
    /* Two sets, one of which is cleared while the other is used. Each has every rank's records,
     * and then how many of those have been placed. */
    uint32_t *device_counts;
    int current;
    int *counts, *starts; /* pinned; of `out`, for each rank */
    int *incoming;        /* the same two of `in` */
    int neighbour_count, *neighbours;
    MPI_Request *requests;
    MPI_Message *messages;
    MPI_Datatype record;
    pic_record_list out, in;
} pic_migration;

/** Deals by id at first. Not collective. Destroy it even after a failure. */
pic_status pic_migration_create(pic_migration *migration, const pic_layout *layout, pic_error *err);
void pic_migration_destroy(pic_migration *migration);

/** From now on, particles belong to the owners of these boxes. */
pic_status pic_migration_redirect(pic_migration *migration, const pic_partition *owners,
                                  pic_error *err);

/** Frees `out` and `in`, after a large move. */
void pic_migration_release(pic_migration *migration);

/** Fills `out` from device records, rank by rank. Invalid ones are dropped, and after a
 *  failure all are. */
void pic_migration_pack(pic_migration *migration, const pic_particle *records, int64_t count,
                        pic_error *err);

/** Swaps with the neighbours, who must all call it too, and fills `in`. Returns how many records
 * are left for other ranks. Only this rank learns of a failure. */
int64_t pic_migration_swap_nearby(pic_migration *migration, pic_error *err);

/** Swaps what is left, and fills `in`. Collective; an error that any rank brings stops all. */
pic_status pic_migration_swap_rest(pic_migration *migration, pic_error *err);
