#include "advance/advance.h"

#include <inttypes.h>
#include <math.h>

#include "advance/emit.h"
#include "advance/outboxes.h"
#include "advance/settle.h"
#include "advance/sorting.h"
#include "advance/team_job.h"

enum { MOST_WEIGHT_BITS = 50, WEIGHT_BITS_APART = 4 };

static int weight_bits(int64_t macroparticles)
{
    int bits = MOST_WEIGHT_BITS;
    while (macroparticles >> (62 - bits))
        bits -= WEIGHT_BITS_APART;
    return bits;
}

/* The power of two that turns weights into counts. All of a species on one node stays below 2^62.
 * It depends only on the census, so a deposit depends only on the particles. It changes with each
 * sixteenfold of their number, and gives 4 billion of them 30 bits each. */
static double deposit_scale(const pic_census *census)
{
    const int bits = weight_bits(census->macroparticles);
    return census->heaviest > 0 ? ldexp(1, bits - 1 - ilogb(census->heaviest)) : 1;
}

static void deposit_afresh(pic_advance *advance)
{
    const pic_device *device = &advance->particles->layout->device;
    const pic_pass *pass = advance->device_pass;
    const int species = advance->pass.species_count, patches = advance->pass.shape.patches;
    for (int s = 0; s < species; s++) {
        advance->rules[s].scale = deposit_scale(&advance->census[s]);
        pic_electrostatics_set_unit(advance->es, s, 1 / advance->rules[s].scale);
    }
    pic_upload(device, (void *)advance->pass.rules, advance->rules,
               species * sizeof *advance->rules);
    pic_device_clear(device, advance->es->incoming.counts,
                     pic_multifab_size(&advance->es->incoming) * sizeof(uint64_t));
    for (int g = 0; g < advance->particles->group_count; g++) {
        const int64_t count = (int64_t)advance->particles->groups[g].count;
        PIC_KERNEL(device, count, pass)
        for (int64_t i = 0; i < count; i++)
            pic_deposit_particle(pass, g / patches, &pass->groups[g], i);
    }
}

/* Returns whether that changed anything. */
static bool raise_heaviest(pic_census *census, int species, double weight)
{
    const bool rises = species != PIC_NO_PRODUCT && census[species].heaviest < weight;
    if (rises)
        census[species].heaviest = weight;
    return rises;
}

/* A newborn particle has its parent's weight, so a species may hold any ancestor's. */
static void inherit_weights(const pic_advance *advance)
{
    const pic_advance_options *options = &advance->options;
    const int surfaces = advance->pass.surface_count;
    pic_census *census = advance->census;
    for (int k = 0; k < options->source_count; k++) {
        const pic_emission *emission = &options->sources[k].emission;
        for (int s = 0; s < emission->species_count; s++)
            raise_heaviest(census, emission->species[s], emission->weight);
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int p = 0; p < options->chemistry->process_count; p++) {
            const pic_process *process = &options->chemistry->processes[p];
            const double inherited = census[process->species].heaviest;
            has_changed |= raise_heaviest(census, process->ejected, inherited);
            has_changed |= raise_heaviest(census, process->formed, inherited);
        }
        for (int k = 0; k < advance->pass.species_count * surfaces; k++)
            if (options->responses[k].yield.count)
                has_changed |= raise_heaviest(census, options->responses[k].secondary,
                                              census[k / surfaces].heaviest);
    }
}

double pic_collected_charge(const pic_advance *advance, int surface)
{
    double charge = 0;
    for (int s = 0; s < advance->pass.species_count; s++) {
        const pic_traffic *traffic = pic_traffic_of(advance, s, surface);
        charge += advance->particles->species[s].charge * (traffic->absorbed - traffic->emitted);
    }
    return charge;
}

pic_status pic_clear_solids(pic_advance *advance, pic_error *err)
{
    const pic_pass *pass = advance->device_pass;
    pic_tallies *tallies = advance->banks[advance->bank];
    if (!advance->reach)
        return PIC_OK;
    for (int g = 0; g < advance->particles->group_count; g++) {
        const int64_t count = (int64_t)advance->particles->groups[g].count;
        /* One thread on a host, whose tallies are not atomic. */
        PIC_KERNEL(&advance->particles->layout->device, 0, pass, tallies)
        for (int64_t i = 0; i < count; i++) {
            const pic_grid *grid = &pass->shape.boxes.grid;
            const pic_particle p = pic_particle_at(&pass->groups[g], i, 0, grid->dims);
            const int reach =
                pic_reach_at(&pass->rules[0].motion, &pass->groups[g], p.x, grid->dims);
            if (reach == PIC_FILLED_CELL ||
                (reach == 0 && pic_is_behind_cut(&pass->obstacles, grid, p.x)))
                pic_bury(&(pic_round){pass, 0, tallies, tallies->posted}, g, i);
        }
    }
    PIC_TRY(pic_empty_outboxes(advance, 0, err));
    return pic_particles_compact(advance->particles, err);
}

