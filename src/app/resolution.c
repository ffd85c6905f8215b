#include "app/resolution.h"

#include <math.h>

#include "app/drives.h"
#include "app/missing_data.h"
#include "app/short_circuits.h"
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
    const bool by_weight = c->model.loadings[s].weight > 0;
    if (load->number > 0 && load->macroparticles < 1)
        pic_warn(c->warnings, "species.%s amounts to only %.2g macroparticles; %s species.%s.%s",
                 species->name, load->macroparticles, by_weight ? "lower" : "raise", species->name,
                 by_weight ? "weight" : "particles_per_cell");
}

static void check_gas(const pic_case *c, const pic_gas *gas)
{
    if (gas->temperature > 0 && gas->temperature < 1)
        pic_warn(c->warnings, "gas.%s.temperature is %g K; it is in kelvin, not in eV", gas->name,
                 gas->temperature);
    if (gas->density == 0 && pic_expression_variables(gas->amount))
        pic_warn(c->warnings,
                 "gas.%s is absent from every node; is the shape in gas.%s.%s thinner than a cell?",
                 gas->name, gas->name, gas->is_pressure ? "pressure" : "density");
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
                 "%s may collide %.3g times in one push, so the field cannot act between "
                 "collisions; lower %s",
                 species->name, peak, PIC_STEP_KEYS(&c->model, s, false));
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
        pic_warn(c->warnings,
                 "no wall has a potential, so a uniform neutralizing background makes up any "
                 "difference between the charge and the walls' normal_field; to do without it, set "
                 "one boundary.WALL.potential");
    else if (fabs(net) > 1e-9 * gross)
        pic_warn(c->warnings,
                 "the plasma has a net charge and no wall has a potential, so a uniform "
                 "neutralizing background is added; to do without it, balance the charge with "
                 "species.NAME.density");
}

double pic_cell_across_sheaths(const pic_model *model, int species)
{
    const pic_grid *grid = &model->grid;
    const int surfaces = pic_surface_count(&model->geometry);
    double widest = 0;
    for (int surface = 0; surface < surfaces; surface++) {
        const pic_response *response = &model->responses[species * surfaces + surface];
        if (!pic_is_surface(grid, surface) ||
            (response->action != PIC_ABSORB && response->reflectivity == 1))
            continue;
        for (int axis = 0; axis < grid->dims; axis++)
            if (surface >= PIC_WALLS || axis == surface / 2)
                widest = fmax(widest, grid->spacing[axis]);
    }
    return widest;
}

const char *pic_step_keys(const pic_model *model, int species, bool of_field,
                          char keys[PIC_KEY_SIZE])
{
    const pic_species *own = &model->species[species];
    return pic_format(keys, PIC_KEY_SIZE, "time.step%s%s",
                      of_field && model->field.every > 1 ? " or solver.every" : "",
                      own->push_every > 1 ? PIC_KEY(" or species.%s.push_every", own->name) : "");
}

bool pic_has_wide_cells(const pic_model *model, const pic_resolution *r)
{
    return model->field.staggered ? r->cell_over_sheath_debye > PIC_MOST_DEBYE_LENGTHS_IN_SHEATH
                                  : r->cell_over_debye > PIC_MOST_DEBYE_LENGTHS;
}

void pic_warn_of_wide_cells(pic_warnings *warnings, const char *when, const pic_model *model,
                            const pic_resolution *r)
{
    if (model->field.staggered)
        pic_warn(warnings,
                 "%scells are %.3g Debye lengths wide, so the sheath is not resolved, and with "
                 "particles.gather = energy the density can be wrong by half; raise grid.cells "
                 "until the result stops changing",
                 when, r->cell_over_sheath_debye);
    else
        pic_warn(warnings,
                 "%scells are %.3g Debye lengths wide, which heats the plasma numerically; raise "
                 "grid.cells%s",
                 when, r->cell_over_debye,
                 r->cell_over_sheath_debye > PIC_MOST_DEBYE_LENGTHS_IN_SHEATH
                     ? ""
                     : ", or set particles.gather = energy");
}

void pic_warn_of_plasma_phase(pic_warnings *warnings, const char *when, const pic_model *model,
                              const pic_resolution *r)
{
    pic_warn(warnings,
             "%somega_p dt is %.3g%s; above 0.5 is inaccurate, and above 2 unstable; lower %s",
             when, r->plasma_phase, model->field.every > 1 ? " from one solve to the next" : "",
             PIC_STEP_KEYS(model, r->plasma_species, true));
}

void pic_warn_of_crossing(pic_warnings *warnings, const char *when, const pic_model *model,
                          const pic_resolution *r)
{
    pic_warn(warnings,
             "%sa typical particle crosses %.3g cells in a push, and skips the field between; "
             "lower %s",
             when, r->cells_crossed, PIC_STEP_KEYS(model, r->fastest_species, false));
}

static void warn_of(const pic_case *c, const pic_resolution *r, int gyrating)
{
    if (pic_has_wide_cells(&c->model, r))
        pic_warn_of_wide_cells(c->warnings, "", &c->model, r);
    if (r->plasma_phase > PIC_MOST_PHASE)
        pic_warn_of_plasma_phase(c->warnings, "", &c->model, r);
    if (r->cyclotron_phase > PIC_MOST_PHASE)
        pic_warn(c->warnings, "omega_c dt is %.3g, too long to resolve the gyration; lower %s",
                 r->cyclotron_phase, PIC_STEP_KEYS(&c->model, gyrating, false));
    if (r->cells_crossed > 1)
        pic_warn_of_crossing(c->warnings, "", &c->model, r);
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
    int gyrating = 0; /* the species that has the largest cyclotron_phase */
    for (int s = 0; s < model->species_count; s++) {
        const pic_species *species = &model->species[s];
        const pic_load_plan *load = &plan->loads[s];
        const double dt = model->dt * species->push_every, q = species->charge, m = species->mass;
        check_loading(c, s, load);
        r.collisions = fmax(r.collisions, collisions_per_push(c, s, &plan->colliders[s], load));
        const double gyration = fabs(q) * plan->strongest_b / m * dt;
        gyrating = gyration > r.cyclotron_phase ? s : gyrating;
        r.cyclotron_phase = fmax(r.cyclotron_phase, gyration);
        if (!has_field || !species->push_every)
            continue;
        const double own2 = load->peak_density * q * q / (PIC_EPS0 * m) *
                            pow(fmax(dt, model->dt * (double)model->field.every), 2);
        r.plasma_species = own2 > phase2 ? s : r.plasma_species;
        phase2 += own2;
        const double crossed = (load->fastest_drift + sqrt(load->hottest / m)) * dt / narrowest;
        r.fastest_species = crossed > r.cells_crossed ? s : r.fastest_species;
        r.cells_crossed = fmax(r.cells_crossed, crossed);
        if (m != lightest)
            continue;
        r.cell_over_debye = fmax(r.cell_over_debye, widest / load->shortest_debye);
        r.cell_over_sheath_debye = fmax(r.cell_over_sheath_debye,
                                        pic_cell_across_sheaths(model, s) / load->shortest_debye);
    }
    r.plasma_phase = sqrt(phase2);
    if (has_field) {
        check_neutrality(c, plan);
        pic_warn_of_short_circuits(c);
    }
    warn_of(c, &r, gyrating);
    pic_warn_of_fast_drives(c);
    pic_warn_of_missing_elastic(c);
    return r;
}
