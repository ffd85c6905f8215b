#include "geometry/cut_cells.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/cut_plane.h"

static bool is_obstacle(const pic_materials *m, int64_t index)
{
    bool is_exposed = false;
    for (int k = 0; m->filling[index] && k < pic_neighbourhood(m->shape.boxes.grid.dims); k++)
        is_exposed |= pic_is_open(m, index + pic_neighbour_offset(k, &m->shape));
    return is_exposed || m->cutter[index];
}

static pic_obstacle describe(const pic_materials *m, const pic_walk *at)
{
    pic_obstacle obstacle = {.cell = pic_cell_number(&m->shape.boxes.grid, at->cell),
                             .surface =
                                 PIC_WALLS + m->filling[at->index] + m->cutter[at->index] - 1,
                             .is_filled = m->filling[at->index] != 0};
    pic_cut cut;
    if (!obstacle.is_filled && pic_cut_cell(m, at->index, &cut)) {
        memcpy(obstacle.normal, cut.normal, sizeof cut.normal);
        obstacle.offset = cut.offset;
    }
    return obstacle;
}

static int by_cell(const void *left, const void *right)
{
    const pic_obstacle *a = left, *b = right;
    return (a->cell > b->cell) - (a->cell < b->cell);
}

pic_status pic_find_obstacles(const pic_materials *m, MPI_Comm comm, pic_obstacles *obstacles,
                              pic_error *err)
{
    int64_t own = 0, end;
    for (pic_walk w = {.shape = &m->shape}; pic_next_cell(&w);)
        own += is_obstacle(m, w.index);
    MPI_Scan(&own, &end, 1, MPI_INT64_T, MPI_SUM, comm);
    MPI_Allreduce(&own, &obstacles->count, 1, MPI_INT64_T, MPI_SUM, comm);
    const int64_t words = obstacles->count * (int64_t)(sizeof(pic_obstacle) / sizeof(uint64_t));
    if (words > INT_MAX)
        return pic_fail(err, PIC_ERR_INPUT,
                        "the solids' surfaces span %.3g cells, which is too many",
                        (double)obstacles->count);
    pic_obstacle *list = pic_alloc(obstacles->count, sizeof *list, err);
    obstacles->list = list;
    if (pic_agree(comm, err) != PIC_OK || !list)
        return err->status;

    int64_t next = end - own;
    for (pic_walk w = {.shape = &m->shape}; pic_next_cell(&w);)
        if (is_obstacle(m, w.index))
            list[next++] = describe(m, &w);
    MPI_Allreduce(MPI_IN_PLACE, list, (int)words, MPI_UINT64_T, MPI_BOR, comm);
    qsort(list, obstacles->count, sizeof *list, by_cell);
    return PIC_OK;
}

int64_t pic_obstacles_signature(const pic_obstacles *obstacles)
{
    const uint64_t prime = 0x100000001b3; /* FNV's */
    uint64_t hash = 0;
    for (int64_t k = 0; k < obstacles->count; k++) {
        const pic_obstacle *o = &obstacles->list[k];
        hash = ((hash + o->cell + 1) * prime + (uint64_t)llround(1024 * o->offset + 0.1)) * prime;
    }
    return (int64_t)(hash >> 1);
}

const uint8_t *pic_upload_reach(const pic_materials *m, const pic_device *device, pic_error *err)
{
    uint8_t *reach = pic_alloc(m->shape.nodes, 1, err);
    if (!reach)
        return NULL;
    for (pic_walk w = {.shape = &m->shape}; pic_next_cell(&w);) {
        bool is_beside = false;
        for (int k = 0; k < pic_neighbourhood(m->shape.boxes.grid.dims); k++) {
            const int64_t near = w.index + pic_neighbour_offset(k, &m->shape);
            is_beside |= m->filling[near] || m->cutter[near];
        }
        reach[w.index] = m->filling[w.index]  ? PIC_FILLED_CELL
                         : m->cutter[w.index] ? 0
                                              : 2 - is_beside;
    }
    const uint8_t *on_device = pic_device_clone(device, reach, m->shape.nodes, 1, err);
    free(reach);
    return on_device;
}