void pic_advance_recount(pic_advance *advance)
{
    const int species = advance->pass.species_count;
    uint64_t *alive = advance->totals;
    for (int s = 0; s < species; s++)
        alive[s] = pic_particles_alive(advance->particles, s);
    MPI_Allreduce(MPI_IN_PLACE, alive, species, MPI_UINT64_T, MPI_SUM,
                  advance->particles->layout->comm);
    for (int s = 0; s < species; s++)
        advance->census[s].macroparticles = (int64_t)alive[s];
    inherit_weights(advance);
}

void pic_advance_deposit_all(pic_advance *advance)
{
    pic_advance_recount(advance);
    deposit_afresh(advance);
}

bool pic_advance_rescale(pic_advance *advance)
{
    bool has_changed = false;
    for (int s = 0; s < advance->pass.species_count; s++)
        has_changed |= deposit_scale(&advance->census[s]) != advance->rules[s].scale;
    if (has_changed)
        deposit_afresh(advance);
    return has_changed;
}

/* By how much each group's count may change without a change in any scale, or -1. */
static int64_t leeway_of_scales(const pic_advance *advance)
{
    int64_t leeway = INT32_MAX;
    for (int s = 0; s < advance->pass.species_count; s++) {
        const pic_census *census = &advance->census[s];
        if (deposit_scale(census) != advance->rules[s].scale)
            return -1;
        const int64_t limit = INT64_C(1) << (62 - weight_bits(census->macroparticles));
        leeway = pic_min(leeway, limit - 1 - census->macroparticles);
        if (weight_bits(census->macroparticles) < MOST_WEIGHT_BITS)
            leeway = pic_min(leeway, census->macroparticles - (limit >> WEIGHT_BITS_APART));
    }
    return leeway / advance->pass.shape.patches;
}

static pic_status run_pass(pic_advance *advance, int64_t step, int64_t pushed,
                           const pic_field_turn *turn, pic_timer *timer, pic_error *err)
{
    if (PIC_OFFLOAD && !advance->workers) {
        PIC_TRY(pic_pass_by_teams(advance, step, pushed, turn, leeway_of_scales(advance), err));
        pic_timer_charge(timer, PIC_PHASE_PARTICLES);
        return pic_empty_after_teams(advance, step, err);
    }
    PIC_TRY(pic_pass_by_threads(advance->workers, advance->device_pass,
                                advance->banks[advance->bank], step, pushed, err));
    pic_timer_charge(timer, PIC_PHASE_PARTICLES);
    return pic_empty_outboxes(advance, step, err);
}

static void book_traffic(const pic_advance *advance, int species, const pic_surface_tally *tallies)
{
    const double per_count = 1 / advance->rules[species].scale;
    const double joules = PIC_ENERGY_UNIT * per_count * advance->rules[species].mass;
    for (int surface = 0; surface < advance->pass.surface_count; surface++) {
        pic_traffic *traffic = pic_traffic_of(advance, species, surface);
        traffic->absorbed += pic_tallied_counts(tallies[surface].absorbed) * per_count;
        traffic->emitted += pic_tallied_counts(tallies[surface].emitted) * per_count;
        traffic->received += pic_exact_value(tallies[surface].received) * joules;
        traffic->given += pic_exact_value(tallies[surface].given) * joules;
    }
}

static void book_gains(const pic_advance *advance, const pic_exact_sum *energies)
{
    const int processes = advance->pass.process_count;
    for (int p = 0; p < processes; p++) {
        const pic_species_rules *rules =
            &advance->rules[advance->options.chemistry->processes[p].species];
        advance->gains[p] =
            -pic_exact_value(energies[p]) * PIC_ENERGY_UNIT * rules->mass / rules->scale;
    }
    for (int k = 0; k < advance->pass.source_count; k++) {
        const pic_emission *e = &advance->options.sources[k].emission;
        advance->gains[processes + k] = pic_exact_value(energies[processes + k]) * PIC_ENERGY_UNIT *
                                        advance->rules[e->species[0]].mass * e->weight /
                                        PIC_SOURCE_COUNTS;
    }
}

