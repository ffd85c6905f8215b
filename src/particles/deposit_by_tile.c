/* The method of tiles, for particles in any order. A host thread's window is all of the rank's
 * nodes. A device's team takes a run of particles, and puts its window around the middle one. */
#include "particles/deposit_amounts.h"
#include "particles/team_window.h"
#include "particles/thread_windows.h"

PIC_INLINE void deposit_run(const pic_amount_job *restrict job, int64_t begin, int64_t end,
                            uint64_t *restrict counts, int dims)
{
    for (int64_t i = begin; i < end; i++)
        pic_deposit_amount(job, i, counts, dims, false);
}

static void fill_window(const void *work, int64_t begin, int64_t end, uint64_t *counts)
{
    const pic_amount_job *job = work;
#define RUN(DIMS) deposit_run(job, begin, end, counts, DIMS)
    PIC_FOR_DIMS(job->view.shape.boxes.grid.dims, RUN);
}

#if PIC_OFFLOAD
enum { WINDOW_NODES = 4096, TEAM_RUN = 8192 }; /* 32 KB of a GPU's shared memory */

/* Along an axis, the window starts a quarter of its width below the block of half its width that
 * holds the anchor, so that it covers a tile of sorted particles. */
PIC_INLINE void deposit_team_run(const pic_amount_job *job, int64_t begin, int64_t end,
                                 pic_team_window window, uint64_t *counts, int dims)
{
    const pic_shape *shape = &job->view.shape;
    const int width = dims == 1 ? WINDOW_NODES : dims == 2 ? 64 : 16;
    const int stride[3] = {1, width, dims == 3 ? width * width : 0};
    const pic_location anchor = pic_location_of(&job->view, (begin + end) / 2, dims);
    int low[3];
    int64_t first = anchor.index;
    for (int axis = 0; axis < dims; axis++) {
        const int block = (anchor.at[axis] - 1) / (width / 2) * (width / 2);
        low[axis] = (int)pic_max(pic_min(block - width / 4, shape->extent[axis] - width), 0);
        first += (int64_t)(low[axis] - anchor.at[axis]) * shape->stride[axis];
    }
    for (int64_t i = begin + omp_get_thread_num(); i < end; i += omp_get_num_threads()) {
        const pic_location location = pic_location_of(&job->view, i, dims);
        if (!location.is_here)
            continue;
        uint64_t share[8];
        pic_shares_of(job, i, &location, dims, share);
        bool fits = anchor.is_here && location.box == anchor.box;
        int place = 0;
        for (int axis = 0; axis < dims; axis++) {
            const unsigned within = location.at[axis] - low[axis];
            fits &= within < (unsigned)width - 1;
            place += fits ? (int)within * stride[axis] : 0;
        }
        if (fits)
            pic_add_to_cell(window, place, stride, share, dims);
        else
            pic_add_shares(counts + location.index, shape->stride, share, dims, true);
    }
#pragma omp barrier
    for (int node = omp_get_thread_num(); node < WINDOW_NODES; node += omp_get_num_threads()) {
        int64_t index = first;
        for (int axis = 0; axis < dims; axis++)
            index += (int64_t)(node / stride[axis] % width) * shape->stride[axis];
        pic_flush_sum(window, node, &counts[index], true);
    }
#pragma omp barrier
}

static void by_teams(const pic_device *device, const pic_amount_job *job, int64_t count, int dims,
                     uint64_t *counts)
{
    const int teams = pic_team_count(count / TEAM_RUN + 1), team_size = pic_default_team_size();
    PIC_TEAMS(device, teams, team_size, job, counts)
    {
        uint64_t sums[WINDOW_NODES];
        PIC_TEAM_LOCAL(sums)
        PIC_THREADS(job, counts, count, dims)
        {
            const pic_team_window window = {sums, WINDOW_NODES, .is_wide = true};
            pic_clear_window(window);
#pragma omp barrier
            for (int64_t begin = (int64_t)omp_get_team_num() * TEAM_RUN; begin < count;
                 begin += (int64_t)omp_get_num_teams() * TEAM_RUN) {
#define TEAM(DIMS)                                                                                 \
    deposit_team_run(job, begin, pic_min(begin + TEAM_RUN, count), window, counts, DIMS)
                PIC_FOR_DIMS(dims, TEAM);
            }
        }
    }
}
#endif

pic_status pic_deposit_by_tiles(const pic_depositor *s, const pic_amount_job *job, pic_error *err)
{
#if PIC_OFFLOAD
    const pic_layout *layout = s->counts.layout;
    if (!layout->device.is_host) {
        by_teams(&layout->device, s->job, job->view.count, layout->shape.boxes.grid.dims,
                 s->counts.counts);
        return PIC_OK;
    }
#endif
    return pic_deposit_by_threads(fill_window, job, job->view.count, &s->counts, err);
}
