/* Collisions between particles: Coulomb collisions and recombination. */
#include <math.h>

#include "input/case.h"

#define PROCESS_KEY(word) PIC_KEY("process.%s." word, name)

static void read_coulomb(pic_case *c, pic_process *process, const char *name)
{
    const pic_species *species = c->model.species;
    const int one = process->species, other = process->partner;
    if (!species[one].push_every && !species[other].push_every)
        pic_deck_fail(c->deck, PROCESS_KEY("partner"),
                      "Coulomb collisions need a species that is not frozen");
    for (const pic_process *earlier = c->model.chemistry.processes; earlier < process; earlier++)
        if (earlier->type == process->type &&
            ((earlier->species == one && earlier->partner == other) ||
             (earlier->species == other && earlier->partner == one)))
            pic_deck_fail(c->deck, PROCESS_KEY("partner"),
                          "process %s already collides %s with %s, and acts on both", earlier->name,
                          species[one].name, species[other].name);

    if (pic_deck_has(c->deck, PROCESS_KEY("coulomb_log"))) {
        process->coulomb_log = pic_deck_number(c->deck, PROCESS_KEY("coulomb_log"));
        snprintf(process->source, sizeof process->source, "a Coulomb logarithm of %g",
                 process->coulomb_log);
    } else {
        snprintf(process->source, sizeof process->source, "each cell's Coulomb logarithm");
    }
}

static void read_rate(pic_case *c, pic_process *process, const char *name)
{
    pic_deck_forbid_all(c->deck, PIC_KEY("process.%s", name), "cross_section table column",
                        "the process has a rate_coefficient");
    const double scale = pic_deck_number(c->deck, PROCESS_KEY("scale"));
    const pic_expression *formula =
        pic_deck_formula(c->deck, PROCESS_KEY("rate_coefficient"), PIC_VAR_ENERGY);
    if (!c->err->status)
        pic_energy_table_tabulate(formula, 0, scale, &process->cross_section, c->err);
    process->is_rate = true;
    snprintf(process->source, sizeof process->source, "a rate coefficient");
}

static void read_recombination(pic_case *c, pic_process *process, const char *name)
{
    const pic_species *one = &c->model.species[process->species];
    const pic_species *other = &c->model.species[process->partner];
    if (fabs(one->charge + other->charge) > 1e-12 * fabs(one->charge))
        pic_deck_fail(c->deck, PROCESS_KEY("partner"),
                      "the charges of %s and %s (%g e and %g e) do not cancel", one->name,
                      other->name, one->charge / PIC_Q_E, other->charge / PIC_Q_E);

    if (pic_deck_has(c->deck, PROCESS_KEY("rate_coefficient")))
        read_rate(c, process, name);
    else if (pic_deck_has(c->deck, PROCESS_KEY("cross_section")) ||
             pic_deck_has(c->deck, PROCESS_KEY("table")))
        pic_read_cross_section(c, process, name);
    else
        pic_deck_fail(c->deck, PROCESS_KEY("rate_coefficient"),
                      "is required (or give cross_section or table)");
}

void pic_read_pair_process(pic_case *c, pic_process *process, const char *name)
{
    process->partner = pic_deck_read_name(c->deck, PROCESS_KEY("partner"), "species");
    process->every = pic_deck_integer(c->deck, PROCESS_KEY("every"));
    if (c->err->status)
        return;
    for (int k = 0; k < 2; k++) {
        const pic_species *species = &c->model.species[k ? process->partner : process->species];
        if (species->charge == 0)
            pic_deck_fail(c->deck, k ? PROCESS_KEY("partner") : PROCESS_KEY("species"),
                          "%s has no charge", species->name);
    }
    if (process->every > 1)
        pic_warn_if_past_end(c, PROCESS_KEY("every"), process->every, "the process never acts");
    if (pic_kinds[process->type].is_continuous)
        read_coulomb(c, process, name);
    else
        read_recombination(c, process, name);
}
