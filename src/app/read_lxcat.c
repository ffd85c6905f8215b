/* The collision processes that a gas takes from LXCat files. */
#include <math.h>

#include "app/case.h"
#include "collisions/lxcat.h"

enum { MOST_LXCAT_FILES = 64 };

static void *copy_of(const double *values, int count, pic_error *err)
{
    void *copy = pic_alloc(count, sizeof *values, err);
    return copy ? memcpy(copy, values, count * sizeof *values) : NULL;
}

static void adopt(pic_case *c, const pic_lxcat_process *from, int number, int species, int gas,
                  const char *key)
{
    static const char *const type_names[] = {"elastic", "backscatter", "excitation", "ionization",
                                             "attachment"};
    const pic_cross_section *table = &from->cross_section;
    pic_process *process = pic_add_process(c);
    if (!process)
        return;
    snprintf(process->name, sizeof process->name, "%s.%s.%s%d", c->model.species[species].name,
             c->model.chemistry.gases[gas].name, type_names[from->type], number);
    snprintf(process->source, sizeof process->source, "%s (%s)", from->source, from->reaction);
    process->type = from->type;
    process->species = species;
    process->gas = gas;
    process->threshold = from->threshold;
    process->range = table->energy[table->count - 1];
    process->cross_section =
        (pic_cross_section){table->count, copy_of(table->energy, table->count, c->err),
                            copy_of(table->sigma, table->count, c->err)};
    pic_complete_products(c, process, key);
}

static void adopt_set(pic_case *c, const pic_lxcat_set *set, int gas, const char *key)
{
    const pic_gas *molecule = &c->model.chemistry.gases[gas];
    int of_type[2][PIC_ATTACHMENT + 1] = {0}, unused = 0;
    for (const pic_lxcat_process *from = set->processes; from < set->processes + set->count;
         from++) {
        const int number = ++of_type[from->of_ion][from->type];
        const int before = c->model.chemistry.process_count;
        for (int s = 0; s < c->model.species_count && !c->err->status; s++)
            if (c->model.species[s].push_every &&
                (from->of_ion ? pic_ion_of(c, s) == gas : pic_is_electron(&c->model.species[s])))
                adopt(c, from, number, s, gas, key);
        unused += c->model.chemistry.process_count == before;
        if (from->mass_ratio > 0 && fabs(from->mass_ratio * molecule->mass / PIC_M_E - 1) > 0.05)
            pic_warn(c->warnings, "gas.%s has a mass of %.4g amu, but %s gives %.4g amu",
                     molecule->name, molecule->mass / PIC_AMU, from->source,
                     PIC_M_E / from->mass_ratio / PIC_AMU);
    }
    if (unused)
        pic_warn(c->warnings,
                 "%s: %d processes are left out, since no moving species is their "
                 "projectile",
                 key, unused);
}

static void read_gas(pic_case *c, int gas)
{
    const char *name = c->model.chemistry.gases[gas].name, *paths[MOST_LXCAT_FILES];
    const char *key = PIC_KEY("gas.%s.lxcat", name), *target_key = PIC_KEY("gas.%s.target", name);
    if (!pic_deck_has(c->deck, key)) {
        pic_deck_forbid(c->deck, target_key, "the gas has no LXCat file");
        return;
    }
    const int count = pic_deck_texts(c->deck, key, 1, MOST_LXCAT_FILES, paths);
    const char *target =
        pic_deck_has(c->deck, target_key) ? pic_deck_text(c->deck, target_key) : name;
    pic_lxcat_set set = {0};
    pic_error reading = {0};
    if (c->err->status)
        return;
    const pic_lxcat_request request = {.paths = paths, .path_count = count, .target = target};
    if (pic_lxcat_read(&request, &set, c->warnings, &reading) == PIC_OK)
        adopt_set(c, &set, gas, key);
    else
        pic_deck_fail(c->deck, key, "%s", reading.message);
    pic_lxcat_free(&set);
}

void pic_read_lxcat(pic_case *c)
{
    for (int gas = 0; gas < c->model.chemistry.gas_count && !c->err->status; gas++)
        read_gas(c, gas);
}
