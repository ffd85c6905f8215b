/* A round of merging and splitting in one box. A cell is merged to the target from over one and a
 * half times that, and at most doubled from under half of it, so neither undoes the other. */
#include <math.h>

#include "pairs/pairs.h"
#include "pairs/split.h"

/* Of the heaviest weight, so that a deposit still resolves what splitting makes. */
static const double LIGHTEST_SHARE = 0x1p-24;

PIC_INLINE pic_cell cell_at(const pic_group *group, const uint32_t *start, uint32_t *index,
                            uint64_t *key, int64_t k)
{
    return (pic_cell){group, index + start[k], key + start[k], start[k + 1] - start[k]};
}

PIC_INLINE bool is_sparse(const pic_cell *cell, int64_t target)
{
    return 2 * cell->count < target;
}

PIC_INLINE void merge_cell(const pic_pass *pass, int species, const pic_cell *cell,
                           const pic_thinning *how, pic_pair_tally *tally)
{
    pic_thin(cell, how);
    uint64_t buried = 0;
    for (int64_t k = 0; k < cell->count; k++) {
        const uint64_t weight = cell->scratch[k];
        if (weight != pic_bits(pic_weight_in(cell, k)))
            pic_reweigh(pass, species, cell->group, cell->index[k], pic_from_bits(weight));
        buried += weight == 0;
    }
    pic_atomic_add(&tally->buried[0], buried);
}

PIC_INLINE void tally_heaviest(const pic_cell *cell, pic_pair_tally *tally)
{
    uint64_t heaviest = 0, so_far;
    for (int64_t k = 0; k < cell->count; k++)
        if (pic_bits(pic_weight_in(cell, k)) > heaviest)
            heaviest = pic_bits(pic_weight_in(cell, k));
#pragma omp atomic read
    so_far = tally->heaviest;
    if (heaviest > so_far) {
#pragma omp atomic compare
        tally->heaviest = tally->heaviest < heaviest ? heaviest : tally->heaviest;
    }
}

PIC_INLINE uint64_t count_twins(const pic_cell *cell, double least)
{
    const double bound = pic_splitting_weight(cell, least);
    uint64_t twins = 0;
    for (int64_t k = 0; k < cell->count; k++)
        twins += pic_weight_in(cell, k) >= bound;
    return twins;
}

/* Merges the crowded cells, and tallies the twins that the sparse ones need room for. */
static void merge_and_count(const pic_pair_work *work, int species, int target, double least)
{
    const pic_particles *particles = work->advance->particles;
    const pic_pass *pass = work->advance->device_pass;
    const int g = pic_group_of(work, species);
    const int64_t cells = pic_box_cells(&particles->groups[g].box), step = work->step;
    const double per_c2 = particles->species[species].per_c2;
    const uint32_t *start = work->lists[0].start;
    uint32_t *index = work->lists[0].index;
    uint64_t *key = work->lists[0].key;
    pic_pair_tally *tally = work->tally;
#if PIC_OFFLOAD
    PIC_KERNEL(&particles->layout->device, cells, pass, start, index, key, tally)
#else /* an avalanche's crowded cells lie together */
#pragma omp parallel for schedule(dynamic, cells / 1024 + 1)
#endif
    for (int64_t k = 0; k < cells; k++) {
        const pic_cell cell = cell_at(&pass->groups[g], start, index, key, k);
        if (2 * cell.count > 3 * (int64_t)target) {
            const pic_grid *grid = &pass->shape.boxes.grid;
            const pic_words salt =
                pic_random(pass->seed, pic_number_in_grid(grid, &cell.group->box, k), step,
                           PIC_RANDOM_MERGE, species);
            const pic_thinning how = {grid->dims,
                                      target,
                                      per_c2,
                                      pass->seed,
                                      pic_join(salt.v[0], salt.v[1]),
                                      grid->is_cylindrical ? &pass->rules[species].motion : NULL};
            merge_cell(pass, species, &cell, &how, tally);
        } else if (cell.count && is_sparse(&cell, target)) {
            pic_atomic_add(&tally->twins, count_twins(&cell, least));
        }
        tally_heaviest(&cell, tally);
    }
}

static void split(const pic_pair_work *work, int species, int target, double least)
{
    const pic_particles *particles = work->advance->particles;
    const pic_pass *pass = work->advance->device_pass;
    const int g = pic_group_of(work, species);
    const int64_t cells = pic_box_cells(&particles->groups[g].box), step = work->step;
    const uint32_t *start = work->lists[0].start;
    uint32_t *index = work->lists[0].index;
    uint64_t *key = work->lists[0].key;
    PIC_KERNEL(&particles->layout->device, cells + particles->groups[g].count, pass, start, index,
               key)
    for (int64_t k = 0; k < cells; k++) {
        const pic_cell cell = cell_at(&pass->groups[g], start, index, key, k);
        const uint64_t twins = is_sparse(&cell, target) ? count_twins(&cell, least) : 0;
        if (twins == 0)
            continue;
        const double bound = pic_splitting_weight(&cell, least);
        int64_t slot = (int64_t)pic_atomic_fetch_add(&pass->groups[g].count, twins);
        for (int64_t place = 0; place < cell.count; place++)
            if (pic_weight_in(&cell, place) >= bound)
                pic_split(pass, species, cell.group, cell.index[place], slot++, step);
    }
}

pic_status pic_resample(pic_pair_work *work, int species, const pic_resampling *options,
                        pic_error *err)
{
    pic_particles *particles = work->advance->particles;
    const int g = pic_group_of(work, species);
    const double least =
        particles->species[species].push_every
            ? fmax(options->least_weight, LIGHTEST_SHARE * work->advance->census[species].heaviest)
            : INFINITY;
    PIC_TRY(pic_list_by_cell(&work->lists[0], particles, g, err));
    merge_and_count(work, species, options->target, least);

    uint64_t twins;
    pic_download(&particles->layout->device, &twins, &work->tally->twins, sizeof twins);
    if (twins) {
        PIC_TRY(pic_particles_reserve(particles, g, particles->groups[g].count + twins, err));
        split(work, species, options->target, least);
        particles->groups[g].count += twins;
    }
    return PIC_OK;
}
