/* Merging and splitting. A cell is merged to the target from over one and a
 * half times that, and at most doubled from under half of it, so neither undoes the other. */
#include <math.h>

#include "particles/resample.h"
#include "particles/split.h"
#if PIC_OFFLOAD
#include "particles/thin_by_team.h"
#endif

/* Of the heaviest weight, so that a deposit still resolves what splitting makes. */
static const double LIGHTEST_SHARE = 0x1p-24;

/* The list's cell n, in its box. */
PIC_INLINE pic_cell cell_at(const pic_container *container, const pic_cell_list *list, int64_t n)
{
    const uint32_t first = list->start[n];
    return (pic_cell){container, list->index + first, list->key + first,
                      list->start[n + 1] - first};
}

/* For cell k of a container's box. */
PIC_INLINE pic_thinning thinning_of(const pic_push_params *params, const pic_container *container,
                                    int species, int64_t k, int64_t step, int target, double per_c2)
{
    const pic_grid *grid = &params->shape.boxes.grid;
    const pic_words salt = pic_random(params->seed, pic_number_in_grid(grid, &container->box, k),
                                      step, PIC_RANDOM_MERGE, species);
    return (pic_thinning){grid->dims,
                          target,
                          per_c2,
                          params->seed,
                          pic_join(salt.v[0], salt.v[1]),
                          grid->is_cylindrical ? &params->rules[species].motion : NULL};
}

/* Gives a thinned cell's particles their new weights, for one of `threads` that share it. */
PIC_INLINE void apply_weights(const pic_push_params *params, int species, const pic_cell *cell,
                              int thread, int threads, pic_pair_tally *tally)
{
    uint64_t invalidated = 0;
    for (int64_t k = thread; k < cell->count; k += threads) {
        const uint64_t weight = cell->scratch[k];
        if (weight != pic_bits(pic_weight_in(cell, k)))
            pic_reweigh(params, species, cell->container, cell->index[k], pic_from_bits(weight));
        invalidated += weight == 0;
    }
    if (invalidated)
        pic_atomic_add(&tally->invalidated[0], invalidated);
}

/* Likewise: tallies the heaviest weight, and the particles of at least `bound`, which are to split.
 * Their places' scratch becomes 1 + their box, and that of the others 0. */
PIC_INLINE void mark_and_tally(const pic_cell *cell, uint32_t box, double bound, int thread,
                               int threads, pic_pair_tally *tally)
{
    uint64_t heaviest = 0, splits = 0, so_far;
    for (int64_t k = thread; k < cell->count; k += threads) {
        const double weight = pic_weight_in(cell, k);
        heaviest = pic_bits(weight) > heaviest ? pic_bits(weight) : heaviest;
        splits += weight >= bound;
        cell->scratch[k] = weight >= bound ? 1 + box : 0;
    }
    if (splits)
        pic_atomic_add(&tally->splits, splits);
#pragma omp atomic read
    so_far = tally->heaviest;
    if (heaviest > so_far) {
#pragma omp atomic compare
        tally->heaviest = tally->heaviest < heaviest ? heaviest : tally->heaviest;
    }
}

/* Merges the overfull cells or queues them for teams, and marks what the sparse ones will split. */
static void merge_and_mark(const pic_pair_work *work, int species, int target, double least)
{
    const pic_particles *particles = work->ensemble->particles;
    const pic_push_params *params = work->ensemble->device_params;
    const int64_t cells = pic_listed_cells(work->list.host), step = work->step;
    const double per_c2 = particles->species[species].per_c2;
    const uint32_t *start = work->list.host->start;
    pic_cell_list *list = work->list.device;
    pic_pair_tally *tallies = work->tallies;
#if PIC_OFFLOAD
    PIC_KERNEL(&particles->layout->device, cells, params, start, list, tallies)
#else /* an avalanche's overfull cells lie together */
#pragma omp parallel for schedule(dynamic, cells / 1024 + 1)
#endif
    for (int64_t n = 0; n < cells; n++) {
        if (start[n] == start[n + 1])
            continue;
        const uint32_t box = (uint32_t)n / list->box_cells;
        const pic_cell cell = cell_at(&params->containers[list->first_container[0] + box], list, n);
        if (2 * cell.count > 3 * (int64_t)target) {
            if (pic_queue_for_team(list, n, cell.count - target))
                continue;
            const pic_thinning how =
                thinning_of(params, cell.container, species, (uint32_t)n % list->box_cells, step,
                            target, per_c2);
            pic_thin(&cell, &how);
            apply_weights(params, species, &cell, 0, 1, &tallies[box]);
        }
        const double bound =
            2 * cell.count < target ? pic_splitting_weight(&cell, least) : __builtin_inf();
        mark_and_tally(&cell, box, bound, 0, 1, &tallies[box]);
    }
}