/* Sums the step's tallies over the ranks, and books them. In the place of what is only of
 * local use go the counts of particles, of those that are `far` from their ranks, of the ranks that
 * have failed, and of those that want to stop. Collective. */
static pic_status take_census(pic_advance *advance, int64_t step, int64_t *far, pic_error *err)
{
    const pic_layout *layout = advance->particles->layout;
    const pic_pass *pass = &advance->pass;
    const int species = pass->species_count;
    pic_tallies *totals = (pic_tallies *)advance->totals;
    uint64_t *alive = (uint64_t *)pic_group_tallies(totals, pass), *failed = &totals->deferred;
    for (int s = 0; s < species; s++)
        alive[s] = pic_particles_alive(advance->particles, s);
    *failed = err->status != PIC_OK;
    totals->posted[PIC_OUTBOX_LOCAL] = advance->wants_stop;
    totals->posted[PIC_OUTBOX_REMOTE] = *far;
    if (layout->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, totals, (int)(alive + species - advance->totals), MPI_UINT64_T,
                      MPI_SUM, layout->comm);
    advance->anyone_wants_stop = totals->posted[PIC_OUTBOX_LOCAL];
    *far = (int64_t)totals->posted[PIC_OUTBOX_REMOTE];
    if (*failed)
        return pic_agree(layout->comm, err);
    if (totals->runaways)
        return pic_fail(err, PIC_ERR_NUMERICS,
                        "step %" PRId64
                        ": a particle's speed is not a number, or is far above that "
                        "of light; the run is unstable, so check time.step, and the voltages and "
                        "densities",
                        step);
    if (totals->overwhelmed)
        return pic_fail(err, PIC_ERR_NUMERICS,
                        "step %" PRId64 ": a particle would collide over %g times in one step; "
                        "check the cross sections, the gas density and time.step",
                        step, PIC_MOST_COLLISIONS);

    if (totals->unemitted)
        return pic_fail(err, PIC_ERR_MEMORY,
                        "step %" PRId64 ": the sources made far more particles than their mean",
                        step);

    for (int s = 0; s < species; s++) {
        advance->census[s].macroparticles = (int64_t)alive[s];
        book_traffic(advance, s, pic_surface_tallies(totals, pass, s));
    }
    for (int k = 0; k < pass->source_count; k++)
        advance->feeds[k].state.made += pic_tallied_counts(pic_source_tallies(totals, pass)[k]) *
                                        advance->options.sources[k].emission.weight;
    for (int p = 0; p < pass->process_count; p++)
        advance->events[p] +=
            pic_tallied_counts(pic_process_tallies(totals)[p]) /
            advance->rules[advance->options.chemistry->processes[p].species].scale;
    if (pass->watch.masses)
        book_gains(advance, pic_energy_tallies(totals, pass));
    return PIC_OK;
}

pic_status pic_advance_step(pic_advance *advance, int64_t step, const pic_field_turn *turn,
                            pic_timer *timer, pic_error *err)
{
    *advance->has_field = false;
    memset(advance->totals, 0, pic_tally_words(&advance->pass) * sizeof *advance->totals);
    const int64_t pushed = pic_sort_where_it_pays(advance, step, err);
    pic_timer_charge(timer, PIC_PHASE_SORT);
    if (pushed && !err->status)
        run_pass(advance, step, pushed, turn, timer, err);
    if (advance->options.source_count && !err->status) {
        pic_emit(advance, step, err);
        pic_timer_charge(timer, PIC_PHASE_PARTICLES);
    }
    int64_t far = 0;
    if (advance->pass.shape.boxes.ranks > 1) {
        pic_pack_leaving(advance, err);
        far = pic_mail_swap_nearby(&advance->mail, err);
        pic_store_arrivals(advance, err);
    }
    PIC_TRY(take_census(advance, step, &far, err));
    if (far) {
        PIC_TRY(pic_deliver_rest(advance, err));
        pic_advance_recount(advance);
    }
    pic_timer_charge(timer, PIC_PHASE_MIGRATE);
    return PIC_OK;
}
