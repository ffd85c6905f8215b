/* pic_thin by all threads of a team, with the same bits.
 *
 * Each move of the weights needs the one before it, so the team shares the work within a move: a
 * thread takes one entry of the matrix, and then one member. Sums over the cell stay with one
 * thread, since their order sets their rounding. */
#pragma once

#include "particles/thin.h"

enum { PIC_THIN_BATCH = 64 }; /* places that become members at once */

/** Team-local. Of each pair of arrays, one is read while the other is written. */
typedef struct {
    _Alignas(16) int64_t keys[2][PIC_MOST_MOMENTS + 1]; /* of the next pivot's row */
    pic_room room[PIC_MOST_MEMBERS];
    pic_matrix_row matrix[2][PIC_MOST_MOMENTS];
    double change[PIC_MOST_MEMBERS];
    uint32_t outcomes; /* bit m: member m is undecided; bit 16 + m: it has lost its weight */

    /* A batch, and then a pair of arrays for the members that are left from the batch before. */
    pic_member pool[PIC_THIN_BATCH + 2 * PIC_MOST_MEMBERS];
    int set[2][PIC_MOST_MEMBERS]; /* where the members are in the pool */
    double uniform[PIC_THIN_BATCH];
    bool is_at_risk[PIC_THIN_BATCH];

    pic_spectrum sums;
    double factor;
    int64_t keeper;
} pic_thinning_team;

/** The threads that the matrix can keep busy. */
static inline int pic_thinning_team_size(int moments)
{
    return moments < 8 ? 64 : moments < 11 ? 128 : 160;
}

/** A thread's part in a move. The code is specialised for its last two members. */
typedef struct {
    int thread, threads, moments;
    int width;       /* of the matrix, as in pic_null_vector */
    bool takes_many; /* the team has fewer threads than the matrix has entries */
} pic_move_role;

/** The thread's next item after this one, of `count`. */
PIC_INLINE int pic_next_item(pic_move_role role, int item, int count)
{
    return role.takes_many ? item + role.threads : count;
}

/** Step r of Gauss-Jordan, from one of the two matrices to the other. It ends with a barrier. */
PIC_INLINE void pic_eliminate_by_team(pic_thinning_team *team, pic_move_role role, int r,
                                      pic_pivots *pivots)
{
    const pic_matrix_row *from = team->matrix[r % 2];
    int64_t largest = team->keys[r % 2][0];
    for (int c = 1; c < role.width; c++)
        largest = pic_max(largest, team->keys[r % 2][c]);
    const int p = (int)(largest & 15), entries = role.moments * role.width;
    const bool has_pivot = pic_is_pivot(from[r][p]);
    if (has_pivot)
        pic_note_pivot(pivots, r, p);
    for (int e = role.thread; e < entries; e = pic_next_item(role, e, entries)) {
        const int row = e / role.width, c = e % role.width;
        double entry = from[row][c];
        if (has_pivot)
            entry = pic_eliminated(entry, from[row][p],
                                   pic_scaled_entry(from[r][c], 1 / from[r][p], c == p), row == r);
        team->matrix[!(r % 2)][row][c] = entry;
        if (row == r + 1)
            team->keys[!(r % 2)][c] = pic_pivot_key(entry, c);
    }
#pragma omp barrier
}

/** Fills and reduces the matrix, as pic_null_vector does. It starts and ends with a barrier. */
PIC_INLINE pic_pivots pic_reduce_by_team(pic_thinning_team *team, pic_move_role role,
                                         const int *set)
{
    const int entries = role.moments * role.width;
#pragma omp barrier
    for (int e = role.thread; e < entries; e = pic_next_item(role, e, entries)) {
        const int r = e / role.width, c = e % role.width;
        const double entry = team->pool[set[pic_member_in_column(c, role.moments)]].term[r] -
                             team->pool[set[0]].term[r];
        team->matrix[0][r][c] = entry;
        if (r == 0)
            team->keys[0][c] = pic_pivot_key(entry, c);
    }
#pragma omp barrier
    pic_pivots pivots = {0};
#pragma unroll
    for (int r = 0; r < PIC_MOST_MOMENTS; r++)
        if (r < role.width - 1 && r < role.moments)
            pic_eliminate_by_team(team, role, r, &pivots);
    return pivots;
}

/** One move, as by pic_null_vector and pic_fly. It stores the new weights in the cell's scratch
 *  too, and returns the outcomes. It starts and ends with a barrier. */
