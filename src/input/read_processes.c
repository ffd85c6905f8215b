/* The collision processes that the deck spells out. */
#include <math.h>
#include <stdlib.h>

#include "input/read_tables.h"

#define PROCESS_KEY(word) PIC_KEY("process.%s." word, name)
#define FORBID(words, reason)                                                                      \
    pic_deck_forbid_all(c->deck, PIC_KEY("process.%s", name), words, reason)

/* Exponential sampling takes a formula's nu_max up to here, in eV. */
static const double FORMULA_RANGE = 1000;

pic_process *pic_add_process(pic_case *c)
{
    pic_chemistry *chemistry = &c->model.chemistry;
    pic_process *more =
        realloc(chemistry->processes, (chemistry->process_count + 1) * sizeof *more);
    if (!more) {
        pic_fail(c->err, PIC_ERR_MEMORY, "out of host memory");
        return NULL;
    }
    chemistry->processes = more;
    more += chemistry->process_count++;
    *more = (pic_process){.gas = PIC_NO_GAS,
                          .third_body = PIC_NO_GAS,
                          .ejected = PIC_NO_PRODUCT,
                          .formed = PIC_NO_PRODUCT};
    return more;
}

typedef enum { ELECTRON, ION, ANION } role;

/* The one species that is an electron, or the ion or the anion of the process's gas. */
static int only_species(pic_case *c, const pic_process *process, role wanted, const char *key)
{
    const pic_species *species = c->model.species;
    int found = PIC_NO_PRODUCT;
    for (int s = 0; s < c->model.species_count; s++) {
        if (wanted == ELECTRON
                ? !pic_is_electron(&species[s])
                : (wanted == ION ? pic_ion_of(c, s) : pic_anion_of(c, s)) != process->gas)
            continue;
        if (found != PIC_NO_PRODUCT)
            pic_deck_fail(c->deck, key,
                          "%s could make either %s or %s; give the process its products, or for an "
                          "LXCat file give the species their lxcat_name",
                          process->name, species[found].name, species[s].name);
        found = s;
    }
    return found;
}

void pic_complete_products(pic_case *c, pic_process *process, const char *key)
{
    const pic_collision_kind *kind = &pic_kinds[process->type];
    const pic_species *projectile = &c->model.species[process->species];
    if (kind->freed_electrons && process->ejected == PIC_NO_PRODUCT)
        process->ejected = pic_is_electron(projectile) ? process->species
                                                       : only_species(c, process, ELECTRON, key);
    /* The deck need not name an optional ion that is negative. */
    const bool is_anion = pic_charge_of_ion(c, process) < 0;
    if (process->formed == PIC_NO_PRODUCT &&
        (kind->ion == PIC_MUST_HAVE || (kind->ion == PIC_MAY_HAVE && is_anion)))
        process->formed = only_species(c, process, is_anion ? ANION : ION, key);
    pic_check_charge(c, process, key);
}

static void read_products(pic_case *c, pic_process *process, const char *name)
{
    const pic_collision_kind *kind = &pic_kinds[process->type];
    const char *key = PROCESS_KEY("products"), *names[2];
    const bool frees = kind->freed_electrons > 0, forms = kind->ion != PIC_HAS_NONE;
    const int count =
        pic_deck_has(c->deck, key) ? pic_deck_texts(c->deck, key, 1, frees + forms, names) : 0;
    for (int k = 0; k < count; k++) {
        const int s = pic_deck_find_name(c->deck, key, "species", names[k]);
        if (s < 0)
            return;
        const bool is_ejected = !forms || (frees && c->model.species[s].charge < 0);
        int *slot = is_ejected ? &process->ejected : &process->formed;
        if (*slot != PIC_NO_PRODUCT)
            pic_deck_fail(c->deck, key, "%s makes one positive and one negative particle",
                          kind->word);
        *slot = s;
    }
    pic_complete_products(c, process, count ? key : PROCESS_KEY("type"));
}

