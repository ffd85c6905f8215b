/* A team takes a chunk of consecutive particles. For each tile that the chunk meets, it sums their
 * moments in a team-local window of nodes, and then adds that to the multifab. Where the window
 * cannot hold all moments it reads the particles again for the rest, which costs less than the
 * global atomics of those that a narrower window would miss. */
#include "diagnostics/moment_deposit.h"
#include "particles/sort_by_teams.h"
#include "particles/team_window.h"

#if PIC_OFFLOAD
enum {
    WORDS = 5504,      /* four moments of a tile of 32^2 or 8^3 cells, with the least halo */
    LEAST_BINS = 1024, /* of the histograms, which follow the last moments in those words */
    LEAST_CHUNK = 1024,
    MOST_CHUNKS = 2048,
    WHOLE_BOX = 1 << 20, /* a halo */
};

typedef struct {
    pic_box box;
    int stride[3], nodes; /* no nodes where the moments go straight to the multifab */
} window;

typedef struct {
    uint64_t sums[WORDS]; /* moment by moment; zero between flushes */
    pic_moment_deposit deposit;
    pic_container container;
    window w;
} team_memory;

/* The moments from `first` to before `end`. The last range takes the histograms too. */
typedef struct {
    int first, end;
} moment_range;

PIC_INLINE pic_team_window sums_of(team_memory *team)
{
    return (pic_team_window){team->sums, WORDS, false};
}

PIC_INLINE void add_to_bins(team_memory *team, const pic_particle_moments *moments, int first_word)
{
    const pic_moment_deposit *deposit = &team->deposit;
    const uint64_t counts = pic_round_to_count(moments->counts[PIC_MOMENT_NUMBER]);
    for (int k = 0; k < deposit->histogram_count; k++) {
        if (!pic_is_in_region(deposit, moments, k))
            continue;
        const int64_t bin = pic_histogram_bin(deposit, moments, k), word = first_word + bin;
        if (word < WORDS)
            pic_add_to_sum(sums_of(team), (int)word, counts);
        else
            pic_atomic_add(&deposit->histograms[bin], counts);
    }
}

/* An invalid particle adds zeros. A test would make the other loads wait for the weight's. */
PIC_INLINE void add_particle(team_memory *team, int64_t i, moment_range range, int dims,
                             bool is_external)
{
    const pic_moment_deposit *deposit = &team->deposit;
    const window *w = &team->w;
    pic_particle_moments moments;
    pic_moments_of_particle(deposit, &team->container, i, dims, is_external, &moments);
    const int nodes = w->nodes;
    if (range.end == PIC_MOMENTS)
        add_to_bins(team, &moments, (range.end - range.first) * nodes);
    if (!deposit->counts)
        return;

    int node = -range.first * nodes;
    bool is_inside = true;
    for (int axis = 0; axis < dims; axis++) {
        const int cell = moments.cell[axis] - w->box.lo[axis];
        is_inside &= (unsigned)cell < (unsigned)w->box.cells[axis];
        node += cell * w->stride[axis];
    }
#pragma nounroll
    for (int corner = 0; corner < 1 << dims; corner++) {
        const pic_term_counts amounts = pic_corner_counts(&moments, corner, dims);
        if (is_inside) {
            const int word = node + pic_corner_offset(corner, w->stride);
#pragma unroll
            for (int k = 0; k < PIC_MOMENTS; k++)
                if (k >= range.first && k < range.end)
                    pic_add_to_sum(sums_of(team), word + k * nodes, amounts[k]);
            continue;
        }
        const int64_t index = moments.index + pic_corner_offset(corner, deposit->motion.stride);
        uint64_t *counts = &deposit->counts[PIC_TERM_WIDTH * index];
#pragma unroll
        for (int k = 0; k < PIC_MOMENTS; k++)
            if (k >= range.first && k < range.end && amounts[k])
                pic_atomic_add(&counts[k], amounts[k]);
    }
}

PIC_INLINE void flush(team_memory *team, moment_range range, int dims)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const pic_moment_deposit *deposit = &team->deposit;
    const window *w = &team->w;
    for (int node = thread; node < w->nodes; node += threads) {
        int64_t index = team->container.origin;
        for (int axis = 0; axis < dims; axis++)
            index += (int64_t)deposit->motion.stride[axis] *
                     (w->box.lo[axis] + node / w->stride[axis] % (w->box.cells[axis] + 1));
        for (int k = range.first; k < range.end; k++)
            pic_flush_sum(sums_of(team), (k - range.first) * w->nodes + node,
                          &deposit->counts[PIC_TERM_WIDTH * index + k], true);
    }
    const int first = (range.end - range.first) * w->nodes;
    const int bins =
        range.end == PIC_MOMENTS ? (int)pic_min(deposit->histogram_size, WORDS - first) : 0;
    for (int bin = thread; bin < bins; bin += threads)
        pic_flush_sum(sums_of(team), first + bin, &deposit->histograms[bin], true);
}

/* A tile and its halo, within the box. */
PIC_INLINE void place_window(window *w, const pic_tiling *tiling, const pic_box *box, int tile,
                             int halo)
{
    int nodes = 1;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        int low, high;
        pic_window_around(tiling, box, tile, halo, axis, &low, &high);
        w->box.lo[axis] = low;
        w->box.cells[axis] = (int)pic_max(high - low, 0);
        w->stride[axis] = nodes;
        nodes *= w->box.cells[axis] + 1;
    }
}

