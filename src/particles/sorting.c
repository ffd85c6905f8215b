/* When to sort. */
#include "particles/ensemble.h"

#include <math.h>

/* What a sort costs, in pushes: for each particle, and for its launches on a device. */
static const double SORT_COST_ON_HOST = 3, SORT_COST_ON_DEVICE = 6, SORT_LAUNCH_COST = 2e6;

/* Sorts by where the particles will be halfway to the next sort, which keeps them near their tiles
 * for twice as long. That holds only as far as they fly straight. */
static void sort_ahead(pic_ensemble *ensemble, int g, pic_error *err)
{
    const pic_species_rules *rules = &ensemble->rules[g / ensemble->params.shape.patches];
    /* Where a gas varies, the rate says nothing of the time between collisions. */
    const double straight =
        rules->null_rate.levels ? 1 : 1 / fmax(rules->null_rate.probability, 1e-9);
    const double pushes = fmin((double)ensemble->particles->disorder[g].pushes, straight);
    double cells_per_speed[3] = {0};
    for (int axis = 0; axis < 3 && pic_vector_field_is_zero(ensemble->options.external_b); axis++)
        cells_per_speed[axis] = 0.5 * pushes * rules->motion.drift[axis];
    pic_particles_sort_ahead(ensemble->particles, g, cells_per_speed, err);
}

/* Waste grows about linearly, so the total is least if a sort comes when waste equals its cost. */
int64_t pic_sort_where_it_pays(pic_ensemble *ensemble, int64_t step, pic_error *err)
{
    pic_particles *particles = ensemble->particles;
    const int64_t every = ensemble->options.sort_every;
    const bool is_host = particles->layout->device.is_host;
    const double cost = is_host ? SORT_COST_ON_HOST : SORT_COST_ON_DEVICE;
    const double launch_cost = is_host ? 0 : SORT_LAUNCH_COST;
    int64_t pushed = 0;
    for (int g = 0; g < particles->container_count && !err->status; g++) {
        const int push_every = ensemble->rules[g / ensemble->params.shape.patches].push_every;
        const bool is_pushed = pic_is_pushed(push_every, step);
        pic_disorder *disorder = &particles->disorder[g];
        const int64_t count = (int64_t)particles->containers[g].count;
        disorder->pushes += is_pushed;
        disorder->waste += is_pushed ? (double)disorder->invalid : 0;
        const bool needs_sort = every ? (step + 1) % every < push_every
                                      : disorder->waste > cost * (double)count + launch_cost;
        if ((is_pushed && needs_sort) || disorder->invalid > count / 4 + 1024)
            sort_ahead(ensemble, g, err);
        pushed += is_pushed ? (int64_t)particles->containers[g].count : 0;
    }
    return pushed;
}
