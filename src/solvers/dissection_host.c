/* The sweeps of nested dissection on a host. A thread takes whole subtrees, and the threads share
 * each level above them. Every value is formed by one thread, in an order that the front sets. */
#include <omp.h>

#include "solvers/dissection.h"

enum { LANES = PIC_FRONT_LANES, ROWS = 4 /* of a block, at a time */ };

enum { PREFETCHED_WIDTH = 48, AHEAD = 2 /* groups of ROWS */ };

enum { STACK_ENTRIES = 8192 }; /* enough for most levels of a subtree */

/* Fewer unknowns than this take less time than waking threads. */
enum { FEWEST_THREADED_UNKNOWNS = 6000 };

/* A row's last vector reads past its end. What it finds there is finite, and either meets a 0 or
 * goes to entries between the borders. */
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

typedef struct {
    int32_t first, end;
} range;

/* One of `parts` even shares, in whole vectors. */
PIC_INLINE range share_of(int32_t first, int32_t end, int part, int parts)
{
    const int32_t share = parts == 1 ? end - first : ((end - first) / (parts * LANES) + 1) * LANES;
    return (range){(int32_t)pic_min(first + part * share, end),
                   (int32_t)pic_min(first + (part + 1) * share, end)};
}

/* The part of `own` that lies among `count` from `first` on, counted from there. */
PIC_INLINE range overlap(range own, int32_t first, int32_t count, int parts)
{
    return parts == 1 ? (range){0, count}
                      : (range){(int32_t)pic_max(own.first - first, 0),
                                (int32_t)pic_min(own.end - first, count)};
}

/* Wide blocks are seldom shared, and their rows are too short for a processor to foresee. The
 * address may lie past the factors. */
PIC_INLINE void prefetch_later_rows(const double *value, int64_t width, int rows)
{
    for (int r = 0; rows == ROWS && width >= PREFETCHED_WIDTH && r < rows; r++) {
        const uintptr_t address = (uintptr_t)value + (AHEAD * ROWS + r) * width * sizeof *value;
        __builtin_prefetch((const void *)address); /* NOLINT(performance-no-int-to-ptr) */
    }
}

PIC_INLINE void add_rows(double *updates, range columns, const double *w, int64_t width,
                         const double *b, int rows)
{
    double factor[ROWS];
    for (int r = 0; r < rows; r++)
        factor[r] = b[r];
#pragma GCC unroll 1
    for (int32_t k = columns.first; k < columns.end; k += LANES) {
        lanes sum = *(lanes *)&updates[k];
        prefetch_later_rows(&w[k], width, rows);
        for (int r = 0; r < rows; r++)
            sum += *(const lanes *)&w[r * width + k] * factor[r];
        *(lanes *)&updates[k] = sum;
    }
}

PIC_INLINE void inherit(const pic_dissection *restrict d, const pic_level *level, bool has_children,
                        int part, int parts)
{
    const range unknowns = share_of(level[0].unknown, level[1].unknown, part, parts);
    const range entries = share_of(level[0].entry, level[1].entry, part, parts);
    double *updates = d->updates, *restrict reduced = d->reduced;
    for (int32_t k = unknowns.first; k < unknowns.end; k++)
        reduced[k] = pic_weighted_source(d, k);
    for (int32_t k = unknowns.first; has_children && k < unknowns.end; k++)
        reduced[k] += pic_inherited(updates, &d->of_unknown[k]);
    for (int32_t k = entries.first; k < entries.end; k++)
        updates[k] = has_children ? pic_inherited(updates, &d->of_entry[k]) : 0;
}

PIC_INLINE void update_borders(const pic_dissection *restrict d, const pic_level *level, int part,
                               int parts)
{
    const range entries = share_of(level[0].entry, level[1].entry, part, parts);
    for (int32_t number = level[0].front; number < level[1].front; number++) {
        const pic_front front = d->fronts[number];
        const range columns = overlap(entries, front.first_border, front.border, parts);
        const int64_t width = front.own + front.border;
        const double *w = &d->factors[d->offset[number] + front.own];
        const double *b = &d->reduced[front.first_own];
        double *updates = &d->updates[front.first_border];
        int row = columns.first < columns.end ? 0 : front.own;
        for (; row + ROWS <= front.own; row += ROWS)
            add_rows(updates, columns, &w[row * width], width, &b[row], ROWS);
        for (; row < front.own; row++)
            add_rows(updates, columns, &w[row * width], width, &b[row], 1);
    }
}

/* `borders` takes x_B for each of the level's entries. */
PIC_INLINE void gather_borders(const pic_dissection *restrict d, const pic_level *level,
                               double *restrict borders, int part, int parts)
{
    const range entries = share_of(level[0].entry, level[1].entry, part, parts);
    for (int32_t k = entries.first; k < entries.end; k++)
        borders[k - level->entry] = d->vector[d->border[k]];
}

