/* A hash of all that a swarm's coefficients depend on. */
#include "fields/sample.h"
#include "output/checkpoint.h"

/* FNV-1a, a word at a time. */
static void mix(uint64_t *hash, uint64_t word)
{
    *hash = (*hash ^ word) * 0x100000001b3;
}

/* To six digits, since another machine's libm may differ in the last ones. */
static void mix_real(uint64_t *hash, double value)
{
    mix(hash, (pic_bits(value) + (1U << 31)) >> 32);
}

/* A formula, by its values on some scattered nodes. */
static void mix_formula(uint64_t *hash, const pic_expression *formula, const pic_grid *grid)
{
    for (int64_t k = 0; k < 64; k++) {
        int node[3];
        for (int axis = 0; axis < 3; axis++)
            node[axis] = (int)(k * (1 + 12 * axis) % 64 * grid->cells[axis] / 63);
        mix_real(hash, formula ? pic_sample_node(formula, grid, node, 0, &(pic_error){0}) : 0);
    }
}

static void mix_process(uint64_t *hash, const pic_process *process)
{
    for (const char *letter = process->name; *letter; letter++)
        mix(hash, *letter);
    const double options[] = {process->type,       process->species,        process->gas,
                              process->third_body, process->threshold,      process->ejected,
                              process->formed,     process->is_anisotropic, process->opal_width};
    for (size_t k = 0; k < sizeof options / sizeof *options; k++)
        mix_real(hash, options[k]);
    for (int k = 0; k < process->cross_section.count; k++) {
        mix_real(hash, process->cross_section.energy[k]);
        mix_real(hash, process->cross_section.sigma[k]);
    }
}

int64_t pic_swarm_signature(const pic_model *model, const pic_running_totals *totals, int species)
{
    const pic_chemistry *chemistry = &model->chemistry;
    uint64_t hash = 0xcbf29ce484222325;
    mix(&hash, totals->swarms[species].every);
    mix(&hash, totals->average.from);
    mix(&hash, model->species[species].has_paths);
    mix(&hash, chemistry->sampling);
    for (int axis = 0; axis < 3; axis++) {
        mix_formula(&hash, model->external_e[axis], &model->grid);
        mix_formula(&hash, model->external_b[axis], &model->grid);
    }
    for (const pic_gas *gas = chemistry->gases; gas < chemistry->gases + chemistry->gas_count;
         gas++) {
        mix_real(&hash, gas->mass);
        mix_real(&hash, gas->screening);
        mix_formula(&hash, gas->amount, &model->grid);
        mix_formula(&hash, gas->warmth, &model->grid);
    }
    for (int p = 0; p < chemistry->process_count; p++)
        mix_process(&hash, &chemistry->processes[p]);
    return (int64_t)(hash >> 1);
}
