#include "pairs/pairs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "advance/hand_over.h"

static const double MOST_WEIGHT = 1e200;

pic_status pic_pairs_create(pic_pairs *pairs, pic_advance *advance,
                            const pic_resampling *resamplings, pic_error *err)
{
    const pic_chemistry *chemistry = advance->options.chemistry;
    const pic_device *device = &advance->particles->layout->device;
    *pairs =
        (pic_pairs){.work = {.advance = advance,
                             .tally = pic_device_zeros(device, 1, sizeof(pic_pair_tally), err)},
                    .resamplings = resamplings,
                    .tables = pic_alloc(chemistry->process_count, sizeof *pairs->tables, err),
                    .strain = pic_alloc(chemistry->process_count, sizeof *pairs->strain, err)};
    for (int p = 0; p < chemistry->process_count && !err->status; p++) {
        const pic_cross_section *from = &chemistry->processes[p].cross_section;
        if (chemistry->processes[p].type == PIC_RECOMBINATION)
            pairs->tables[p] = (pic_cross_section){
                from->count,
                pic_device_clone(device, from->energy, from->count, sizeof(double), err),
                pic_device_clone(device, from->sigma, from->count, sizeof(double), err)};
    }
    return err->status;
}

void pic_pairs_destroy(pic_pairs *pairs)
{
    const pic_advance *advance = pairs->work.advance;
    if (!advance)
        return;
    const pic_device *device = &advance->particles->layout->device;
    for (int p = 0; pairs->tables && p < advance->pass.process_count; p++) {
        pic_device_free(device, pairs->tables[p].energy);
        pic_device_free(device, pairs->tables[p].sigma);
    }
    pic_cell_list_free(&pairs->work.lists[0], device);
    pic_cell_list_free(&pairs->work.lists[1], device);
    pic_device_free(device, pairs->work.tally);
    free(pairs->tables);
    free(pairs->strain);
    *pairs = (pic_pairs){0};
}

double pic_pairs_memory(const pic_pairs *pairs)
{
    const pic_cell_list *lists = pairs->work.lists;
    return (double)((lists[0].capacity + lists[1].capacity) *
                    (sizeof *lists->index + sizeof *lists->key));
}

static bool is_occupied(const pic_pair_work *work, int species)
{
    const pic_particles *particles = work->advance->particles;
    const int g = pic_group_of(work, species);
    return (int64_t)particles->groups[g].count > particles->wear[g].tombstones;
}

/* Adds the current box's tally to `total`, books its tombstones, and clears it. */
static void collect(pic_pair_work *work, int species, int partner, pic_pair_tally *total)
{
    pic_particles *particles = work->advance->particles;
    pic_pair_tally tally;
    pic_download(&particles->layout->device, &tally, work->tally, sizeof tally);
    pic_upload(&particles->layout->device, work->tally, &(pic_pair_tally){0}, sizeof tally);
    particles->wear[pic_group_of(work, species)].tombstones += (int64_t)tally.buried[0];
    particles->wear[pic_group_of(work, partner)].tombstones += (int64_t)tally.buried[1];
    total->heaviest = tally.heaviest > total->heaviest ? tally.heaviest : total->heaviest;
    total->saturated += tally.saturated;
    total->pairs += tally.pairs;
    total->events.low += tally.events.low;
    total->events.high += tally.events.high;
    pic_exact_merge(&total->loss, &tally.loss);
}

static void collide(pic_pairs *pairs, int p, pic_error *err)
{
    pic_pair_work *work = &pairs->work;
    pic_advance *advance = work->advance;
    const pic_process *process = &advance->options.chemistry->processes[p];
    pic_pair_tally total = {0};
    for (work->patch = 0; work->patch < advance->pass.shape.patches; work->patch++) {
        if (err->status || !is_occupied(work, process->species) ||
            !is_occupied(work, process->partner))
            continue;
        if (process->type == PIC_COULOMB)
            pic_coulomb(work, process, err);
        else
            pic_recombine(work, process, &pairs->tables[p], err);
        collect(work, process->species, process->partner, &total);
    }
    MPI_Allreduce(MPI_IN_PLACE, &total, sizeof total / sizeof(uint64_t), MPI_UINT64_T, MPI_SUM,
                  advance->particles->layout->comm);
    const pic_species_rules *rules = &advance->rules[process->species];
    advance->events[p] += pic_tallied_counts(total.events) / rules->scale;
    advance->gains[p] = -pic_exact_value(total.loss) * PIC_ENERGY_UNIT * rules->mass / rules->scale;
    pairs->strain[p].pairs += (double)total.pairs;
    pairs->strain[p].saturated += (double)total.saturated;
}

static void resample(pic_pairs *pairs, int species, pic_error *err)
{
    pic_pair_work *work = &pairs->work;
    pic_advance *advance = work->advance;
    pic_pair_tally total = {0};
    for (work->patch = 0; work->patch < advance->pass.shape.patches; work->patch++) {
        if (err->status || !is_occupied(work, species))
            continue;
        pic_resample(work, species, &pairs->resamplings[species], err);
        collect(work, species, species, &total);
    }
    MPI_Allreduce(MPI_IN_PLACE, &total.heaviest, 1, MPI_UINT64_T, MPI_MAX,
                  advance->particles->layout->comm);
    if (total.heaviest) /* it falls too, so that a decaying species can go on splitting */
        advance->census[species].heaviest = pic_from_bits(total.heaviest);
    if (advance->census[species].heaviest > MOST_WEIGHT)
        pic_fail(
            err, PIC_ERR_NUMERICS,
            "step %" PRId64
            ": a macroparticle of %s stands for over %g real ones, and its weight would overflow; "
            "end the run before this step, and get better statistics from a higher target_per_cell",
            work->step, advance->particles->species[species].name, MOST_WEIGHT);
}

static bool collides_after(const pic_process *process, int64_t step)
{
    return process->gas == PIC_NO_GAS && (step + 1) % process->every == 0;
}

static bool resamples_after(const pic_resampling *resampling, int64_t step)
{
    return resampling->target && (step + 1) % resampling->every == 0;
}

pic_status pic_pairs_step(pic_pairs *pairs, int64_t step, pic_error *err)
{
    pic_advance *advance = pairs->work.advance;
    const pic_chemistry *chemistry = advance->options.chemistry;
    bool has_work = false;
    for (int p = 0; p < chemistry->process_count; p++)
        has_work |= collides_after(&chemistry->processes[p], step);
    for (int s = 0; s < advance->pass.species_count; s++)
        has_work |= resamples_after(&pairs->resamplings[s], step);
    if (!has_work)
        return PIC_OK;
    if (pic_is_replicated(advance->particles->layout)) /* each cell comes together on one rank */
        PIC_TRY(pic_hand_over(advance, advance, err));

    pairs->work.step = step;
    for (int p = 0; p < chemistry->process_count; p++)
        if (collides_after(&chemistry->processes[p], step))
            collide(pairs, p, err);
    for (int s = 0; s < advance->pass.species_count; s++)
        if (resamples_after(&pairs->resamplings[s], step))
            resample(pairs, s, err);
    pic_advance_recount(advance);
    return pic_agree(advance->particles->layout->comm, err);
}
