/* A team takes a batch of consecutive particles, which belong to few tiles. It counts them in a
 * team-local hash table, and takes one global atomic for each tile: first to total the tiles, and
 * after a prefix sum to claim a run of places in each. An attribute then passes through team-local
 * memory, so that both its loads and its stores are contiguous. */
#include "particles/sort_by_teams.h"

#include "core/prefix_sum.h"
#include "core/team_parts.h"

#if PIC_OFFLOAD
enum {
    SLOT_BITS = 11,
    BATCH = 1 << SLOT_BITS, /* particles, and slots: so the table always has room */
    LOADS = 8,              /* that a thread issues together */
    EMPTY = -1,
};

typedef struct {
    int32_t key[BATCH];
    uint32_t count[BATCH];
} tile_table;

typedef struct {
    union {
        tile_table table;
        uint64_t staged[BATCH]; /* one attribute, in sorted order */
    };
    uint16_t slot[BATCH], place[BATCH]; /* of each particle: in the table, and in sorted order */
    uint32_t destination[BATCH];        /* of each place */
    uint32_t placed;
} move_memory;

PIC_INLINE void swap_attribute(pic_container *one, pic_container *other, int c)
{
    void *array = *pic_stored_array(one, c);
    if (array) {
        *pic_stored_array(one, c) = *pic_stored_array(other, c);
        *pic_stored_array(other, c) = array;
    }
}

PIC_INLINE void clear_table(tile_table *table)
{
    const int threads = omp_get_num_threads();
    for (int slot = omp_get_thread_num(); slot < BATCH; slot += threads) {
        table->key[slot] = EMPTY;
        table->count[slot] = 0;
    }
}

/* Fibonacci hashing, with linear probing. */
PIC_INLINE int slot_of(tile_table *table, int32_t key)
{
    for (uint32_t slot = (uint32_t)key * 2654435769U >> (32 - SLOT_BITS);;
         slot = (slot + 1) % BATCH) {
        int32_t found, *entry = &table->key[slot];
#pragma omp atomic compare capture
        {
            found = *entry;
            if (*entry == EMPTY) {
                *entry = key;
            }
        }
        if (found == EMPTY || found == key)
            return (int)slot;
    }
}

PIC_INLINE void count_keys(tile_table *table, const pic_container *stored, pic_tiling tiling,
                           const double ahead[3], uint32_t *keys, int64_t begin, int64_t end,
                           int dims, bool is_ahead)
{
    const pic_container container = *stored; /* a copy, which no store can change */
    const int threads = omp_get_num_threads();
    int32_t last = EMPTY, slot = 0;
    for (int64_t i = begin + omp_get_thread_num(); i < end; i += threads) {
        const int32_t key = pic_sort_key(&container, &tiling, is_ahead ? ahead : NULL, i, dims,
                                         pic_is_single(&container));
        keys[i] = key;
        slot = key == last ? slot : slot_of(table, key);
        last = key;
        pic_atomic_fetch_add32(&table->count[slot], 1);
    }
}

/* Leaves each particle's key in particles->destination. */
static void count_tiles(const pic_particles *particles, int g, const double cells_per_speed[3])
{
    const pic_container *container = &particles->device_containers[g];
    pic_sort_state *state = particles->sort_state;
    uint32_t *keys = particles->destination;
    const int64_t count = (int64_t)particles->containers[g].count;
    const int dims = particles->layout->shape.boxes.grid.dims;
    const double along_x = cells_per_speed[0], along_y = cells_per_speed[1],
                 along_z = cells_per_speed[2];
    PIC_PART_TEAMS(&particles->layout->device, (count - 1) / BATCH + 1, container, state, keys)
    {
        tile_table table;
        PIC_TEAM_LOCAL(table)
        PIC_THREADS(container, state, keys, count, dims, along_x, along_y, along_z)
        for (int64_t begin = (int64_t)omp_get_team_num() * BATCH; begin < count;
             begin += (int64_t)omp_get_num_teams() * BATCH) {
            const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
            const int64_t end = pic_min(begin + BATCH, count);
            const pic_tiling tiling = state->tiling;
            const double ahead[3] = {along_x, along_y, along_z};
            const bool is_ahead = along_x != 0 || along_y != 0 || along_z != 0;
            for (int c = thread; begin == 0 && c < PIC_STORED_ARRAYS; c += threads) {
                *pic_stored_array(&state->from, c) =
                    *pic_stored_array((pic_container *)container, c);
                *pic_stored_array(&state->to, c) = *pic_stored_array(&state->spare, c);
            }
            clear_table(&table);
#pragma omp barrier
#define COUNT(DIMS)                                                                                \
    (is_ahead ? count_keys(&table, container, tiling, ahead, keys, begin, end, DIMS, true)         \
              : count_keys(&table, container, tiling, ahead, keys, begin, end, DIMS, false))
            dims == 1 ? COUNT(1) : dims == 2 ? COUNT(2) : COUNT(3);
#pragma omp barrier
            for (int slot = thread; slot < BATCH; slot += threads)
                if (table.count[slot])
                    pic_atomic_fetch_add32(&state->in_tile[table.key[slot]], table.count[slot]);
        }
    }
}

