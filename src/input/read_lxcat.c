/* The collision processes that the gases take from LXCat files, and the species in them. */
#include <math.h>
#include <stdlib.h>

#include "input/case.h"
#include "input/lxcat/lxcat.h"

#define GAS_KEY(gas, word) PIC_KEY("gas.%s.%s", c->model.chemistry.gases[gas].name, word)
#define NAME_KEY(s) PIC_KEY("species.%s.lxcat_name", c->model.species[s].name)

enum { MOST_FILES = 64, MOST_DATABASES = 64, MOST_SKIPS = 1000 };

/* A species, as the files of one gas know it. */
typedef struct {
    char name[PIC_ION_NAME_SIZE]; /* empty if they cannot mean it */
    bool is_given;                /* by lxcat_name */
    bool is_own;                  /* the gas's ion or anion */
    bool is_met;                  /* in a process of this gas or an earlier one */
    int taken[2][PIC_KIND_COUNT]; /* its two-body and three-body processes with this gas so far */
} lxcat_species;

static const char *target_of(pic_case *c, int gas)
{
    return pic_deck_has(c->deck, GAS_KEY(gas, "target"))
               ? pic_deck_text(c->deck, GAS_KEY(gas, "target"))
               : c->model.chemistry.gases[gas].name;
}

static void name_species(pic_case *c, int s, int gas, lxcat_species *r)
{
    const pic_species *species = &c->model.species[s];
    const int parent = species->charge > 0 ? pic_ion_of(c, s) : pic_anion_of(c, s);
    *r = (lxcat_species){.is_given = pic_deck_has(c->deck, NAME_KEY(s)),
                         .is_own = parent == gas,
                         .is_met = r->is_met};
    if (pic_is_electron(species)) {
        pic_deck_forbid(c->deck, NAME_KEY(s), "the species is an electron");
        pic_lxcat_spell_ion(PIC_LXCAT_ELECTRON, r->name);
    } else if (r->is_given) {
        pic_lxcat_spell_ion(pic_deck_text(c->deck, NAME_KEY(s)), r->name);
        if (fabs(pic_lxcat_charge(r->name) - species->charge / PIC_Q_E) > 1e-3)
            pic_deck_fail(
                c->deck, NAME_KEY(s),
                "names an ion of charge %d, but the species has %g; write it as O^- or Xe^+",
                pic_lxcat_charge(r->name), species->charge / PIC_Q_E);
    } else if (r->is_own || (parent >= 0 && strcmp(target_of(c, parent), target_of(c, gas)) != 0)) {
        /* Two gases with one target keep their ions apart. */
        pic_lxcat_spell_ion(PIC_KEY("%s%c", target_of(c, parent), species->charge > 0 ? '+' : '-'),
                            r->name);
    }
}

/* A given name beats an implied one, the very state beats the bare ion, and the gas's own ion
 * beats another's. 0 is no match. */
static int match_rank(const char *product, const lxcat_species *r)
{
    if (!pic_lxcat_is_state_of(product, r->name))
        return 0;
    return r->is_given ? 2 + 2 * !strcmp(product, r->name) + r->is_own : r->is_own;
}

static int find_product(pic_case *c, const pic_lxcat_process *from, const lxcat_species *known)
{
    int found = PIC_NO_PRODUCT, rival = PIC_NO_PRODUCT, best = 0;
    for (int s = 0; s < c->model.species_count; s++) {
        const int rank = match_rank(from->product, &known[s]);
        if (rank > 0 && rank >= best) {
            rival = rank == best ? found : PIC_NO_PRODUCT;
            found = s;
            best = rank;
        }
    }
    if (rival != PIC_NO_PRODUCT && known[found].is_given)
        pic_deck_fail(c->deck, NAME_KEY(found), "%s has the same one, so %s (%s) could form either",
                      c->model.species[rival].name, from->source, from->reaction);
    return rival == PIC_NO_PRODUCT ? found : PIC_NO_PRODUCT;
}

static void describe(const pic_case *c, const pic_lxcat_process *from, pic_process *process)
{
    char note[96] = "";
    process->is_remainder = from->is_effective && from->subtracted;
    if (from->is_effective)
        snprintf(note, sizeof note, ", EFFECTIVE less %d inelastic block%s", from->subtracted,
                 from->subtracted == 1 ? "" : "s");
    if (from->three_body_density > 0)
        snprintf(note, sizeof note, ", three-body, given for %g m^-3", from->three_body_density);
    const bool forms = process->formed != PIC_NO_PRODUCT;
    snprintf(process->source, sizeof process->source, "%s (%.80s)%s%s%s", from->source,
             from->reaction, note, forms ? ", forms " : "",
             forms ? c->model.species[process->formed].name : "");
}