/* Takes the particles from `begin` that one window serves, and returns where they end. */
PIC_INLINE int64_t deposit_run(team_memory *team, const pic_container *container,
                               const pic_tiling *tiling, int64_t begin, int64_t end, int halo,
                               int at_once, int dims)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const uint32_t *start = container->tile_start;
    const int tile = halo == WHOLE_BOX ? 0 : pic_run_holding(start, tiling->count, begin);
    int64_t stop = halo == WHOLE_BOX || tile == tiling->count ? end : pic_min(start[tile + 1], end);
    if (thread == 0) {
        window *w = &team->w;
        place_window(w, tiling, &container->box, tile, halo);
        w->nodes = w->stride[dims - 1] * (w->box.cells[dims - 1] + 1);
        if (!team->deposit.counts || tile == tiling->count || (stop - begin) << dims < w->nodes)
            *w = (window){0};
    }
    pic_team_copy(&team->container, container, sizeof *container);
    if (team->w.nodes == 0) { /* then tiles do not matter, and no thread need idle */
        stop = pic_min(pic_max(stop, begin + LEAST_CHUNK), end);
        at_once = PIC_MOMENTS;
    }

    const bool is_external = team->deposit.motion.is_external;
    for (int first = 0; first < PIC_MOMENTS; first += at_once) {
        const moment_range range = {first, (int)pic_min(first + at_once, PIC_MOMENTS)};
#define ADD(DIMS, IS_EXTERNAL)                                                                     \
    for (int64_t i = begin + thread; i < stop; i += threads)                                       \
    add_particle(team, i, range, DIMS, IS_EXTERNAL)
        PIC_FOR_PUSH_KIND(dims, is_external, ADD);
#pragma omp barrier
        flush(team, range, dims);
#pragma omp barrier
    }
    return stop;
}

static int64_t window_nodes(const pic_particles *particles, int halo)
{
    const pic_shape *shape = &particles->layout->shape;
    int64_t nodes = 1;
    for (int axis = 0; axis < shape->boxes.grid.dims; axis++) {
        const int widest_box = shape->extent[axis] - 3;
        nodes *= halo == WHOLE_BOX
                     ? widest_box + 1
                     : pic_min((1 << particles->tiling.shift) + 2 * halo, widest_box) + 1;
    }
    return nodes;
}

/* Returns the most moments at once that leave room for a least halo, and widens that as far as they
 * allow. */
static int choose_window(const pic_particles *particles, int64_t bins, int *halo)
{
    const int least = 8 >> particles->layout->shape.boxes.grid.dims;
    const int most = (1 << particles->tiling.shift) / 2;
    int at_once = PIC_MOMENTS;
    int64_t room = 0;
    for (int reads = 1; reads <= PIC_MOMENTS && room < window_nodes(particles, least); reads++) {
        at_once = (PIC_MOMENTS - 1) / reads + 1;
        const int in_last = (PIC_MOMENTS - 1) % at_once + 1;
        room = pic_min(WORDS / at_once, (WORDS - pic_min(bins, LEAST_BINS)) / in_last);
    }
    for (*halo = least; *halo < most && window_nodes(particles, *halo + 1) <= room;)
        ++*halo;
    if (window_nodes(particles, WHOLE_BOX) <= room)
        *halo = WHOLE_BOX;
    return at_once;
}

void pic_deposit_moments_by_teams(const pic_moment_batch *batch, const pic_particles *particles)
{
    const pic_shape *shape = &particles->layout->shape;
    const int dims = shape->boxes.grid.dims, patches = shape->patches;
    const int deposits = batch->count, first_container = batch->first_species * patches;
    const unsigned wanted = batch->wanted;
    const size_t bytes = pic_moment_deposit_bytes(batch);
    int64_t total = 0, bins = 0;
    for (int g = 0; g < deposits * patches; g++) {
        if (wanted >> g / patches & 1)
            total += (int64_t)particles->containers[first_container + g].count;
        bins = pic_max(bins, batch->deposit[g / patches].histogram_size);
    }
    int halo;
    const int at_once = choose_window(particles, bins, &halo);
    const int64_t chunk = (total / LEAST_CHUNK / MOST_CHUNKS + 1) * LEAST_CHUNK;
    const pic_container *containers = &particles->device_containers[first_container];
    const pic_tiling *tiling = &particles->sort_state->tiling;

    PIC_PART_TEAMS(&particles->layout->device, total / chunk + deposits, batch, containers, tiling)
    {
        team_memory team;
        PIC_TEAM_LOCAL(team)
        PIC_THREADS(batch, containers, tiling, dims, patches, deposits, wanted, bytes, chunk, halo,
                    at_once)
        {
            pic_clear_window(sums_of(&team));
            /* Chunks are dealt to the teams in rotation, through all containers. */
            int64_t begin = omp_get_team_num() * chunk;
            for (int g = 0, copied = -1; g < deposits * patches; g++) {
                const int k = g / patches;
                const int64_t count = wanted >> k & 1 ? (int64_t)containers[g].count : 0;
                for (; begin < count; begin += omp_get_num_teams() * chunk) {
                    if (copied != k)
                        pic_team_copy(&team.deposit, &batch->deposit[k], bytes);
                    copied = k;
                    for (int64_t i = begin, end = pic_min(begin + chunk, count); i < end;)
                        i = deposit_run(&team, &containers[g], tiling, i, end, halo, at_once, dims);
                }
                begin -= (count + chunk - 1) / chunk * chunk;
            }
        }
    }
}
#endif
