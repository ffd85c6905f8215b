/* The live particles of one or two species, listed cell by cell. The particles do not move. */
#pragma once

#include "core/team.h"
#include "particles/particles.h"

/** A cell gets a team if it holds more than one part in this many of an operation's work. A GPU
 *  runs about that many cells through its teams while one thread finishes one of them. */
enum { PIC_MOST_TEAM_CELLS = 16384 };

/** Covers consecutive boxes, and lives on the device. Cell k of box b (x fastest) is the list's
 *  cell n = b * box_cells + k. Its particles of one side have the places from
 *  start[n + side * side_offset] to just before the next entry. */
typedef struct {
    int first_container[2]; /* of each side; the two are equal for one species */
    int boxes, containers;
    uint32_t box_cells;   /* of the largest box */
    uint32_t side_offset; /* 0 for one species */
    uint64_t salt[2];     /* for shuffling each side */
    uint32_t *start;
    uint32_t *index; /* of each place's particle in its container */
    uint64_t *key;   /* room for sorting a cell's places */

    uint32_t most_for_thread; /* particles that a cell's one thread works through */
    uint32_t queued, *queue;  /* the cells that wait for a team */
    bool *has_queue;          /* pinned */

    uint32_t before[]; /* for each of the containers, and their end: the particles before it */
} pic_cell_list;

/** The memory of a list. */
typedef struct {
    pic_cell_list *host; /* pinned */
    pic_cell_list *device;
    uint64_t capacity, cell_capacity;
} pic_cell_storage;

/** Not collective. Free it even after a failure. */
pic_status pic_cell_storage_create(pic_cell_storage *storage, const pic_layout *layout,
                                   pic_error *err);
void pic_cell_storage_free(pic_cell_storage *storage, const pic_device *device);

/** How many boxes one list takes, from a patch on. A device takes all, short of tens of millions of
 *  particles; a host takes one, which stays in its cache. */
int pic_boxes_in_list(const pic_particles *particles, const int species[2], int first_patch);

/** Lists two species, which may be the same. Within a cell the order is arbitrary, so whatever uses
 *  it must sort the cell first. Not collective. */
pic_status pic_list_by_cell(pic_cell_storage *storage, const pic_particles *particles,
                            const int species[2], int first_patch, int boxes,
                            const uint64_t salt[2], pic_error *err);

PIC_INLINE int64_t pic_listed_cells(const pic_cell_list *list)
{
    return (int64_t)list->boxes * list->box_cells;
}

/** Invalid particles included. */
PIC_INLINE int64_t pic_listed_particles(const pic_cell_list *list)
{
    return list->before[list->containers];
}

/** Leaves cell n to a team if that pays for its `work`, in particles, and says whether it has. */
PIC_INLINE bool pic_queue_for_team(pic_cell_list *list, int64_t n, int64_t work)
{
    if (!PIC_OFFLOAD || work <= list->most_for_thread)
        return false;
    const uint32_t slot = pic_atomic_fetch_add32(&list->queued, 1);
    list->queue[slot] = (uint32_t)n;
    if (slot == 0)
        *list->has_queue = true;
    return true;
}

/** For the queue's cells, each of which holds at least `least` particles. 2048 fill a large GPU. */
static inline int pic_teams_for_queue(const pic_cell_list *list, int64_t least)
{
    return pic_team_count(
        pic_min(pic_min(pic_listed_cells(list), pic_listed_particles(list) / least), 2048));
}

/** The grid's number for cell k of a box, which is the same for any division into boxes. */
PIC_INLINE uint64_t pic_number_in_grid(const pic_grid *grid, const pic_box *box, int64_t k)
{
    int cell[3];
    pic_nth_cell(box, 0, (int[3]){0}, k, cell);
    return pic_cell_number(grid, cell);
}
