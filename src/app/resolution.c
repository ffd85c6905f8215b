#include "app/resolution.h"

#include <math.h>

#include "collisions/collide.h"

static void check_loading(const pic_case *c, int s, const pic_load_plan *load)
{
    const pic_species *species = &c->model.species[s];
    const double degrees = load->hottest / c->model.loadings[s].joules_per_degree;
    const bool in_ev = c->model.loadings[s].joules_per_degree == PIC_Q_E;
    if (!in_ev && degrees > 0 && degrees < (pic_is_electron(species) ? 200 : 1))
        pic_warn(c->warnings, "species.%s.temperature is %g K; did you mean temperature_eV?",
                 species->name, degrees);
    if (in_ev && degrees >= 1e4 && species->per_c2 == 0)
        pic_warn(c->warnings, "species.%s.temperature_eV is %g eV; did you mean temperature, in K?",
                 species->name, degrees);
    if (species->per_c2 == 0 &&
        load->fastest_drift + sqrt(load->hottest / species->mass) > PIC_NEWTONIAN_SPEED)
        pic_warn(c->warnings,
                 "species.%s starts faster than 0.15 c, but the push is not relativistic; set "
                 "particles.relativistic = true",
                 species->name);
    if (species->per_c2 != 0 && load->fastest_drift >= PIC_C)
        pic_deck_fail(c->deck, PIC_KEY("species.%s.drift", species->name),
                      "reaches %g c; it is a true velocity, so it must stay below c",
                      load->fastest_drift / PIC_C);
    if (species->per_c2 != 0 && load->hottest > 100 * species->mass * PIC_C * PIC_C)
        pic_deck_fail(c->deck,
                      PIC_KEY("species.%s.temperature%s", species->name, in_ev ? "_eV" : ""),
                      "is over 100 times the rest energy");
    if (c->model.loadings[s].density && load->number == 0)
        pic_warn(c->warnings,
                 "species.%s.density is zero on every node, so it starts empty; is its shape "
                 "thinner than a cell?",
                 species->name);
    if (load->number > 0 && load->macroparticles < 1)
        pic_warn(c->warnings, "species.%s amounts to only %.2g macroparticles", species->name,
                 load->macroparticles);
}

static void check_gas(const pic_case *c, const pic_gas *gas)
{
    if (gas->temperature > 0 && gas->temperature < 1)
        pic_warn(c->warnings, "gas.%s.temperature is %g K; it is in kelvin, not in eV", gas->name,
                 gas->temperature);
    if (gas->density == 0 && pic_expression_variables(gas->amount))
        pic_warn(c->warnings, "gas.%s is absent from every node; is its shape thinner than a cell?",
                 gas->name);
}

static double collisions_per_push(pic_case *c, int s, const pic_collider *collider,
                                  const pic_load_plan *load)
{
    const pic_species *species = &c->model.species[s];
    const double speed_at_1_ev = sqrt(2 * PIC_Q_E / species->mass);
    double peak = pic_collider_peak(collider, 0.1 * speed_at_1_ev, sqrt(1000) * speed_at_1_ev);
    if (!(peak <= PIC_MOST_COLLISIONS))
        pic_deck_fail(c->deck, "time.step",
                      "%s would collide %.3g times in a step, and the limit is %g; check the units "
                      "of the cross sections (m^2) and of the gas density",
                      species->name, peak, PIC_MOST_COLLISIONS);
    /* A swarm may never get near 1 keV, and its summary judges the rate that it did have. */
    if (species->has_paths && c->model.steps > 20 * c->output.swarm_every)
        peak = pic_collider_peak(collider, 0.1 * speed_at_1_ev,
                                 0.1 * speed_at_1_ev + load->fastest_drift +
                                     3 * sqrt(load->hottest / species->mass));
    if (peak > 1)
        pic_warn(c->warnings,
                 "%s may collide %.3g times in one push; a shorter step would let the field act "
                 "between collisions",
                 species->name, peak);
    return peak;
}