PIC_INLINE void solve_rows(double *x, const double *g, pic_front front, const double *b,
                           const double *border, int rows)
{
    static const double mask[2 * LANES] = {1, 1, 1, 1};
    const int64_t width = front.own + front.border;
    const int32_t last = (front.own - 1) & -LANES;
    const lanes tail = *(const lanes *)&b[last] * *(const lanes *)&mask[LANES + last - front.own];
    lanes sum[ROWS];
    for (int r = 0; r < rows; r++)
        sum[r] = *(const lanes *)&g[r * width + last] * tail;
#pragma GCC unroll 1
    for (int32_t k = 0; k < last; k += LANES) {
        prefetch_later_rows(&g[k], width, rows);
        for (int r = 0; r < rows; r++)
            sum[r] += *(const lanes *)&g[r * width + k] * *(const lanes *)&b[k];
    }
#pragma GCC unroll 1
    for (int32_t k = 0; k < front.border; k += LANES) {
        prefetch_later_rows(&g[front.own + k], width, rows);
        for (int r = 0; r < rows; r++)
            sum[r] += *(const lanes *)&g[r * width + front.own + k] * *(const lanes *)&border[k];
    }
    for (int r = 0; r < rows; r++)
        x[r] = (sum[r][0] + sum[r][1]) + (sum[r][2] + sum[r][3]);
}

PIC_INLINE void substitute(const pic_dissection *restrict d, const pic_level *level,
                           const double *borders, int part, int parts)
{
    const range unknowns = share_of(level[0].unknown, level[1].unknown, part, parts);
    for (int32_t number = level[0].front; number < level[1].front; number++) {
        const pic_front front = d->fronts[number];
        const range rows = overlap(unknowns, front.first_own, front.own, parts);
        const int64_t width = front.own + front.border;
        const double *g = &d->factors[d->offset[number]], *b = &d->reduced[front.first_own];
        const double *border = &borders[front.first_border - level->entry];
        double *x = &d->vector[front.first_own];
        int row = rows.first;
        for (; row + ROWS <= rows.end; row += ROWS)
            solve_rows(&x[row], &g[row * width], front, b, border, ROWS);
        for (; row < rows.end; row++)
            solve_rows(&x[row], &g[row * width], front, b, border, 1);
    }
}

static void sweep_subtree_up(const pic_dissection *d, int32_t subtree)
{
    for (int32_t level = d->first_level[subtree]; level < d->first_level[subtree + 1]; level++) {
        if (level == d->first_level[subtree])
            inherit(d, &d->levels[level], false, 0, 1);
        else
            inherit(d, &d->levels[level], true, 0, 1);
        update_borders(d, &d->levels[level], 0, 1);
    }
}

/* `updates` has done its work and could hold any level's borders, but the stack is in cache. */
static void sweep_subtree_down(const pic_dissection *d, int32_t subtree)
{
    _Alignas(64) double on_stack[STACK_ENTRIES];
    for (int32_t level = d->first_level[subtree + 1]; level-- > d->first_level[subtree];) {
        const int32_t first = d->levels[level].entry, count = d->levels[level + 1].entry - first;
        double *borders = count <= STACK_ENTRIES ? on_stack : &d->updates[first];
        gather_borders(d, &d->levels[level], borders, 0, 1);
        substitute(d, &d->levels[level], borders, 0, 1);
    }
}

/* All threads call it. */
static void sweep_top(const pic_dissection *d)
{
    const int part = omp_get_thread_num(), parts = omp_get_num_threads();
    for (int32_t level = d->first_level[d->subtrees]; level < d->level_count; level++) {
        inherit(d, &d->levels[level], true, part, parts);
#pragma omp barrier
        update_borders(d, &d->levels[level], part, parts);
#pragma omp barrier
    }
    for (int32_t level = d->level_count; level-- > d->first_level[d->subtrees];) {
        double *borders = &d->updates[d->levels[level].entry];
        gather_borders(d, &d->levels[level], borders, part, parts);
#pragma omp barrier
        substitute(d, &d->levels[level], borders, part, parts);
#pragma omp barrier
    }
}

void pic_dissection_solve_on_host(const pic_dissection *d)
{
#pragma omp parallel if (d->unknowns >= FEWEST_THREADED_UNKNOWNS)
    {
#pragma omp for schedule(dynamic)
        for (int32_t subtree = 0; subtree < d->subtrees; subtree++)
            sweep_subtree_up(d, subtree);
        sweep_top(d);
        /* In reverse, since the last subtrees are still in cache. */
#pragma omp for schedule(dynamic) nowait
        for (int32_t subtree = d->subtrees - 1; subtree >= 0; subtree--)
            sweep_subtree_down(d, subtree);
    }
}
