#include "pairs/pairing.h"

/* A host's threads take a box in about this many runs of cells, and hand in a tally for each. */
enum { HOST_RUNS = 4096 };

pic_status pic_pairing_prepare(pic_pairing *pairing, pic_pair_work *work,
                               const pic_process *process, pic_error *err)
{
    const pic_advance *advance = work->advance;
    const pic_particles *particles = advance->particles;
    const int64_t cells =
        pic_box_cells(&particles->groups[pic_group_of(work, process->species)].box);
    *pairing = (pic_pairing){
        .pass = advance->device_pass,
        .tally = work->tally,

        .dice = {advance->pass.seed, work->step, process - advance->options.chemistry->processes},
        .cells = cells,
        .run = particles->layout->device.is_host ? cells / HOST_RUNS + 1 : 1,
        .dt = advance->options.dt * (double)process->every,
        .per_c2 = particles->species[process->species].per_c2};
    for (int k = 0; k < 2; k++) {
        if (k == 1 && process->partner == process->species) {
            pairing->side[1] = pairing->side[0];
            break;
        }
        const int s = k ? process->partner : process->species, g = pic_group_of(work, s);
        const pic_words salt = pic_random(advance->pass.seed, pairing->dice.process, work->step,
                                          PIC_RANDOM_SHUFFLE, k);
        PIC_TRY(pic_list_by_cell(&work->lists[k], particles, g, err));
        pairing->side[k] = (pic_side){.group = &particles->device_groups[g],
                                      .rules = &advance->pass.rules[s],
                                      .list = work->lists[k],
                                      .salt = pic_join(salt.v[0], salt.v[1]),
                                      .mass = particles->species[s].mass,
                                      .charge = particles->species[s].charge,
                                      .species = s};
        pairing->particles += (int64_t)particles->groups[g].count;
    }
    return PIC_OK;
}