static void check_neutrality(const pic_case *c, const pic_plan *plan)
{
    double net = 0, gross = 0;
    for (int s = 0; s < c->model.species_count; s++) {
        net += plan->loads[s].number * c->model.species[s].charge;
        gross += plan->loads[s].number * fabs(c->model.species[s].charge);
    }
    if (!pic_is_singular(&c->model.grid))
        return;
    bool has_flux = false;
    for (int wall = 0; wall < PIC_WALLS; wall++)
        has_flux |= !pic_is_zero(c->model.field.wall[wall]);
    if (has_flux)
        pic_warn(c->warnings, "no wall has a potential, so a uniform neutralizing background makes "
                              "up any difference between the charge and the walls' normal_field");
    else if (fabs(net) > 1e-9 * gross)
        pic_warn(c->warnings, "the plasma has a net charge and no wall has a potential, so a "
                              "uniform neutralizing background is added");
}

static void warn_of(const pic_case *c, const pic_resolution *r)
{
    if (r->cell_over_debye > PIC_MOST_DEBYE_LENGTHS && !c->model.field.staggered)
        pic_warn(c->warnings,
                 "cells are %.3g Debye lengths wide, which heats the plasma numerically; use more "
                 "cells, or particles.gather = energy",
                 r->cell_over_debye);
    if (r->plasma_phase > PIC_MOST_PHASE)
        pic_warn(c->warnings, "omega_p dt is %.3g; above 0.5 is inaccurate, and above 2 unstable",
                 r->plasma_phase);
    if (r->cyclotron_phase > PIC_MOST_PHASE)
        pic_warn(c->warnings, "omega_c dt is %.3g, too long to resolve the gyration",
                 r->cyclotron_phase);
    if (r->cells_crossed > 1)
        pic_warn(c->warnings,
                 "a typical particle crosses %.3g cells in a push, and skips the field "
                 "between",
                 r->cells_crossed);
}

pic_resolution pic_assess(pic_case *c, const pic_plan *plan)
{
    const pic_model *model = &c->model;
    const bool has_field = model->field.solver != PIC_SOLVER_NONE;
    double widest = 0, narrowest = INFINITY, lightest = INFINITY, phase2 = 0;
    for (int axis = 0; axis < model->grid.dims; axis++) {
        widest = fmax(widest, model->grid.spacing[axis]);
        narrowest = fmin(narrowest, model->grid.spacing[axis]);
    }
    for (int s = 0; s < model->species_count; s++)
        if (model->species[s].push_every && model->species[s].charge != 0)
            lightest = fmin(lightest, model->species[s].mass);

    for (const pic_gas *gas = model->chemistry.gases;
         gas < model->chemistry.gases + model->chemistry.gas_count; gas++)
        check_gas(c, gas);

    pic_resolution r = {0};
    for (int s = 0; s < model->species_count; s++) {
        const pic_species *species = &model->species[s];
        const pic_load_plan *load = &plan->loads[s];
        const double dt = model->dt * species->push_every, q = species->charge, m = species->mass;
        check_loading(c, s, load);
        r.collisions = fmax(r.collisions, collisions_per_push(c, s, &plan->colliders[s], load));
        r.cyclotron_phase = fmax(r.cyclotron_phase, fabs(q) * plan->strongest_b / m * dt);
        if (!has_field || !species->push_every)
            continue;
        phase2 += load->peak_density * q * q / (PIC_EPS0 * m) *
                  pow(fmax(dt, model->dt * (double)model->field.every), 2);
        r.cells_crossed =
            fmax(r.cells_crossed, (load->fastest_drift + sqrt(load->hottest / m)) * dt / narrowest);
        if (m == lightest)
            r.cell_over_debye = fmax(r.cell_over_debye, widest / load->shortest_debye);
    }
    r.plasma_phase = sqrt(phase2);
    if (has_field)
        check_neutrality(c, plan);
    warn_of(c, &r);
    return r;
}