void pic_read_cross_section(pic_case *c, pic_process *process, const char *name)
{
    pic_energy_table *table = &process->cross_section;
    if (!pic_deck_has(c->deck, PROCESS_KEY("table"))) {
        const double scale = pic_deck_number(c->deck, PROCESS_KEY("scale"));
        const pic_expression *formula =
            pic_deck_formula(c->deck, PROCESS_KEY("cross_section"), PIC_VAR_ENERGY);
        FORBID("column argument_column argument_step", "the process has no table");
        if (!c->err->status)
            pic_energy_table_tabulate(formula, process->threshold, scale, table, c->err);
        snprintf(process->source, sizeof process->source, "a formula");
        process->range = FORMULA_RANGE;
        return;
    }
    const pic_curve curve =
        pic_read_curve(c, PIC_KEY("process.%s", name), PROCESS_KEY("table"), true);
    if (!curve.count)
        return;
    *table = (pic_energy_table){curve.count, curve.argument, curve.value};
    snprintf(process->source, sizeof process->source, "%s, column %d",
             pic_deck_text(c->deck, PROCESS_KEY("table")), curve.column);
    process->range = table->energy[table->count - 1];
}

static void forbid_keys_of_other_kinds(pic_case *c, const pic_collision_kind *kind,
                                       const char *name)
{
    if (kind->between_particles)
        FORBID("gas third_body",
               "this type of collision is with a partner species, not with a gas");
    else
        FORBID("partner every coulomb_log rate_coefficient", "this is a collision with a gas");
    if (kind->threshold == PIC_HAS_NONE)
        FORBID("threshold_eV", "this type of collision has no threshold");
    if (kind->ion == PIC_HAS_NONE && !kind->freed_electrons)
        FORBID("products", "this type of collision makes no particles");
    if (!kind->has_scattering)
        FORBID("scattering", "this type of collision sets its own angles");
    if (kind->is_continuous)
        FORBID("cross_section table column scale rate_coefficient",
               "the charges and coulomb_log set the rate of Coulomb collisions");
    else
        FORBID("coulomb_log", "the process is not of type coulomb");
}

static void read_gas_process(pic_case *c, pic_process *process, const char *name)
{
    process->gas = pic_deck_read_name(c->deck, PROCESS_KEY("gas"), "gas");
    if (c->err->status)
        return;
    if (!c->model.species[process->species].push_every)
        FORBID("species", "that species is frozen");
    if (pic_deck_has(c->deck, PROCESS_KEY("third_body")))
        process->third_body = pic_deck_read_name(c->deck, PROCESS_KEY("third_body"), "gas");

    const char *threshold = PROCESS_KEY("threshold_eV");
    if (pic_kinds[process->type].threshold == PIC_MUST_HAVE || pic_deck_has(c->deck, threshold))
        process->threshold = pic_deck_number(c->deck, threshold);
    if (process->threshold > 0 && process->threshold < 1e-12)
        pic_warn(c->warnings, "%s is %g; it is in eV, not in joules", threshold,
                 process->threshold);
    read_products(c, process, name);
    pic_read_cross_section(c, process, name);
}

static void read_process(pic_case *c, const char *name)
{
    pic_process *process = pic_add_process(c);
    if (!process)
        return;
    snprintf(process->name, sizeof process->name, "%s", name);
    process->type = pic_deck_choice(c->deck, PROCESS_KEY("type"));
    process->species = pic_deck_read_name(c->deck, PROCESS_KEY("species"), "species");
    forbid_keys_of_other_kinds(c, &pic_kinds[process->type], name);
    if (pic_kinds[process->type].between_particles)
        pic_read_pair_process(c, process, name);
    else
        read_gas_process(c, process, name);
}

void pic_read_processes(pic_case *c)
{
    const pic_chemistry *chemistry = &c->model.chemistry;
    const char *name;
    pic_read_lxcat(c);
    for (int k = 0; !c->err->status && (name = pic_deck_name(c->deck, "process", k)); k++)
        read_process(c, name);
    if (!c->err->status)
        pic_read_scattering(c);

    for (int gas = 0; gas < chemistry->gas_count; gas++) {
        bool is_used = false;
        for (int p = 0; p < chemistry->process_count; p++)
            is_used |=
                chemistry->processes[p].gas == gas || chemistry->processes[p].third_body == gas;
        if (!is_used)
            pic_warn(
                c->warnings,
                "nothing collides with gas.%s; set gas.%s.lxcat, or name it in process.NAME.gas",
                chemistry->gases[gas].name, chemistry->gases[gas].name);
    }
}