/* Sets the team's places and destinations. Each tile is filled from its end, which brings its count
 * back to zero. */
PIC_INLINE void rank_batch(move_memory *team, const uint32_t *keys, int count, uint32_t *in_tile,
                           const uint32_t *tile_start)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    tile_table *table = &team->table;
    clear_table(table);
    if (thread == 0)
        team->placed = 0;
#pragma omp barrier
    int32_t last = EMPTY, slot = 0;
    for (int first = thread; first < count; first += LOADS * threads) {
        int32_t key[LOADS];
#pragma unroll
        for (int k = 0; k < LOADS; k++)
            key[k] = first + k * threads < count ? (int32_t)keys[first + k * threads] : EMPTY;
#pragma unroll
        for (int k = 0; k < LOADS; k++) {
            if (key[k] == EMPTY)
                continue;
            slot = key[k] == last ? slot : slot_of(table, key[k]);
            last = key[k];
            team->slot[first + k * threads] = (uint16_t)slot;
            team->place[first + k * threads] =
                (uint16_t)pic_atomic_fetch_add32(&table->count[slot], 1);
        }
    }
#pragma omp barrier
    /* From here a slot holds its run's first destination, and its first place. */
    for (slot = thread; slot < BATCH; slot += threads) {
        const uint32_t run = table->count[slot];
        if (run == 0)
            continue;
        const int32_t key = table->key[slot];
        const uint32_t start = tile_start[key];
        table->key[slot] = (int32_t)(start + pic_atomic_fetch_add32(&in_tile[key], -run) - run);
        table->count[slot] = pic_atomic_fetch_add32(&team->placed, run);
    }
#pragma omp barrier
    for (int i = thread; i < count; i += threads) {
        const uint32_t rank = team->place[i], place = table->count[team->slot[i]] + rank;
        team->place[i] = (uint16_t)place;
        team->destination[place] = table->key[team->slot[i]] + rank;
    }
#pragma omp barrier
}

/* `from` is the batch's start. */
PIC_INLINE void move_attribute(move_memory *team, void *to, const void *from, int count,
                               bool is_wide)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    for (int first = thread; first < count; first += LOADS * threads) {
        uint64_t word[LOADS];
        int item[LOADS];
#pragma unroll
        for (int k = 0; k < LOADS; k++) { /* past the end, a thread moves its first again */
            item[k] = first + k * threads < count ? first + k * threads : first;
            word[k] = is_wide ? ((const pic_wide_word *)from)[item[k]]
                              : ((const pic_narrow_word *)from)[item[k]];
        }
#pragma unroll
        for (int k = 0; k < LOADS; k++)
            team->staged[team->place[item[k]]] = word[k];
    }
#pragma omp barrier
#pragma unroll 4
    for (int place = thread; place < count; place += threads) {
        if (is_wide)
            ((pic_wide_word *)to)[team->destination[place]] = team->staged[place];
        else
            ((pic_narrow_word *)to)[team->destination[place]] = (uint32_t)team->staged[place];
    }
#pragma omp barrier
}

/* Teams read the arrays' addresses from state->from and state->to, so that one of them can update
 * the container meanwhile. */
