/* Sets up the rules and tables that the pass reads on the device. */
#include <stdlib.h>

#include "advance/emit.h"
#include "advance/teams.h"

static bool is_traced(const pic_advance *advance, int species)
{
    const int surfaces = pic_surface_count(advance->options.geometry);
    bool is_plain =
        surfaces == PIC_WALLS && !advance->particles->layout->shape.boxes.grid.is_cylindrical;
    for (int surface = 0; surface < PIC_WALLS; surface++)
        is_plain &= pic_is_plain(&advance->options.responses[species * surfaces + surface]);
    return !is_plain;
}

pic_motion pic_current_motion(const pic_advance *advance, int species)
{
    const pic_shape *shape = &advance->particles->layout->shape;
    const pic_grid *grid = &shape->boxes.grid;
    const pic_species *s = &advance->particles->species[species];
    const pic_vector_field *e = advance->options.external_e, *b = advance->options.external_b;
    const double dt = advance->options.dt * s->push_every;
    pic_motion motion = {
        .field = advance->es->field.values,
        .field_share = 1,
        .staggered = advance->es->options.staggered,
        .is_external = !pic_vector_field_is_zero(e) || !pic_vector_field_is_zero(b) ||
                       s->per_c2 != 0 || s->has_paths || is_traced(advance, species),
        .is_cylindrical = grid->is_cylindrical,
        .inner_radius = grid->is_cylindrical ? grid->origin[0] / grid->spacing[0] : 0,
        .reach = advance->reach,
        .external_e = e->nodes.values,
        .external_b = b->nodes.values,
        .kick = s->charge / s->mass * dt,
        .dt = dt,
        .per_c2 = s->per_c2};
    for (int axis = 0; axis < 3; axis++) {
        motion.uniform_e[axis] = e->uniform[axis];
        motion.uniform_b[axis] = b->uniform[axis];
        motion.drift[axis] = dt / grid->spacing[axis];
        motion.stride[axis] = shape->stride[axis];
    }
    return motion;
}

static const pic_response *upload_responses(const pic_advance *advance, int species, pic_error *err)
{
    const pic_device *device = &advance->particles->layout->device;
    const int surfaces = pic_surface_count(advance->options.geometry);
    pic_response *copies = &advance->responses[species * surfaces];
    memcpy(copies, &advance->options.responses[species * surfaces], surfaces * sizeof *copies);
    for (int surface = 0; surface < surfaces; surface++) {
        pic_cross_section *yield = &copies[surface].yield;
        if (!yield->count)
            continue;
        yield->energy = pic_device_clone(device, yield->energy, yield->count, sizeof(double), err);
        yield->sigma = pic_device_clone(device, yield->sigma, yield->count, sizeof(double), err);
    }
    return pic_device_clone(device, copies, surfaces, sizeof *copies, err);
}

static pic_species_rules rules_of(const pic_advance *advance, int s, pic_error *err)
{
    const pic_species *species = &advance->particles->species[s];
    pic_species_rules rules = {
        .motion = pic_current_motion(advance, s),
        .collider = pic_collider_upload(&advance->options.colliders[s], advance->gas_profiles,
                                        &advance->particles->layout->device, err),
        .push_every = species->push_every,
        .is_traced = is_traced(advance, s),
        .responses = upload_responses(advance, s, err),
        .mass = species->mass,
        .deposit = pic_multifab_component(&advance->es->incoming, s).counts};
    memcpy(rules.reflects, species->reflects, sizeof rules.reflects);
    rules.collider.clock.pushed_axes =
        rules.motion.is_external ? 3 : advance->particles->layout->shape.boxes.grid.dims;
    if (species->push_every > 1) {
        rules.motion.field = advance->es->field_sums[s].values;
        rules.motion.field_share = 1.0 / species->push_every;
    }
    return rules;
}

