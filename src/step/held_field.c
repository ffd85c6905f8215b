#include "step/held_field.h"

#include "core/divisors.h"

static void keep_field(pic_electrostatics *es, pic_error *err)
{
    if (!es->field_change.values)
        es->field_change = pic_multifab_vectors(es->layout, es->field.components, err);
    if (es->field_change.values)
        pic_device_copy(&es->layout->device, es->field_change.values, es->field.values,
                        pic_multifab_size(&es->field) * sizeof(double));
}

pic_status pic_keep_held_field(pic_simulation *sim, pic_error *err)
{
    if (!pic_is_solved_at(&sim->es, sim->step + 1) || sim->es.solve_step == sim->step)
        return PIC_OK;
    const bool allocates = !sim->es.field_change.values;
    keep_field(&sim->es, err);
    for (int k = 0; k < sim->sensitivities.count; k++)
        keep_field(&sim->sensitivities.tangents[k].es, err);
    return allocates ? pic_agree(sim->layout.comm, err) : PIC_OK;
}

static void find_change(const pic_electrostatics *es)
{
    const int64_t size = pic_multifab_size(&es->field);
    const double *field = es->field.values;
    double *change = es->field_change.values;
    PIC_KERNEL(&es->layout->device, size, field, change)
    for (int64_t k = 0; k < size; k++)
        change[k] = field[k] - change[k];
}

PIC_INLINE void kick_one(const pic_field_nodes *f, const double *change,
                         const pic_container *container, int64_t i, double kick, int dims)
{
    const int width = pic_vector_width(dims);
    double x[3] = {0}, fraction[3], field[4];
    for (int axis = 0; axis < dims; axis++)
        x[axis] = pic_position(container, axis, i);
    const int64_t index = pic_corner_index(container->origin, &container->box, f->shape.stride) +
                          pic_locate(x, container->box.lo, f->shape.stride, dims, fraction);
    pic_gather(change + width * index, f->shape.stride, fraction, dims, width, f->staggered, field);
    for (int axis = 0; axis < dims; axis++)
        pic_set_velocity(container, axis, i, pic_velocity(container, axis, i) + kick * field[axis]);
}

/* `kick` is q/m times the time. */
static void kick_container(const pic_simulation *sim, int g, double kick)
{
    const pic_field_nodes *f = sim->es.device_nodes;
    const double *change = sim->es.field_change.values;
    const pic_container *container = &sim->particles.device_containers[g];
    const int64_t count = (int64_t)sim->particles.containers[g].count;
    const int dims = sim->model->grid.dims;
    if (count == 0)
        return;
    PIC_KERNEL(&sim->layout.device, count, f, change, container)
    for (int64_t i = 0; i < count; i++) {
#define KICK(DIMS) kick_one(f, change, container, i, kick, DIMS)
        if (!pic_is_invalid(container->weight[i]))
            PIC_FOR_DIMS(dims, KICK);
    }
}

/* A species that moves every M steps waits (N - gcd(N, M))/2 steps, on average, for the solve that
 * sees its move. So one that moves only on solves has missed nothing. */
void pic_add_missed_impulse(pic_simulation *sim)
{
    const int64_t held = sim->es.held_steps;
    const int patches = sim->layout.shape.patches;
    if (sim->es.solve_step != sim->step || held < 2)
        return;
    find_change(&sim->es);
    for (int k = 0; k < sim->sensitivities.count; k++)
        find_change(&sim->sensitivities.tangents[k].es);
    for (int s = 0; s < sim->model->species_count; s++) {
        const pic_species *species = &sim->model->species[s];
        const double lag = 0.5 * (double)(held - pic_gcd(held, species->push_every));
        if (lag == 0)
            continue;
        pic_sensitivities_kick(&sim->sensitivities, s, lag / species->push_every);
        for (int g = s * patches; g < (s + 1) * patches; g++)
            kick_container(sim, g, species->charge / species->mass * lag * sim->model->dt);
    }
}