static void move_batches(const pic_particles *particles, int g, int64_t kept, pic_sort_move move)
{
    pic_container *container = &particles->device_containers[g];
    pic_sort_state *state = particles->sort_state;
    uint32_t *keys = particles->destination;
    const uint32_t *start = particles->containers[g].tile_start;
    const int64_t count = (int64_t)particles->containers[g].count;
    const bool keeps_ranks = move == PIC_SORT_RANK_ONLY || particles->containers[g].extra_count;
    PIC_PART_TEAMS(&particles->layout->device, (count - 1) / BATCH + 1, container, state, keys,
                   start)
    {
        move_memory team;
        PIC_TEAM_LOCAL(team)
        PIC_THREADS(container, state, keys, start, count, kept, move, keeps_ranks)
        for (int64_t begin = (int64_t)omp_get_team_num() * BATCH; begin < count;
             begin += (int64_t)omp_get_num_teams() * BATCH) {
            const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
            const int size = (int)pic_min(count - begin, BATCH);
            if (begin == 0 && thread == 0)
                container->count = kept;
            if (begin == 0 && move == PIC_SORT_SWAP)
                for (int c = thread; c < PIC_STORED_ARRAYS; c += threads)
                    swap_attribute(container, &state->spare, c);

            rank_batch(&team, &keys[begin], size, state->in_tile, start);
            for (int i = thread; keeps_ranks && i < size; i += threads)
                keys[begin + i] = team.destination[team.place[i]];
            if (move == PIC_SORT_RANK_ONLY)
                continue;
#pragma nounroll
            for (int c = 0; c < PIC_STORED_ARRAYS; c++) {
                const pic_narrow_word *from = *pic_stored_array(&state->from, c);
                void *to = *pic_stored_array(&state->to, c);
                if (from && pic_is_wide_array(c, pic_is_single(container)))
                    move_attribute(&team, to, &from[2 * begin], size, true);
                else if (from)
                    move_attribute(&team, to, &from[begin], size, false);
            }
        }
    }
}

/* All loads come before the first store, so that they wait together. */
PIC_INLINE void copy_particle_back(pic_sort_state *state, int64_t i, bool is_single)
{
    void *own[PIC_STORED_ARRAYS];
    uint64_t word[PIC_STORED_ARRAYS];
#pragma unroll
    for (int c = 0; c < PIC_STORED_ARRAYS; c++) {
        const void *sorted = *pic_stored_array(&state->to, c);
        own[c] = *pic_stored_array(&state->from, c);
        word[c] = !own[c]                           ? 0
                  : pic_is_wide_array(c, is_single) ? ((const pic_wide_word *)sorted)[i]
                                                    : ((const pic_narrow_word *)sorted)[i];
    }
#pragma unroll
    for (int c = 0; c < PIC_STORED_ARRAYS; c++) {
        if (own[c] && pic_is_wide_array(c, is_single))
            ((pic_wide_word *)own[c])[i] = word[c];
        else if (own[c])
            ((pic_narrow_word *)own[c])[i] = (uint32_t)word[c];
    }
}

static void copy_back(const pic_particles *particles, int64_t kept, bool is_single)
{
    pic_sort_state *state = particles->sort_state;
    PIC_KERNEL(&particles->layout->device, kept, state)
    for (int64_t i = 0; i < kept; i++)
        is_single ? copy_particle_back(state, i, true) : copy_particle_back(state, i, false);
}

void pic_sort_by_teams(pic_particles *particles, int container, const double cells_per_speed[3],
                       pic_sort_move move)
{
    pic_container *g = &particles->containers[container];
    const int64_t kept = (int64_t)g->count - particles->disorder[container].invalid;
    const int keys = particles->tiling.count + 1;
    uint32_t *in_tile = particles->sort_state->in_tile;
    count_tiles(particles, container, cells_per_speed);
    pic_prefix_sum_into(&particles->layout->device, g->tile_start, in_tile, keys, &in_tile[keys]);
    move_batches(particles, container, kept, move);
    if (move == PIC_SORT_COPY_BACK && kept)
        copy_back(particles, kept, pic_is_single(g));
    for (int c = 0; move == PIC_SORT_SWAP && c < PIC_STORED_ARRAYS; c++)
        swap_attribute(g, &particles->spare, c);
}
#endif