pic_status pic_advance_create(pic_advance *advance, pic_particles *particles,
                              pic_electrostatics *es, const pic_advance_options *options,
                              const pic_materials *materials, pic_error *err)
{
    const pic_layout *layout = particles->layout;
    const pic_device *device = &layout->device;
    const int species = particles->species_count, processes = options->chemistry->process_count;
    const int surfaces = pic_surface_count(options->geometry);
    const pic_obstacles *obstacles = options->obstacles;
    *advance = (pic_advance){
        .particles = particles,
        .es = es,
        .options = *options,
        .census = pic_alloc(species, sizeof(pic_census), err),
        .traffic = pic_alloc(species, surfaces * sizeof(pic_traffic), err),
        .responses = pic_alloc(species, surfaces * sizeof(pic_response), err),
        .reach = options->geometry->count ? pic_upload_reach(materials, device, err) : NULL,
        .events = pic_alloc(processes, sizeof(double), err),
        .gains = pic_alloc(processes + options->source_count, sizeof(double), err),
        .gas_profiles = pic_alloc(options->chemistry->gas_count, sizeof(double *), err),
        .rules = pic_alloc(species, sizeof(pic_species_rules), err)};
    PIC_TRY(err->status);
    for (int gas = 0; gas < options->chemistry->gas_count; gas++)
        advance->gas_profiles[gas] = pic_gas_profile(&options->chemistry->gases[gas], layout, err);
    for (int s = 0; s < species; s++)
        advance->rules[s] = rules_of(advance, s, err);

    pic_pass *pass = &advance->pass;
    *pass = (pic_pass){
        .shape = layout->shape,
        .tiling = particles->tiling,
        .method = options->method,
        .halo = pic_team_halo(1 << particles->tiling.shift, layout->shape.boxes.grid.dims),
        .seed = options->seed,
        .species_count = species,
        .process_count = processes,
        .source_count = options->source_count,
        .surface_count = surfaces,
        .first_dielectric = PIC_WALLS + options->geometry->electrodes,
        .obstacles = {obstacles->count, pic_device_clone(device, obstacles->list, obstacles->count,
                                                         sizeof *obstacles->list, err)},
        .field = es->field.values,
        .imprints = es->imprints.counts,
        .rules = pic_device_clone(device, advance->rules, species, sizeof *advance->rules, err),
        .groups = particles->device_groups};
    for (int which = 0; which < PIC_OUTBOXES; which++)
        pass->outbox[which] =
            (pic_outbox){pic_device_alloc(device, PIC_LEAST_OUTBOX, sizeof(pic_particle), err),
                         PIC_LEAST_OUTBOX};
    advance->device_pass = pic_device_clone(device, pass, 1, sizeof *pass, err);

    const int64_t words = pic_tally_words(pass);
    for (int bank = 0; bank < 2; bank++)
        advance->banks[bank] = pic_device_zeros(
            device, words * (device->is_host ? 1 : PIC_TALLY_COPIES), sizeof(uint64_t), err);
    advance->reported = pic_pinned_alloc(device, words, sizeof(uint64_t), err);
    advance->has_field = pic_pinned_alloc(device, 1, sizeof(bool), err);
    advance->totals = pic_alloc(words + species, sizeof(uint64_t), err);
    pic_mail_create(&advance->mail, layout, err);
    pic_feeds_create(advance, materials, err);
    if (device->is_host)
        advance->workers = pic_workers_create(pass, err);
    return err->status;
}

void pic_advance_watch(pic_advance *advance, pic_watch watch)
{
    advance->pass.watch = watch;
    pic_upload(&advance->particles->layout->device, &advance->device_pass->watch, &watch,
               sizeof watch);
}

void pic_advance_harvest(pic_advance *advance, pic_harvest harvest)
{
    advance->pass.harvest = harvest;
    pic_upload(&advance->particles->layout->device, &advance->device_pass->harvest, &harvest,
               sizeof harvest);
}

void pic_advance_destroy(pic_advance *advance)
{
    if (!advance->particles)
        return;
    const pic_device *device = &advance->particles->layout->device;
    for (int s = 0; advance->rules && s < advance->particles->species_count; s++) {
        pic_collider_release(&advance->rules[s].collider, device);
        pic_device_free(device, advance->rules[s].responses);
    }
    for (int k = 0; advance->responses && k < advance->particles->species_count *
                                                  pic_surface_count(advance->options.geometry);
         k++) {
        pic_device_free(device, advance->responses[k].yield.energy);
        pic_device_free(device, advance->responses[k].yield.sigma);
    }
    pic_feeds_destroy(advance);
    pic_device_free(device, advance->reach);
    pic_device_free(device, advance->pass.obstacles.list);
    for (int gas = 0; advance->gas_profiles && gas < advance->options.chemistry->gas_count; gas++)
        pic_device_free(device, advance->gas_profiles[gas]);
    for (int which = 0; which < PIC_OUTBOXES; which++)
        pic_device_free(device, advance->pass.outbox[which].records);
    pic_device_free(device, advance->banks[0]);
    pic_device_free(device, advance->banks[1]);
    pic_device_free(device, advance->pass.rules);
    pic_device_free(device, advance->device_pass);
    pic_pinned_free(device, advance->reported);
    pic_pinned_free(device, advance->has_field);
    pic_device_free(device, advance->event_lists);
    pic_workers_destroy(&advance->workers);
    free(advance->census);
    free(advance->traffic);
    free(advance->responses);
    free(advance->events);
    free(advance->gains);
    free((void *)advance->gas_profiles);
    free(advance->rules);
    free(advance->totals);
    pic_mail_destroy(&advance->mail);
    *advance = (pic_advance){0};
}
