#include <math.h>

#include "core/reduce.h"
#include "fluids/tracer_params.h"

/* Sets `amounts` to what a container's particles release in a second. */
static void find_release_rates(const pic_tracers *t, int which, int g, double *amounts)
{
    const pic_particles *particles = t->ensemble->particles;
    const pic_container *container = &particles->device_containers[g];
    const pic_species *species = &particles->species[t->options[which].species];
    const int64_t count = (int64_t)particles->containers[g].count;
    const double to_ev = species->mass / PIC_Q_E, per_c2 = species->per_c2;
    const int points = t->releases[which].count;
    double *energy = t->releases[which].energy, *rate = t->releases[which].sigma;
    PIC_KERNEL(&particles->layout->device, count, container, amounts, energy, rate)
    for (int64_t i = 0; i < count; i++) {
        amounts[i] = container->weight[i];
        if (points == 1) {
            amounts[i] *= *rate;
            continue;
        }
        const double v[3] = {pic_velocity(container, 0, i), pic_velocity(container, 1, i),
                             pic_velocity(container, 2, i)};
        amounts[i] *= pic_yield_at(&(pic_energy_table){points, energy, rate},
                                   to_ev * pic_kinetic_per_mass(pic_square(v), per_c2));
    }
}

/* Deposits a species' rates. Returns the counts that stand for a rate of 1/s. Collective. */
static double deposit_release_rates(pic_tracers *t, int which, pic_error *err)
{
    const pic_particles *particles = t->ensemble->particles;
    const pic_layout *layout = particles->layout;
    const pic_tracer *tracer = &t->options[which];
    const int first = tracer->species * layout->shape.patches, end = first + layout->shape.patches;
    int64_t total = 0;
    for (int g = first; g < end; g++)
        total += (int64_t)particles->containers[g].count;
    if (total > t->amount_capacity) {
        pic_device_free(&layout->device, t->amounts);
        t->amounts = pic_device_alloc(&layout->device, total + total / 8, sizeof(double), err);
        t->amount_capacity = t->amounts ? total + total / 8 : 0;
    }
    double *amounts = t->amounts;
    for (int g = first; amounts && g < end; amounts += particles->containers[g++].count)
        find_release_rates(t, which, g, amounts);
    double largest = amounts ? pic_largest(&layout->device, t->amounts, total) : 0;
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, layout->comm);
    if (!isfinite(largest))
        pic_fail(err, PIC_ERR_NUMERICS, "tracer.%s.release: overflows", tracer->name);
    const double scale =
        pic_amount_scale((double)t->ensemble->population[tracer->species].macroparticles, largest);

    amounts = t->amounts;
    for (int g = first; amounts && g < end && !err->status; g++) {
        const pic_container *container = &particles->containers[g];
        pic_amount_job job = {.view =
                                  pic_particle_view_on(&layout->shape, (int64_t)container->count),
                              (const char *)amounts,
                              sizeof *amounts,
                              scale};
        for (int axis = 0; axis < 3; axis++)
            job.view.position[axis] = (const char *)container->x[axis];
        job.view.quantum = container->quantum;
        pic_deposit_amounts(&t->depositor, &job, tracer->method, err);
        amounts += container->count;
    }
    if (pic_agree(layout->comm, err) == PIC_OK)
        pic_collect_amounts(&t->depositor);
    return scale;
}

/* Turns the deposited counts, of `unit` each, and the events into a node's gain in a substep. */
static void find_gains(const pic_tracers *t, int which, double unit)
{
    const pic_layout *layout = t->density.layout;
    const pic_tracer_rules *rules = &t->rules[which];
    const int64_t nodes = layout->shape.nodes;
    uint64_t *counts = t->depositor.counts.counts;
    double *gain = t->work.values;
    PIC_KERNEL(&layout->device, nodes, rules, counts, gain)
    for (int64_t index = 0; index < nodes; index++) {
        double made = unit * (double)counts[index];
        counts[index] = 0;
        for (int k = 0; k < rules->process_count; k++)
            made += rules->yields[k] * rules->events[k][index];
        gain[index] = pic_holds_tracer(rules, index)
                          ? made * rules->arrives / pic_open_volume_at(rules->nodes, index)
                          : 0;
    }
}

/* By finite volumes, so that only absorbers change the total. */
PIC_INLINE double diffused(const pic_tracer_rules *rules, int64_t index)
{
    return rules->density[index] -
           rules->spread * pic_apply_operator(&rules->laplacian, rules->density, index);
}

static void take_substep(const pic_tracers *t, int which)
{
    const pic_layout *layout = t->density.layout;
    const pic_multifab density = pic_multifab_component(&t->density, which);
    const pic_tracer_rules *rules = &t->rules[which];
    const int64_t nodes = layout->shape.nodes;
    const bool diffuses = t->options[which].diffusion > 0;
    const double *gain = t->work.values;
    double *next = diffuses ? pic_multifab_component(&t->work, 1).values : density.values;
    if (diffuses)
        pic_multifab_fill_ghosts(&density);
    PIC_KERNEL(&layout->device, nodes, rules, gain, next)
    for (int64_t index = 0; index < nodes; index++)
        next[index] =
            pic_holds_tracer(rules, index)
                ? rules->kept * (diffuses ? diffused(rules, index) : next[index]) + gain[index]
                : 0;
    if (diffuses)
        pic_device_copy(&layout->device, density.values, next, nodes * sizeof *next);
}

pic_status pic_tracers_step(pic_tracers *tracers, int64_t step, pic_error *err)
{
    const pic_multifab *events = &tracers->events;
    if (events->values && pic_is_replicated(events->layout))
        pic_combine_words(events->layout, events->values, tracers->staging,
                          pic_multifab_size(events), MPI_DOUBLE);
    if (events->values)
        pic_multifab_sum_real_ghosts(events);
    for (int which = 0; which < tracers->count; which++) {
        const pic_tracer *tracer = &tracers->options[which];
        double unit = 0;
        if (tracer->species != PIC_NO_SPECIES && (step + 1) % tracer->every == 0)
            unit = (double)tracer->every * tracers->ensemble->options.dt /
                   deposit_release_rates(tracers, which, err);
        PIC_TRY(err->status);
        find_gains(tracers, which, unit);
        const double substeps =
            pic_tracer_substeps(tracer->diffusion, &tracers->density.layout->shape.boxes.grid,
                                tracers->ensemble->options.dt);
        for (int k = 0; k < substeps; k++)
            take_substep(tracers, which);
    }
    if (events->values)
        pic_device_clear(&events->layout->device, events->values,
                         pic_multifab_size(events) * sizeof(double));
    return PIC_OK;
}

pic_status pic_tracer_amount(const pic_tracers *tracers, int which, double *amount, pic_error *err)
{
    const pic_layout *layout = tracers->density.layout;
    const pic_tracer_rules *rules = &tracers->rules[which];
    const int64_t nodes = layout->shape.nodes;
    double *terms = tracers->work.values;
    PIC_KERNEL(&layout->device, nodes, rules, terms)
    for (int64_t index = 0; index < nodes; index++)
        terms[index] = rules->nodes->flags[index] & PIC_NODE_OWNED
                           ? rules->density[index] * pic_open_volume_at(rules->nodes, index)
                           : 0;
    *amount = pic_total(&layout->device, layout->grid_comm, terms, nodes, err);
    if (!isfinite(*amount))
        pic_fail(err, PIC_ERR_NUMERICS, "the tracer %s is not finite",
                 tracers->options[which].name);
    return pic_agree(layout->comm, err);
}