static void add_process(pic_case *c, const pic_lxcat_process *from, int species, int gas,
                        lxcat_species *known)
{
    const bool is_three_body = from->three_body_density > 0;
    const pic_energy_table *table = &from->cross_section;
    pic_process *process = pic_add_process(c);
    if (!process)
        return;
    snprintf(process->name, sizeof process->name, "%s.%s.%s%s%d", c->model.species[species].name,
             c->model.chemistry.gases[gas].name, is_three_body ? "three_body_" : "",
             pic_kinds[from->type].word, ++known[species].taken[is_three_body][from->type]);
    process->type = from->type;
    process->species = species;
    process->gas = gas;
    process->third_body = is_three_body ? gas : PIC_NO_GAS;
    process->threshold = from->threshold;
    process->range = table->energy[table->count - 1];
    for (int k = 0; k < table->count && !c->err->status; k++)
        pic_energy_table_append(&process->cross_section, table->energy[k], table->sigma[k], c->err);
    known[species].is_met = true;

    const int named = process->formed = find_product(c, from, known);
    pic_complete_products(c, process, GAS_KEY(gas, "lxcat"));
    const int formed = process->formed;
    if (named != PIC_NO_PRODUCT)
        known[named].is_met = true;
    else if (formed != PIC_NO_PRODUCT && known[formed].is_given && !from->product[0])
        known[formed].is_met = true;
    else if (formed != PIC_NO_PRODUCT && known[formed].is_given)
        pic_warn(c->warnings,
                 "%s: no species is %s, so %s forms %s, which is %s; to keep them apart, add a "
                 "species with species.NAME.lxcat_name = %s",
                 from->source, from->product, process->name, c->model.species[formed].name,
                 known[formed].name, from->product);
    describe(c, from, process);
}

static void check_mass(pic_case *c, const char *group, const char *name, double mass,
                       const pic_lxcat_process *from, double stated)
{
    if (fabs(mass / stated - 1) > 0.05)
        pic_warn(c->warnings,
                 "%s.%s has a mass of %.4g amu, but %s gives %.4g amu; check %s.%s.mass_amu", group,
                 name, mass / PIC_AMU, from->source, stated / PIC_AMU, group, name);
}

static void add_processes(pic_case *c, const pic_lxcat_set *set, int gas, lxcat_species *known)
{
    const pic_gas *molecule = &c->model.chemistry.gases[gas];
    for (const pic_lxcat_process *from = set->processes; from < set->processes + set->count;
         from++) {
        if (from->mass_ratio > 0)
            check_mass(c, "gas", molecule->name, molecule->mass, from, PIC_M_E / from->mass_ratio);
        for (int s = 0; s < c->model.species_count && !c->err->status; s++) {
            const pic_species *species = &c->model.species[s];
            if (!species->push_every || strcmp(known[s].name, from->projectile) != 0)
                continue;
            add_process(c, from, s, gas, known);
            if (from->ion_mass > 0)
                check_mass(c, "species", species->name, species->mass, from,
                           from->ion_mass * PIC_AMU);
        }
    }
    char *joined;
    if (asprintf(&joined, "%s%s", c->left_out ? c->left_out : "", set->left_out) < 0) {
        pic_fail(c->err, PIC_ERR_MEMORY, "out of host memory");
        return;
    }
    free(c->left_out);
    c->left_out = joined;
}

/* `moving` has room for every species. */
static void read_gas(pic_case *c, int gas, lxcat_species *known, const char **moving)
{
    const char *paths[MOST_FILES], *databases[MOST_DATABASES], *skips[MOST_SKIPS];
    pic_lxcat_request request = {
        .paths = paths,
        .path_count = pic_deck_texts(c->deck, GAS_KEY(gas, "lxcat"), 1, MOST_FILES, paths),
        .target = target_of(c, gas),
        .option_prefix = GAS_KEY(gas, ""),
        .projectiles = {moving, 0},
        .database = {databases, pic_deck_texts(c->deck, GAS_KEY(gas, "database"), 0, MOST_DATABASES,
                                               databases)},
        .skip = {skips, pic_deck_texts(c->deck, GAS_KEY(gas, "skip"), 0, MOST_SKIPS, skips)},
        .three_body_density = pic_deck_number_or(c->deck, GAS_KEY(gas, "three_body_density"), 0),
    };
    for (int s = 0; s < c->model.species_count; s++) {
        name_species(c, s, gas, &known[s]);
        if (c->model.species[s].push_every)
            moving[request.projectiles.count++] = known[s].name;
    }
    if (c->err->status)
        return;
    pic_lxcat_set set;
    pic_error reading = {0};
    if (pic_lxcat_read(&request, &set, c->warnings, &reading) == PIC_OK)
        add_processes(c, &set, gas, known);
    else
        pic_deck_fail(c->deck, GAS_KEY(gas, set.blamed ? set.blamed : "lxcat"), "%s",
                      reading.message);
    pic_lxcat_free(&set);
}

void pic_read_lxcat(pic_case *c)
{
    lxcat_species *known = pic_alloc(c->model.species_count, sizeof *known, c->err);
    const char **moving = (const char **)pic_alloc(c->model.species_count, sizeof *moving, c->err);
    for (int gas = 0; gas < c->model.chemistry.gas_count && !c->err->status; gas++) {
        if (pic_deck_has(c->deck, GAS_KEY(gas, "lxcat")))
            read_gas(c, gas, known, moving);
        else
            pic_deck_forbid_all(c->deck, PIC_KEY("gas.%s", c->model.chemistry.gases[gas].name),
                                "target database skip three_body_density",
                                "the gas has no LXCat file");
    }
    for (int s = 0; s < c->model.species_count && !c->err->status; s++)
        if (!known[s].is_met)
            pic_deck_forbid(c->deck, NAME_KEY(s),
                            "no LXCat block that is taken has this ion as its projectile or its "
                            "product; without the key, --check lists the blocks");
    free((void *)moving);
    free(known);
}