PIC_INLINE uint32_t pic_move_by_team(pic_thinning_team *team, pic_move_role role,
                                     const pic_cell *cell, const int *set, double uniform)
{
    const pic_pivots pivots = pic_reduce_by_team(team, role, set);
    const int members = role.moments + 2;
    for (int m = role.thread; m < members; m = pic_next_item(role, m, members)) {
        team->change[m] = pic_change_of(team->matrix[role.moments % 2], pivots, m, role.width);
        team->room[m] = pic_room_of(&team->pool[set[m]], team->change[m]);
    }
    if (role.thread == 0)
        team->outcomes = 0;
#pragma omp barrier
    for (int m = role.thread; m < members; m = pic_next_item(role, m, members)) {
        pic_room least = {__builtin_inf(), __builtin_inf()};
        for (int other = 0; other <= role.width; other++)
            if (other < members)
                least = pic_least_room(least, team->room[other]);
        pic_member *member = &team->pool[set[m]];
        member->weight =
            pic_weight_after_flight(member, team->change[m], team->room[m], least, uniform);
        const uint32_t outcome = pic_is_undecided(member) | (member->weight == 0) << 16;
        cell->scratch[member->place] = pic_bits(member->weight);
        pic_atomic_fetch_add32(&team->outcomes, outcome << m);
    }
#pragma omp barrier
    return team->outcomes;
}

/** As pic_stream_through. It ends with a barrier. */
PIC_INLINE void pic_stream_by_team(pic_thinning_team *team, pic_move_role role,
                                   const pic_cell *cell, const pic_thinning *how)
{
    const int thread = role.thread, threads = role.threads;
    int members = 0, *set = team->set[0], *next = team->set[1];
    int64_t alive = cell->count;
    for (int64_t first = 0; first < cell->count; first += PIC_THIN_BATCH) {
        const int batch = (int)pic_min(cell->count - first, PIC_THIN_BATCH);
        for (int j = thread; j < batch; j += threads) {
            const int64_t k = first + j;
            const double chance = team->factor * pic_from_bits(cell->scratch[k]);
            cell->scratch[k] = pic_bits(pic_weight_in(cell, k));
            team->is_at_risk[j] = !(chance >= 1) && k != team->keeper;
            pic_make_member(&team->pool[j], cell, how, k, chance);
            team->uniform[j] = pic_flight_uniform(how, k);
        }
#pragma omp barrier
        for (int j = 0; j < batch && alive > how->target; j++) {
            if (!team->is_at_risk[j])
                continue;
            if (thread == 0)
                set[members] = j;
            if (++members < role.moments + 2)
                continue;

            const uint32_t outcomes = pic_move_by_team(team, role, cell, set, team->uniform[j]);
            for (int m = thread; m < members; m = pic_next_item(role, m, members))
                if (outcomes >> m & 1)
                    next[__builtin_popcount(outcomes & ((1U << m) - 1))] = set[m];
            members = __builtin_popcount(outcomes & 0xffff);
            alive -= __builtin_popcount(outcomes >> 16);
            int *const old = set;
            set = next;
            next = old;
        }
#pragma omp barrier
        const int kept = PIC_THIN_BATCH + (int)(first / PIC_THIN_BATCH % 2) * PIC_MOST_MEMBERS;
        for (int m = thread; m < members; m += threads) {
            team->pool[kept + m] = team->pool[set[m]];
            set[m] = kept + m;
        }
#pragma omp barrier
    }
}

/** It ends with a barrier. */
PIC_INLINE void pic_thin_by_team(pic_thinning_team *team, const pic_cell *cell,
                                 const pic_thinning *how)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const int moments = pic_kept_moments(how->dims, how->target);
    for (int64_t k = thread; k < cell->count; k += threads)
        cell->scratch[k] = pic_bits(pic_speed2_of(cell->container, cell->index[k]));
    pic_sort_by_team(cell->scratch, cell->index, (uint32_t)cell->count, cell->container->id,
                     how->salt);
    if (thread == 0)
        team->sums = pic_sum_from_tail(cell);
#pragma omp barrier
    pic_allot_shares(cell, team->sums, thread, threads);
#pragma omp barrier
    if (thread == 0) {
        team->factor = pic_chance_per_share(cell, how->target - moments);
        team->keeper = pic_choose_keeper(cell, team->factor);
    }
#pragma omp barrier
    if (threads < pic_thinning_team_size(moments))
        pic_stream_by_team(team, (pic_move_role){thread, threads, moments, 12, true}, cell, how);
    else if (moments < 8)
        pic_stream_by_team(team, (pic_move_role){thread, threads, moments, 8, false}, cell, how);
    else
        pic_stream_by_team(team, (pic_move_role){thread, threads, moments, 12, false}, cell, how);
    if (thread == 0)
        pic_restore_sum(cell, team->keeper);
#pragma omp barrier
}
