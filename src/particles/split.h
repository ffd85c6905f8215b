/* Splitting: a particle becomes two of half its weight, with its velocity. */
#pragma once

#include "particles/cell_work.h"
#include "particles/thin.h"

/** Only particles of at least this weight split. Far lighter ones than the cell's heaviest wait, so
 *  that the weights draw together. `least` bounds the halves. */
PIC_INLINE double pic_splitting_weight(const pic_cell *cell, double least)
{
    double bound = 2 * least;
    for (int64_t k = 0; k < cell->count; k++)
        bound = pic_weight_in(cell, k) / 3 > bound ? pic_weight_in(cell, k) / 3 : bound;
    return bound;
}

/** Moves the two halves apart along one axis, by equal steps that keep them in their cell. The
 * deposit is linear along an axis, so it does not change. */
PIC_INLINE void pic_separate_halves(pic_particle *one, pic_particle *other, int axis,
                                    double uniform)
{
    const double x = one->x[axis], fraction = x - (int)x;
    const double room = fraction < 0.5 ? fraction : 1 - fraction;
    one->x[axis] = x + (uniform - 0.5) * room;
    other->x[axis] = x - (uniform - 0.5) * room;
}

/** Splits particle i, and puts the new half in `slot`. In a gas, collisions will separate them. */
PIC_INLINE void pic_split(const pic_push_params *params, int species,
                          const pic_container *container, int64_t i, int64_t slot, int64_t step)
{
    const pic_species_rules *rules = &params->rules[species];
    const int dims = params->shape.boxes.grid.dims;
    pic_particle parent = pic_particle_at(container, i, species, dims);
    const pic_words words = pic_random(params->seed, parent.id, step, PIC_RANDOM_SPLIT, species);
    pic_get_path(container, i, &parent);
    parent.weight /= 2;

    pic_particle half = parent;
    half.id = pic_join(words.v[0], words.v[1]);
    half.next_collision = pic_first_collision(&rules->null_rate, half.v, half.id, params->seed,
                                              step + 1, rules->push_every);
    /* The deposit is not linear in r, and a cut cell has no room. */
    if (rules->null_rate.probability == 0 &&
        pic_wall_distance_at(&rules->motion, container, parent.x, dims) > 0)
        pic_separate_halves(&parent, &half,
                            rules->motion.is_cylindrical ? 1 : (int)(words.v[2] % dims),
                            pic_uniform(words.v[3]));

    pic_change_deposit(params, species, container, i, false);
    pic_put_particle(container, i, &parent, dims);
    pic_put_particle(container, slot, &half, dims);
    pic_put_path(container, slot, &half);
    pic_change_deposit(params, species, container, i, true);
    pic_change_deposit(params, species, container, slot, true);
}
