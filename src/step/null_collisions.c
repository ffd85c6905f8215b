#include "step/null_collisions.h"

#include <math.h>

enum {
    PUSHES_BETWEEN_FITS = 100,
    BINS_PER_CLASS = 8, /* a class of speeds spans 9% */
    CLASSES = PIC_BINS / BINS_PER_CLASS,
    SAMPLED_ONE_IN = 8,
};

/* A null-collision rate that makes no more candidates in a push than this is left as it is. */
static const double CHEAP_PROBABILITY = 0.1;

void pic_schedule_collisions(const pic_ensemble *ensemble, int species, int64_t step)
{
    const pic_push_params *params = ensemble->device_params;
    const int patches = ensemble->params.shape.patches;
    for (int g = species * patches; g < (species + 1) * patches; g++) {
        const int64_t count = (int64_t)ensemble->particles->containers[g].count;
        PIC_KERNEL(&ensemble->particles->layout->device, count, params)
        for (int64_t i = 0; i < count; i++) {
            const pic_species_rules *rules = &params->rules[species];
            const pic_particle p = pic_particle_at(&params->containers[g], i, species, 0);
            params->containers[g].next_collision[i] = pic_first_collision(
                &rules->null_rate, p.v, p.id, params->seed, step, rules->push_every);
        }
    }
}

static bool is_fitted(const pic_advance *advance, int species)
{
    return advance->colliders[species].null_rate.probability > CHEAP_PROBABILITY;
}

static void set_null_rate(pic_ensemble *ensemble, int species, pic_null_rate null_rate)
{
    pic_species_rules *rules = &ensemble->rules[species];
    rules->null_rate.probability = null_rate.probability;
    rules->null_rate.per_log_miss = null_rate.per_log_miss;
    rules->null_rate.fast_speed = null_rate.fast_speed;
    pic_upload(&ensemble->particles->layout->device, (void *)&ensemble->params.rules[species],
               rules, sizeof *rules);
}

/* What decides whether a particle is fast: the square of the speed that it would have if all its
 * components were as large as its largest. */
PIC_INLINE int class_of(const double v[3])
{
    double largest = 0;
    for (int axis = 0; axis < 3; axis++)
        largest = v[axis] * v[axis] > largest ? v[axis] * v[axis] : largest;
    return pic_bin_of(3 * largest) / BINS_PER_CLASS;
}

static pic_status count_classes(const pic_ensemble *ensemble, int species, uint64_t *counts,
                                pic_error *err)
{
    const pic_layout *layout = ensemble->particles->layout;
    const pic_container *containers = ensemble->particles->device_containers;
    const uint64_t mask =
        ensemble->population[species].macroparticles > 10000 ? SAMPLED_ONE_IN - 1 : 0;
    uint64_t *shared = pic_device_zeros(&layout->device, CLASSES, sizeof *shared, err);
    for (int g = species * layout->shape.patches;
         shared && g < (species + 1) * layout->shape.patches; g++) {
        const int64_t count = (int64_t)ensemble->particles->containers[g].count;
        PIC_KERNEL(&layout->device, 0, containers, shared)
        for (int64_t i = 0; i < count; i++) {
            if (!(containers[g].id[i] & mask) && pic_is_live(containers[g].weight[i])) {
                const pic_particle p = pic_particle_at(&containers[g], i, species, 0);
                pic_atomic_add(&shared[class_of(p.v)], 1);
            }
        }
    }
    if (shared)
        pic_download(&layout->device, counts, shared, CLASSES * sizeof *counts);
    pic_device_free(&layout->device, shared);
    PIC_TRY(pic_agree(layout->comm, err));
    MPI_Allreduce(MPI_IN_PLACE, counts, CLASSES, MPI_UINT64_T, MPI_SUM, layout->comm);
    return PIC_OK;
}

/* The probability with the fewest candidates: those that are drawn, and those that are too fast.
 * It covers one more class than it must, since speeds change. */
static double best_probability(const pic_collider *collider, const uint64_t *counts)
{
    double total = 0, bound = 0, best = collider->null_rate.probability, fewest = best;
    for (int k = 0; k < CLASSES; k++)
        total += (double)counts[k];
    double faster = total;
    for (int k = 0; k + 1 < CLASSES && faster > 0; k++) {
        for (int bin = k ? (k + 1) * BINS_PER_CLASS : 0; bin < (k + 2) * BINS_PER_CLASS; bin++)
            bound = fmax(bound, collider->bound[bin]);
        faster -= (double)counts[k];
        const double candidates = bound + (1 - bound) * faster / total;
        if (bound < 1 && candidates < fewest) {
            fewest = candidates;
            best = bound;
        }
    }
    return best;
}

pic_status pic_fit_null_rates(pic_advance *advance, int64_t step, pic_error *err)
{
    pic_ensemble *ensemble = advance->ensemble;
    for (int s = 0; s < ensemble->params.species_count; s++) {
        const pic_collider *collider = &advance->colliders[s];
        uint64_t counts[CLASSES];
        if (!is_fitted(advance, s) || step == 0 ||
            step % ((int64_t)PUSHES_BETWEEN_FITS * ensemble->rules[s].push_every))
            continue;
        PIC_TRY(count_classes(ensemble, s, counts, err));
        const pic_null_rate null_rate =
            pic_collider_null_rate(collider, best_probability(collider, counts));
        if (fabs(null_rate.probability / ensemble->rules[s].null_rate.probability - 1) > 0.1) {
            set_null_rate(ensemble, s, null_rate);
            pic_schedule_collisions(ensemble, s, step);
        }
    }
    return PIC_OK;
}

void pic_resume_null_rates(pic_advance *advance, int species, pic_null_rate stored, int64_t step)
{
    pic_ensemble *ensemble = advance->ensemble;
    const pic_null_rate *current = &ensemble->rules[species].null_rate;
    if (is_fitted(advance, species) && stored.probability > 0 &&
        stored.probability < current->probability)
        set_null_rate(ensemble, species,
                      pic_collider_null_rate(&advance->colliders[species], stored.probability));
    if (stored.probability != current->probability || stored.fast_speed != current->fast_speed ||
        stored.pushed_axes != current->pushed_axes)
        pic_schedule_collisions(ensemble, species, step);
}
