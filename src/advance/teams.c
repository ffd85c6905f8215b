/* A team takes a chunk of consecutive particles. For each tile that the chunk meets, it deposits
 * into a copy of that tile in team-local memory, which it then adds to the multifab. Events go to a
 * team-local list, and are settled together while their particles are still in cache. */
#include "advance/teams.h"

#include <omp.h>

#include "advance/settle.h"

static int nodes_across(int dims)
{
    return dims == 1 ? PIC_TEAM_TILE_NODES : dims == 2 ? 64 : 16;
}

int pic_widest_tile(int dims)
{
    return nodes_across(dims) / 2;
}

int pic_team_halo(int tile_cells, int dims)
{
    return (int)pic_min((nodes_across(dims) - 1 - tile_cells) / 2, tile_cells / 2);
}

#if PIC_OFFLOAD
enum {
    BATCH = 4096,    /* particles between two passes over the events */
    STRAY_WASTE = 5, /* pushes that one deposit outside the tile costs */
    MOST_CHUNK = 32768,
};

/* The cells that the team-local tile covers; none where the deposit goes straight out. */
typedef struct {
    pic_box box;
    int stride[3], nodes;
} window;

typedef struct {
    union { /* a GPU's shared memory adds 32 bits natively, and 64 only in a loop */
        uint64_t wide[PIC_TEAM_TILE_NODES];
        uint32_t narrow[2][PIC_TEAM_TILE_NODES];
    };
    uint16_t events[BATCH];
    uint32_t event_count;

    /* The current tile's constants, which would otherwise spill from every thread's registers. */
    pic_species_rules rules;
    pic_group group;
    window w;
    pic_deposit_method method;
} team_memory;

PIC_INLINE void add_to_tile(team_memory *team, int node, uint64_t share)
{
    if (team->method == PIC_DEPOSIT_TILE64) {
        pic_atomic_add(&team->wide[node], share);
        return;
    }
    uint32_t before, *low = &team->narrow[0][node];
#pragma omp atomic capture
    {
        before = *low;
        *low += (uint32_t)share;
    }
    const uint32_t carried = (uint32_t)((share + before) >> 32);
    if (carried) {
#pragma omp atomic
        team->narrow[1][node] += carried;
    }
}

PIC_INLINE void flush_tile(team_memory *team, int dims)
{
    const window *w = &team->w;
    for (int node = omp_get_thread_num(); node < w->nodes; node += omp_get_num_threads()) {
        uint64_t sum;
        if (team->method == PIC_DEPOSIT_TILE64) {
            sum = team->wide[node];
            team->wide[node] = 0;
        } else {
            sum = pic_join(team->narrow[1][node], team->narrow[0][node]);
            team->narrow[0][node] = team->narrow[1][node] = 0;
        }
        if (sum == 0) /* as it is on every node outside the box */
            continue;
        int64_t index = team->group.origin;
        for (int axis = 0; axis < dims; axis++)
            index += (int64_t)team->rules.motion.stride[axis] *
                     (w->box.lo[axis] + node / w->stride[axis] % (w->box.cells[axis] + 1));
        pic_atomic_add(&team->rules.deposit[index], sum);
    }
}

PIC_INLINE window window_of(const pic_pass *pass, const pic_group *group, int tile, int64_t count,
                            int dims)
{
    window w = {.nodes = 1};
    for (int axis = 0; axis < dims; axis++) {
        w.box.lo[axis] = pic_tile_corner(&pass->tiling, &group->box, tile, axis) - pass->halo;
        w.box.cells[axis] = (1 << pass->tiling.shift) + 2 * pass->halo;
        w.stride[axis] = w.nodes;
        w.nodes *= w.box.cells[axis] + 1;
    }
    const bool pays = tile < pass->tiling.count && count << (dims + 2) > w.nodes;
    return pays && pass->method != PIC_DEPOSIT_DIRECT ? w : (window){0};
}

/* Pushes one particle, and deposits it or lists it as an event. Returns whether it is a stray. */
PIC_INLINE bool advance_one(team_memory *team, int64_t batch, int place, uint32_t turn, int dims,
                            bool is_external)
{
    const pic_species_rules *rules = &team->rules;
    const pic_group *group = &team->group;
    const window *w = &team->w;
    const int64_t i = batch + place;
    const int axes = is_external ? 3 : dims;
    const double weight = group->weight[i];
    const uint32_t due = group->due[i];
    double x[3], v[3];
    bool is_risky = false;
    for (int axis = 0; axis < axes; axis++) {
        x[axis] = axis < dims ? group->x[axis][i] : 0;
        v[axis] = group->v[axis][i];
    }
    if (weight == 0)
        return false;
    pic_gather_and_accelerate(&rules->motion, group, x, v, rules->motion.kick, dims, is_external);
    const double slowing = is_external ? pic_slowing(v, rules->motion.per_c2) : 1;
    const bool is_cylindrical = is_external && dims == 2 && rules->motion.is_cylindrical;
    if (is_cylindrical || (is_external && rules->motion.reach))
        is_risky =
            pic_move_with_care(x, v, slowing, &rules->motion,
                               pic_reach_at(&rules->motion, group, x, dims), dims, is_cylindrical);
    else
        pic_move(x, v, slowing, rules->motion.drift, dims);
    if (is_external && group->path[0])
        pic_extend_path(group, i, v, slowing * rules->motion.dt);
    for (int axis = 0; axis < axes; axis++) {
        if (axis < dims)
            group->x[axis][i] = x[axis];
        group->v[axis][i] = v[axis];
    }

    if (is_risky ||
        pic_is_event(&group->box, &rules->collider.clock, x, v, due, turn, dims, is_external)) {
        uint32_t slot;
#pragma omp atomic capture
        slot = team->event_count++;
        team->events[slot] = (uint16_t)place;
        return false;
    }
    if (is_cylindrical)
        x[0] = pic_radius_for_deposit(x[0], &rules->motion);
    if (pic_is_outside(&w->box, x, dims)) {
        pic_deposit_atomically(pic_deposit_corner(rules, group), &group->box, rules->motion.stride,
                               x, weight * rules->scale, dims);
        return true;
    }
    double fraction[3];
    uint64_t share[8];
    const int node = pic_locate(x, w->box.lo, w->stride, dims, fraction);
    pic_share(weight * rules->scale, fraction, dims, share);
    for (int k = 0; k < 1 << dims; k++)
        add_to_tile(team, node + pic_corner_offset(k, w->stride), share[k]);
    return false;
}

