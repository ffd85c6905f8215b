#include "input/charge_check.h"

/* eV. Nothing ionizes below caesium's 3.89 eV, and no common anion binds its electron as strongly.
 */
static const double LOWEST_IONIZATION_ENERGY = 3.89;

/* Attachment and charge exchange hand the projectile's charge to one ion. */
static void check_transfer(pic_case *c, const pic_process *process, const char *key)
{
    const pic_species *species = c->model.species, *projectile = &species[process->species];
    const char *gas = c->model.chemistry.gases[process->gas].name;
    const bool is_negative = projectile->charge < 0;
    if (process->formed != PIC_NO_PRODUCT) {
        if (species[process->formed].charge != projectile->charge)
            pic_deck_fail(c->deck, key, "%s and %s differ in charge", species[process->formed].name,
                          projectile->name);
    } else if (process->type == PIC_CHARGE_EXCHANGE) {
        pic_deck_fail(c->deck, key, "charge exchange makes ions, but no species has %s = %s",
                      is_negative ? "anion_of" : "ion_of", gas);
    } else if (c->model.field.solver != PIC_SOLVER_NONE && projectile->charge != 0) {
        pic_warn(c->warnings, "process %s makes no ion, so the attached charge disappears; %s",
                 process->name,
                 is_negative ? PIC_KEY("add a species with species.NAME.anion_of = %s", gas)
                             : PIC_KEY("name the ion in process.%s.products", process->name));
    }
}

/* The projectile survives, so an untracked ion must be the molecule's, less one electron. */
static void check_untracked_ion(pic_case *c, const pic_process *process, const char *key)
{
    const pic_species *projectile = &c->model.species[process->species];
    const pic_species *ejected = &c->model.species[process->ejected];
    const char *gas = c->model.chemistry.gases[process->gas].name;
    if (c->model.field.solver != PIC_SOLVER_NONE)
        pic_deck_fail(c->deck, key, "ionization makes ions, but no species has ion_of = %s", gas);
    else if (!pic_is_electron(ejected))
        pic_deck_fail(c->deck, key,
                      "%s would create charge, since %s stay and %s appear with no positive ion; "
                      "use the type attachment, or add a species with ion_of = %s",
                      process->name, projectile->name, ejected->name, gas);
    else if (!pic_is_electron(projectile))
        pic_warn(c->warnings,
                 "process %s frees electrons from %s and keeps its %s, but the new ions are not "
                 "tracked; add a species with species.NAME.ion_of = %s",
                 process->name, gas, projectile->name, gas);
}

static void check_ionization(pic_case *c, const pic_process *process, const char *key)
{
    const pic_species *species = c->model.species, *projectile = &species[process->species];
    const char *gas = c->model.chemistry.gases[process->gas].name;
    const bool is_anion = projectile->charge < 0 && !pic_is_electron(projectile);
    const bool is_detachment = is_anion && process->threshold < LOWEST_IONIZATION_ENERGY;
    if (process->ejected == PIC_NO_PRODUCT)
        pic_deck_fail(c->deck, key, "ionization frees electrons, but no species is of that type");
    else if (process->formed == PIC_NO_PRODUCT &&
             (is_detachment || pic_anion_of(c, process->species) != PIC_NO_GAS))
        pic_deck_fail(c->deck, key,
                      "%s would create charge, since %s stay and %s appear; ionization does not "
                      "detach, and if it is to ionize the gas, add a species with ion_of = %s",
                      process->name, projectile->name, species[process->ejected].name, gas);
    else if (process->formed == PIC_NO_PRODUCT)
        check_untracked_ion(c, process, key);
    else if (species[process->formed].charge != -species[process->ejected].charge)
        pic_deck_fail(c->deck, key, "the charges of %s and %s do not cancel",
                      species[process->formed].name, species[process->ejected].name);
    else if (is_detachment)
        pic_warn(c->warnings,
                 "process.%s.threshold_eV is low enough for detachment, but the process ionizes "
                 "%s: %s stay, and %s appear; check process.%s.type",
                 process->name, gas, projectile->name, species[process->formed].name,
                 process->name);
}

void pic_check_charge(pic_case *c, const pic_process *process, const char *key)
{
    if (process->type == PIC_ATTACHMENT || process->type == PIC_CHARGE_EXCHANGE)
        check_transfer(c, process, key);
    else if (process->type == PIC_IONIZATION)
        check_ionization(c, process, key);
}
