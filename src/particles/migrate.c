#include "particles/migrate.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

pic_status pic_list_reserve(pic_particle_list *list, int64_t count, pic_error *err)
{
    if (count <= list->capacity)
        return PIC_OK;
    const int64_t capacity = count + count / 4 + 1;
    pic_particle *items = count > INT_MAX ? NULL : realloc(list->items, capacity * sizeof *items);
    if (!items)
        return pic_fail(err, PIC_ERR_MEMORY, "out of host memory for %.3g migrating particles",
                        (double)count);
    list->items = items;
    list->capacity = capacity;
    return PIC_OK;
}

typedef struct {
    int *count, *start;
} side;

static int owner_of(const pic_layout *layout, const pic_particle *p)
{
    return pic_box_owner(&layout->shape.boxes, pic_box_of_position(&layout->shape.boxes, p->x));
}

static int64_t add_up(side s, int ranks)
{
    int64_t total = 0;
    for (int rank = 0; rank < ranks; total += s.count[rank++])
        s.start[rank] = (int)total;
    return total;
}

static void order_by_owner(const pic_layout *layout, const pic_particle_list *list, side out,
                           pic_particle *ordered)
{
    for (int64_t k = 0; k < list->count; k++)
        if (list->items[k].weight > 0)
            out.count[owner_of(layout, &list->items[k])]++;
    add_up(out, layout->ranks);
    for (int64_t k = 0; k < list->count; k++)
        if (list->items[k].weight > 0)
            ordered[out.start[owner_of(layout, &list->items[k])]++] = list->items[k];
    add_up(out, layout->ranks);
}

pic_status pic_migrate(const pic_layout *layout, pic_particle_list *list, pic_error *err)
{
    const int ranks = layout->ranks;
    int table[4][ranks];
    memset(table, 0, sizeof table);
    const side out = {table[0], table[1]}, in = {table[2], table[3]};

    pic_particle *ordered = pic_alloc(list->count, sizeof *ordered, err);
    if (ordered)
        order_by_owner(layout, list, out, ordered);
    MPI_Alltoall(out.count, 1, MPI_INT, in.count, 1, MPI_INT, layout->comm);
    const int64_t arriving = add_up(in, ranks);
    pic_list_reserve(list, arriving, err);

    list->count = 0;
    if (pic_agree(layout->comm, err) == PIC_OK) {
        MPI_Datatype record;
        MPI_Type_contiguous(sizeof(pic_particle), MPI_BYTE, &record);
        MPI_Type_commit(&record);
        MPI_Alltoallv(ordered, out.count, out.start, record, list->items, in.count, in.start,
                      record, layout->comm);
        MPI_Type_free(&record);
        list->count = arriving;
    }
    free(ordered);
    return err->status;
}