#if PIC_OFFLOAD
static void merge_queue(const pic_pair_work *work, int species, int target)
{
    const pic_particles *particles = work->ensemble->particles;
    const pic_push_params *params = work->ensemble->device_params;
    const int64_t step = work->step;
    const double per_c2 = particles->species[species].per_c2;
    const pic_cell_list *list = work->list.device;
    pic_pair_tally *tallies = work->tallies;
    const int moments = pic_kept_moments(particles->layout->shape.boxes.grid.dims, target);
    const int teams = pic_teams_for_queue(work->list.host, 3 * (int64_t)target / 2);
    const int team_size = (int)pic_min(pic_thinning_team_size(moments), pic_default_team_size());
    PIC_TEAMS(&particles->layout->device, teams, team_size, params, list, tallies)
    {
        pic_thinning_team team;
        PIC_TEAM_LOCAL(team)
        PIC_THREADS(params, list, tallies, species, target, step, per_c2)
        for (uint32_t q = omp_get_team_num(); q < list->queued; q += omp_get_num_teams()) {
            const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
            const uint32_t n = list->queue[q], box = n / list->box_cells;
            const pic_cell cell =
                cell_at(&params->containers[list->first_container[0] + box], list, n);
            const pic_thinning how = thinning_of(params, cell.container, species,
                                                 n % list->box_cells, step, target, per_c2);
            pic_thin_by_team(&team, &cell, &how);
            apply_weights(params, species, &cell, thread, threads, &tallies[box]);
            mark_and_tally(&cell, box, __builtin_inf(), thread, threads, &tallies[box]);
        }
    }
}
#endif

static void split_marked(const pic_pair_work *work, int species)
{
    const pic_push_params *params = work->ensemble->device_params;
    const pic_cell_list *list = work->list.host;
    const int64_t count = pic_listed_particles(list), step = work->step;
    const int first_container = list->first_container[0];
    const uint32_t *places = &list->start[pic_listed_cells(list)], *index = list->index;
    const uint64_t *marks = list->key;
    PIC_KERNEL(&work->ensemble->particles->layout->device, count, params, places, index, marks)
    for (int64_t place = 0; place < count; place++) {
        if (place >= *places || !marks[place])
            continue;
        pic_container *container = &params->containers[first_container + marks[place] - 1];
        pic_split(params, species, container, index[place],
                  (int64_t)pic_atomic_fetch_add(&container->count, 1), step);
    }
}

pic_status pic_resample(pic_pair_work *work, int species, const pic_resampling *options,
                        pic_error *err)
{
    pic_particles *particles = work->ensemble->particles;
    const double least = particles->species[species].push_every
                             ? fmax(options->least_weight,
                                    LIGHTEST_SHARE * work->ensemble->population[species].heaviest)
                             : INFINITY;
    PIC_TRY(pic_list_by_cell(&work->list, particles, (int[2]){species, species}, work->first_patch,
                             work->boxes, (uint64_t[2]){0}, err));
    merge_and_mark(work, species, options->target, least);
#if PIC_OFFLOAD
    if (*work->list.host->has_queue)
        merge_queue(work, species, options->target);
#endif
    pic_report_tallies(work);

    uint64_t splits = 0;
    for (int box = 0; box < work->boxes; box++) {
        const int g = pic_container_of(work, species, box);
        PIC_TRY(pic_particles_reserve(
            particles, g, particles->containers[g].count + work->reported[box].splits, err));
        splits += work->reported[box].splits;
    }
    if (splits)
        split_marked(work, species);
    for (int box = 0; box < work->boxes; box++)
        particles->containers[pic_container_of(work, species, box)].count +=
            work->reported[box].splits;
    return PIC_OK;
}
