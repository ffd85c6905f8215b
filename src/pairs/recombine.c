/* Recombination: two particles of opposite charge leave the plasma.
 *
 * Each particle of the more numerous species in a cell meets one of the other, and those are reused
 * in rotation, so a given pair meets with probability 1/min(N1, N2). It reacts with probability
 * sigma g dt max(w1, w2) min(N1, N2)/V, and then both lose min(w1, w2). The mean loss is thus
 * sigma g dt w1 w2/V for every pair in the cell, whatever the weights. */
#include "advance/travel.h"
#include "pairs/pairing.h"
#include "pairs/pairs.h"

/* A remainder below this share of the weight lost is the rounding of weights meant as multiples. */
#define SLIVER 1e-9

/* pic_cross_section_at, for a kernel. */
PIC_INLINE double look_up(const double *energy, const double *value, int count, double at)
{
    if (at <= energy[0])
        return value[0];
    if (at >= energy[count - 1])
        return value[count - 1];
    int low = 0;
    for (int left = count - 1; left > 1; left -= left / 2)
        low += energy[low + left / 2] <= at ? left / 2 : 0;
    const double along = (at - energy[low]) / (energy[low + 1] - energy[low]);
    return value[low] + along * (value[low + 1] - value[low]);
}

typedef struct {
    const double *energy, *value; /* eV; m^2, or m^3/s if is_rate */
    int count;
    bool is_rate;
} rate_table;

/* sigma g in m^3/s. It is held below PIC_LOWEST_ENERGY, where sigma may diverge. */
PIC_INLINE double rate_of(const pic_pairing *pairing, const rate_table *table, const int64_t i[2])
{
    const double m1 = pairing->side[0].mass, m2 = pairing->side[1].mass;
    double u1[3], u2[3];
    pic_get_velocity(&pairing->side[0], i[0], u1);
    pic_get_velocity(&pairing->side[1], i[1], u2);
    const pic_pair_frame frame = pic_frame_of(m1, u1, m2, u2, pairing->per_c2);

    /* g = p M/(m1 m2 gamma), and E = (M - m1 - m2) c^2 with the difference multiplied out. */
    const double per_p = frame.mass / (m1 * m2 * frame.relative_gamma);
    const double per_p2 = 2 * frame.mass * frame.mass /
                          (m1 * m2 * (frame.relative_gamma + 1) * (frame.mass + m1 + m2) * PIC_Q_E);
    double p2 = pic_square(frame.momentum);
    if (p2 * per_p2 < PIC_LOWEST_ENERGY)
        p2 = PIC_LOWEST_ENERGY / per_p2;
    const double value = look_up(table->energy, table->value, table->count, p2 * per_p2);
    return frame.flux * (table->is_rate ? value : value * per_p * __builtin_sqrt(p2));
}

PIC_INLINE void record(const pic_pairing *pairing, const int64_t i[2], double lost, uint64_t counts,
                       pic_pair_tally *tally)
{
    const pic_pass *pass = pairing->pass;
    const int dims = pass->shape.boxes.grid.dims;
    for (int k = 0; k < 2 && pass->watch.masses; k++) {
        double u[3];
        pic_get_velocity(&pairing->side[k], i[k], u);
        pic_exact_add(&tally->loss, (double)counts / PIC_ENERGY_UNIT * pairing->side[k].mass /
                                        pairing->side[0].mass *
                                        pic_kinetic_per_mass(pic_square(u), pairing->per_c2));
    }
    if (!pass->watch.events && !pass->harvest.events)
        return;
    const pic_group *group = pairing->side[0].group;
    const pic_site site = pic_site_of(pass, group, pic_particle_at(group, i[0], 0, dims).x);
    const pic_witness witness = {.events = pass->watch.events,
                                 .harvest = pass->harvest,
                                 .node = site.index +
                                         pic_nearest_corner(site.fraction, site.stride, dims),
                                 .apart = pass->shape.nodes,
                                 .weight = lost};
    pic_testify(&witness, (int)pairing->dice.process, 0);
}

PIC_INLINE void react(const pic_pairing *pairing, const int64_t i[2], double lost,
                      pic_pair_tally *tally)
{
    const uint64_t counts = pic_round_to_count(lost * pairing->side[0].rules->scale);
    tally->events.low += counts & UINT32_MAX;
    tally->events.high += counts >> 32;
    record(pairing, i, lost, counts, tally);
    for (int k = 0; k < 2; k++) {
        const pic_side *side = &pairing->side[k];
        const double left = side->group->weight[i[k]] - lost;
        const bool is_spent = left <= SLIVER * lost;
        pic_reweigh(pairing->pass, (int)side->species, side->group, i[k], is_spent ? 0 : left);
        tally->buried[k] += is_spent;
    }
}

PIC_INLINE void recombine_cell(const pic_pairing *pairing, const rate_table *table, int64_t cell,
                               pic_pair_tally *tally)
{
    if (!pic_count_in(&pairing->side[0], cell) || !pic_count_in(&pairing->side[1], cell))
        return;
    const pic_crowd one = pic_shuffled_crowd(&pairing->side[0], cell);
    const pic_crowd other = pic_shuffled_crowd(&pairing->side[1], cell);
    const bool one_leads = one.count >= other.count;
    const int64_t most = pic_max(one.count, other.count), fewest = pic_min(one.count, other.count);
    const double exposure = pairing->dt * pic_per_volume(pairing, cell) * (double)fewest;
    for (int64_t k = 0, turn = 0; k < most; k++, turn = turn + 1 < fewest ? turn + 1 : 0) {
        const int64_t i[2] = {one.index[one_leads ? k : turn], other.index[one_leads ? turn : k]};
        const double w1 = one.side->group->weight[i[0]], w2 = other.side->group->weight[i[1]];
        if (w1 == 0 || w2 == 0)
            continue; /* spent in an earlier pair */
        const double probability = rate_of(pairing, table, i) * exposure * (w1 > w2 ? w1 : w2);
        const uint64_t leader = (one_leads ? one : other).side->group->id[i[!one_leads]];
        const pic_words words = pic_pair_random(pairing->dice, leader, PIC_RANDOM_RECOMBINATION);
        tally->pairs++;
        tally->saturated += probability > 1;
        /* 64 bits, since a probability may be far below 2^-32. */
        if ((words.v[0] + pic_uniform(words.v[1])) * 0x1p-32 < probability)
            react(pairing, i, w1 < w2 ? w1 : w2, tally);
    }
}

pic_status pic_recombine(pic_pair_work *work, const pic_process *process,
                         const pic_cross_section *table, pic_error *err)
{
    pic_pairing pairing;
    PIC_TRY(pic_pairing_prepare(&pairing, work, process, err));
    const double *energy = table->energy, *value = table->sigma;
    const int count = table->count;
    const bool is_rate = process->is_rate;
    const int64_t cells = pairing.cells, run = pairing.run;
    PIC_KERNEL(&work->advance->particles->layout->device, 8 * pairing.particles, energy, value)
    for (int64_t first = 0; first < cells; first += run) {
        pic_pair_tally tally = {0};
        for (int64_t cell = first; cell < pic_min(first + run, cells); cell++)
            recombine_cell(&pairing, &(rate_table){energy, value, count, is_rate}, cell, &tally);
        pic_hand_in(pairing.tally, &tally);
    }
    return PIC_OK;
}
