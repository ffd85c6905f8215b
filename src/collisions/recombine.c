/* Recombination: two particles of opposite charge leave the plasma.
 *
 * Each particle of the more numerous species in a cell meets one of the other, and those are reused
 * in rotation, so a given pair meets with probability 1/min(N1, N2). It reacts with probability
 * sigma g dt max(w1, w2) min(N1, N2)/V, and then both lose min(w1, w2). The mean loss is thus
 * sigma g dt w1 w2/V for every pair in the cell, whatever the weights. */
#include "collisions/pairing.h"
#include "particles/trajectory.h"

/* A remainder below this share of the weight lost is the rounding of weights meant as multiples. */
#define LEAST_REMAINDER 1e-9

/* sigma g in m^3/s. It is held below PIC_LOWEST_ENERGY, where sigma may diverge. */
PIC_INLINE double rate_of(const pic_pairing *pairing, const pic_pair_process *process,
                          const int64_t i[2])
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
    const double value = pic_energy_table_at(&process->table, p2 * per_p2, true);
    return frame.flux * (process->is_rate ? value : value * per_p * __builtin_sqrt(p2));
}

PIC_INLINE void record(const pic_pairing *pairing, const int64_t i[2], double lost, uint64_t counts,
                       pic_pair_tally *tally)
{
    const pic_push_params *params = pairing->params;
    const int dims = params->shape.boxes.grid.dims;
    for (int k = 0; k < 2 && params->recording.masses; k++) {
        double u[3];
        pic_get_velocity(&pairing->side[k], i[k], u);
        pic_exact_add(&tally->loss, (double)counts / PIC_ENERGY_UNIT * pairing->side[k].mass /
                                        pairing->side[0].mass *
                                        pic_kinetic_per_mass(pic_square(u), pairing->per_c2));
    }
    if (!params->recording.events && !params->reaction_sources.events)
        return;
    const pic_container *container = pairing->side[0].container;
    const pic_site site =
        pic_site_of(params, container, pic_particle_at(container, i[0], 0, dims).x, dims);
    const pic_collision_tally collision_tally = {
        .events = params->recording.events,
        .reaction_sources = params->reaction_sources,
        .node = site.index + pic_nearest_corner(site.fraction, site.stride, dims),
        .apart = params->shape.nodes,
        .weight = lost};
    pic_tally_collision(&collision_tally, (int)pairing->random_key.process, 0);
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
        const double left = side->container->weight[i[k]] - lost;
        const bool is_spent = left <= LEAST_REMAINDER * lost;
        pic_reweigh(pairing->params, (int)side->species, side->container, i[k],
                    is_spent ? 0 : left);
        tally->invalidated[k] += is_spent;
    }
}

/* For one of `threads` that share a cell, whose particles are shuffled. Each of the fewer particles
 * stays with one thread, which takes its pairs in their order. */
PIC_INLINE void recombine_cell(const pic_pairing *pairing, const pic_pair_process *process,
                               int64_t cell, int thread, int threads, pic_pair_tally *tally)
{
    const pic_cell_particles one = pic_particles_in_cell(&pairing->side[0], cell);
    const pic_cell_particles other = pic_particles_in_cell(&pairing->side[1], cell);
    const bool one_leads = one.count >= other.count;
    const int64_t most = pic_max(one.count, other.count), fewest = pic_min(one.count, other.count);
    const double exposure = pairing->dt * pic_per_volume(pairing, cell) * (double)fewest;
    for (int64_t first = 0; first < most; first += fewest) {
        for (int64_t k = thread; k < pic_min(fewest, most - first); k += threads) {
            const int64_t i[2] = {one.index[one_leads ? first + k : k],
                                  other.index[one_leads ? k : first + k]};
            const double w1 = one.side->container->weight[i[0]],
                         w2 = other.side->container->weight[i[1]];
            if (w1 == 0 || w2 == 0)
                continue; /* spent in an earlier pair */
            const double probability =
                rate_of(pairing, process, i) * exposure * (w1 > w2 ? w1 : w2);
            const uint64_t leader = (one_leads ? one : other).side->container->id[i[!one_leads]];
            const pic_words words =
                pic_pair_random(pairing->random_key, leader, PIC_RANDOM_RECOMBINATION);
            tally->pairs++;
            tally->saturated += probability > 1;
            /* 64 bits, since a probability may be far below 2^-32. */
            if ((words.v[0] + pic_uniform(words.v[1])) * 0x1p-32 < probability)
                react(pairing, i, w1 < w2 ? w1 : w2, tally);
        }
    }
}

#if PIC_OFFLOAD
static void recombine_queue(const pic_pair_work *work, const pic_pair_process *process)
{
    const pic_push_params *params = work->ensemble->device_params;
    const pic_cell_list *list = work->list.device;
    pic_pair_tally *tallies = work->tallies;
    const int64_t step = work->step;
    const int teams = pic_teams_for_queue(work->list.host, PIC_LEAST_FOR_PAIR_TEAM);
    const int team_size = (int)pic_min(PIC_PAIR_TEAM_SIZE, pic_default_team_size());
    PIC_TEAMS(&work->ensemble->particles->layout->device, teams, team_size, params, process, list,
              tallies)
    PIC_THREADS(params, process, list, tallies, step)
    for (uint32_t q = omp_get_team_num(); q < list->queued; q += omp_get_num_teams()) {
        const uint32_t box = list->queue[q] / list->box_cells;
        const uint32_t cell = list->queue[q] % list->box_cells;
        const pic_pairing pairing = pic_pairing_in(params, process, list, box, step);
        pic_pair_tally tally = {0};
        for (int k = 0; k < 2; k++)
            pic_cell_shuffled_by_team(&pairing.side[k], cell);
        recombine_cell(&pairing, process, cell, omp_get_thread_num(), omp_get_num_threads(),
                       &tally);
        pic_add_pair_tally(&tallies[box], &tally);
    }
}
#endif

void pic_recombine(const pic_pair_work *work, const pic_pair_process *process)
{
    const pic_push_params *params = work->ensemble->device_params;
    pic_cell_list *list = work->list.device;
    pic_pair_tally *tallies = work->tallies;
    const int64_t cells = pic_listed_cells(work->list.host), run = pic_cells_in_run(work);
    const int64_t step = work->step;
    PIC_KERNEL(&work->ensemble->particles->layout->device,
               8 * pic_listed_particles(work->list.host), params, process, list, tallies)
    for (int64_t first = 0; first < cells; first += run) {
        const uint32_t box = (uint32_t)first / list->box_cells, origin = box * list->box_cells;
        const pic_pairing pairing = pic_pairing_in(params, process, list, box, step);
        pic_pair_tally tally = {0};
        for (int64_t n = first; n < pic_min(first + run, cells); n++) {
            if (!pic_pairs_alone(list, n))
                continue;
            pic_shuffled_cell(&pairing.side[0], n - origin);
            pic_shuffled_cell(&pairing.side[1], n - origin);
            recombine_cell(&pairing, process, n - origin, 0, 1, &tally);
        }
        pic_add_pair_tally(&tallies[box], &tally);
    }
#if PIC_OFFLOAD
    if (*work->list.host->has_queue)
        recombine_queue(work, process);
#endif
    pic_report_tallies(work);
}
