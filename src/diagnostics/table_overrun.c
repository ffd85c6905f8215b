#include "diagnostics/table_overrun.h"

#include <math.h>

#include "core/lorentz.h"

/* Fewer macroparticles past a table's end are strays, unless they are a tenth of the species. */
enum { LEAST_PARTICLES = 10 };
static const double SAMPLE_SIZE = 50000;

/* For each pic_bin_of(v^2), with the stored velocities. */
typedef struct {
    uint64_t count[PIC_BINS];  /* macroparticles */
    uint64_t weight[PIC_BINS]; /* in units of 2^-40 of the heaviest */
} speed_histogram;

static void add_container(const pic_particles *particles, int container, uint64_t share,
                          double per_weight, speed_histogram *histogram)
{
    const pic_container *g = &particles->device_containers[container];
    const int64_t count = (int64_t)particles->containers[container].count;
    PIC_KERNEL(&particles->layout->device, count, g, histogram)
    for (int64_t i = 0; i < count; i++) {
        /* Fibonacci hashing spreads consecutive ids evenly. */
        if (g->id[i] * UINT64_C(0x9E3779B97F4A7C15) >> 32 >= share || pic_is_invalid(g->weight[i]))
            continue;
        const double v[3] = {pic_velocity(g, 0, i), pic_velocity(g, 1, i), pic_velocity(g, 2, i)};
        const int bin = pic_bin_of(pic_square(v));
        pic_atomic_add(&histogram->count[bin], 1);
        pic_atomic_add(&histogram->weight[bin], (uint64_t)(g->weight[i] * per_weight));
    }
}

/* The sample is chosen by id, so it is the same on any ranks. Collective. */
static pic_status sample_speeds(const pic_particles *particles, int species,
                                const pic_population *population, speed_histogram *histogram,
                                pic_error *err)
{
    const pic_layout *layout = particles->layout;
    const int patches = layout->shape.patches;
    const uint64_t share =
        (uint64_t)(0x1p32 * SAMPLE_SIZE / fmax((double)population->macroparticles, 1));
    speed_histogram *on_device = pic_device_zeros(&layout->device, 1, sizeof *on_device, err);
    if (on_device) {
        for (int container = species * patches; container < (species + 1) * patches; container++)
            if (particles->containers[container].count)
                add_container(particles, container, share, 0x1p40 / population->heaviest,
                              on_device);
        pic_download(&layout->device, histogram, on_device, sizeof *histogram);
    }
    pic_device_free(&layout->device, on_device);
    PIC_TRY(pic_agree(layout->comm, err));
    MPI_Allreduce(MPI_IN_PLACE, histogram, 2 * PIC_BINS, MPI_UINT64_T, MPI_SUM, layout->comm);
    return PIC_OK;
}

static double last_energy(const pic_process *process)
{
    return process->cross_section.energy[process->cross_section.count - 1];
}

const char *pic_cross_section_key(const pic_model *model, const pic_process *process,
                                  char key[PIC_KEY_SIZE])
{
    if (pic_is_from_lxcat(process))
        return pic_format(key, PIC_KEY_SIZE, "gas.%s.lxcat",
                          model->chemistry.gases[process->gas].name);
    return pic_format(key, PIC_KEY_SIZE, "process.%s.%s", process->name,
                      last_energy(process) < PIC_HIGHEST_ENERGY ? "table" : "cross_section");
}

/* Formulas are tabulated as far as any particle gets. */
static bool can_overrun(const pic_simulation *sim, int p)
{
    const pic_process *process = &sim->model->chemistry.processes[p];
    return sim->ensemble.events[p] > 0 && last_energy(process) < PIC_HIGHEST_ENERGY &&
           process->cross_section.sigma[process->cross_section.count - 1] > 0;
}

/* Rates are in arbitrary units. */
typedef struct {
    double all, past;
} rates;

/* Each bin counts at its lowest speed, and a gas that varies at its peak density. */
static rates rates_of(const pic_process *process, const pic_target *target,
                      const speed_histogram *speeds)
{
    rates sum = {0};
    uint64_t particles = 0, past = 0;
    for (int bin = 0; bin < PIC_BINS; bin++) {
        if (!speeds->count[bin])
            continue;
        const double g2 = pic_bin_start(bin);
        const double energy = target->energy_per_g2 * pic_energy_of_g2(target, g2);
        particles += speeds->count[bin];
        if (energy < process->threshold)
            continue;
        const double rate = (double)speeds->weight[bin] * target->exposure * sqrt(g2) /
                            pic_gamma(g2, target->per_c2) *
                            pic_energy_table_at(&process->cross_section, energy, true);
        sum.all += rate;
        if (energy > last_energy(process)) {
            sum.past += rate;
            past += speeds->count[bin];
        }
    }
    if (past < LEAST_PARTICLES && 10 * past < particles)
        sum.past = 0;
    return sum;
}

static void judge_type(const pic_simulation *sim, const pic_collider *collider,
                       pic_process_type type, const speed_histogram *speeds,
                       pic_table_overrun *worst)
{
    const pic_process *leader = NULL;
    rates sum = {0};
    double most = 0;
    for (int t = 0; t < collider->target_count; t++) {
        const pic_target *target = &collider->targets[t];
        for (int c = 0; c < target->channel_count; c++) {
            const int p = target->channels[c].process;
            const pic_process *process = &sim->model->chemistry.processes[p];
            if (process->type != type)
                continue;
            const rates own = rates_of(process, target, speeds);
            sum.all += own.all;
            if (!can_overrun(sim, p))
                continue;
            sum.past += own.past;
            leader = own.past > most ? process : leader;
            most = fmax(most, own.past);
        }
    }
    if (leader && sum.past > worst->share * sum.all)
        *worst = (pic_table_overrun){sum.past / sum.all, leader};
}

pic_status pic_find_table_overrun(const pic_simulation *sim, int species, pic_table_overrun *worst,
                                  pic_error *err)
{
    const pic_chemistry *chemistry = &sim->model->chemistry;
    const pic_population *population = &sim->ensemble.population[species];
    bool has_tables = false;
    for (int p = 0; p < chemistry->process_count; p++)
        has_tables |= chemistry->processes[p].species == species &&
                      chemistry->processes[p].gas != PIC_NO_GAS && can_overrun(sim, p);
    if (!has_tables || !population->macroparticles)
        return PIC_OK;
    speed_histogram speeds;
    PIC_TRY(sample_speeds(&sim->particles, species, population, &speeds, err));
    for (int type = 0; type < PIC_KIND_COUNT; type++)
        judge_type(sim, &sim->plan->colliders[species], (pic_process_type)type, &speeds, worst);
    return PIC_OK;
}