/* Particles `begin` to `end` of a group, which all belong to one tile. */
PIC_INLINE void advance_tile(team_memory *team, const pic_round *round, int species, int patch,
                             int tile, int64_t begin, int64_t end, int dims, bool is_external)
{
    const pic_pass *pass = round->pass;
    const int g = species * pass->shape.patches + patch;
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    if (thread == 0) {
        team->rules = pass->rules[species];
        team->group = pass->groups[g];
        team->w = window_of(pass, &team->group, tile, end - begin, dims);
        team->method = pass->method;
    }
#pragma omp barrier
    const uint32_t turn = (uint32_t)pic_turn(team->rules.push_every, round->step);
    /* Sorting would not help the particles of a tile that is too empty to use. */
    const bool sorting_helps = team->w.nodes || tile == pass->tiling.count;

    int strays = 0;
    for (int64_t batch = begin; batch < end; batch += BATCH) {
        const int count = (int)pic_min(BATCH, end - batch);
        for (int place = thread; place < count; place += threads)
            strays += advance_one(team, batch, place, turn, dims, is_external);
#pragma omp barrier
        for (int k = thread; k < (int)team->event_count; k += threads)
            pic_settle_alone(round, species, patch, batch + team->events[k]);
#pragma omp barrier
        if (thread == 0)
            team->event_count = 0;
        if (batch + BATCH >= end)
            flush_tile(team, dims);
#pragma omp barrier
    }
    if (strays && sorting_helps)
        pic_tally(&pic_group_tallies(round->tallies, pass)[g].waste,
                  (uint64_t)strays * STRAY_WASTE);
}

PIC_INLINE void advance_chunk(team_memory *team, const pic_round *round, int species, int patch,
                              int64_t begin, int64_t end)
{
    const pic_pass *pass = round->pass;
    const uint32_t *start = pass->groups[species * pass->shape.patches + patch].tile_start;
    const int dims = pass->shape.boxes.grid.dims;
    const bool is_external = pass->rules[species].motion.is_external;
    while (begin < end) {
        const int tile = pic_run_holding(start, pass->tiling.count, begin);
        const int64_t stop = tile < pass->tiling.count ? pic_min(start[tile + 1], end) : end;
#define ADVANCE(DIMS, IS_EXTERNAL)                                                                 \
    if (dims == (DIMS) && is_external == (IS_EXTERNAL))                                            \
    advance_tile(team, round, species, patch, tile, begin, stop, DIMS, IS_EXTERNAL)
        PIC_EACH_SPECIALISATION(ADVANCE);
        begin = stop;
    }
}

/* Chunks are dealt to the teams in rotation, through all groups. */
PIC_INLINE void run_team(team_memory *team, const pic_round *round, int64_t chunk)
{
    const pic_pass *pass = round->pass;
    for (int node = omp_get_thread_num(); node < PIC_TEAM_TILE_NODES; node += omp_get_num_threads())
        team->wide[node] = 0;
    if (omp_get_thread_num() == 0)
        team->event_count = 0;
#pragma omp barrier
    int64_t begin = omp_get_team_num() * chunk;
    for (int species = 0; species < pass->species_count; species++) {
        if (!pic_is_pushed(pass->rules[species].push_every, round->step))
            continue;
        for (int patch = 0; patch < pass->shape.patches; patch++) {
            const int64_t count =
                (int64_t)pass->groups[species * pass->shape.patches + patch].count;
            for (; begin < count; begin += omp_get_num_teams() * chunk)
                advance_chunk(team, round, species, patch, begin, pic_min(begin + chunk, count));
            begin -= (count + chunk - 1) / chunk * chunk;
        }
    }
}

void pic_pass_by_teams(const pic_device *device, const pic_pass *pass, pic_tallies *tallies,
                       int64_t step, int64_t pushed, int team_size)
{
    /* Enough chunks to fill a large GPU several times over, but none too small to pay for a tile.
     */
    const int64_t chunk = pic_min((pushed / 2048 / 512 + 1) * 512, MOST_CHUNK);
    const int teams = (int)pic_min(pushed / chunk + 2, PIC_IS_GPU ? 1 << 20 : 2);
#pragma omp target teams num_teams(teams) thread_limit(team_size) device(device -> id)             \
    is_device_ptr(pass, tallies)
    {
        team_memory team;
#if defined(__NVPTX__) || defined(__AMDGCN__)
#pragma omp allocate(team) allocator(omp_pteam_mem_alloc)
#endif
#pragma omp parallel firstprivate(pass, tallies, step, chunk)
        {
            const pic_round round = {pass, step, tallies, tallies->posted};
            run_team(&team, &round, chunk);
        }
    }
}
#endif
