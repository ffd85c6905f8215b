/* What a particle leaves at a surface: its tallies, its charge on a dielectric, and secondaries. */
#pragma once

#include "particles/trajectory.h"

typedef enum { PIC_ARRIVES, PIC_LEAVES } pic_passage;

PIC_INLINE uint64_t pic_counts_of(const pic_pass *pass, const pic_particle *p)
{
    return pic_round_to_count(p->weight * pass->rules[p->species].scale);
}

/** `p` has the velocity with which it meets the surface or leaves it. */
PIC_INLINE void pic_tally_passage(const pic_round *round, const pic_particle *p, int surface,
                                  pic_passage passage)
{
    pic_surface_tally *tally =
        &pic_surface_tallies(round->tallies, round->pass, p->species)[surface];
    const uint64_t counts = pic_counts_of(round->pass, p);
    pic_tally_weight(passage == PIC_ARRIVES ? &tally->absorbed : &tally->emitted, counts);
    pic_tally_energy(passage == PIC_ARRIVES ? &tally->received : &tally->given, counts,
                     pic_energy_of(p->v, &round->pass->rules[p->species].motion));
}

PIC_INLINE void pic_tally_bounces(const pic_round *round, const pic_journey *journey)
{
    for (int k = 0; k < journey->bounce_count; k++) {
        pic_surface_tally *tally = &pic_surface_tallies(
            round->tallies, round->pass, journey->end.species)[journey->bounces[k].surface];
        const uint64_t counts = pic_counts_of(round->pass, &journey->end);
        pic_tally_energy(&tally->received, counts, journey->bounces[k].before);
        pic_tally_energy(&tally->given, counts, journey->bounces[k].after);
    }
}

/** The charge that a particle brings to a dielectric, or takes away. It travels as a record with a
 *  negative species, since the place may be another rank's. */
PIC_INLINE pic_particle pic_imprint_of(const pic_particle *p, pic_passage passage)
{
    pic_particle imprint = *p;
    imprint.species = -1 - p->species;
    imprint.due = passage;
    return imprint;
}

/** Shares an imprint among the nodes of the face that it lies in front of. */
PIC_COLD void pic_store_imprint(const pic_pass *pass, const pic_particle *imprint)
{
    const int species = -1 - imprint->species;
    const pic_species_rules *rules = &pass->rules[species];
    pic_particle p = *imprint;
    if (rules->motion.is_cylindrical)
        p.x[0] = pic_radius_for_deposit(p.x[0], &rules->motion);
    pic_site site =
        pic_site_of(pass, &pass->groups[pic_patch_of(pass, p.x)], p.x, pass->shape.boxes.grid.dims);
    for (int axis = 0; axis < site.dims; axis++) {
        const double nearest = pic_nearest(site.fraction[axis]);
        if (__builtin_fabs(site.fraction[axis] - nearest) < 1e4 * PIC_CLEARANCE)
            site.fraction[axis] = nearest;
    }
    uint64_t share[8], *low = &pass->imprints[2 * pass->shape.nodes * species + site.index];
    pic_share(p.weight * rules->scale, site.fraction, site.dims, share);
    for (int k = 0; k < 1 << site.dims; k++) {
        uint64_t *node = low + pic_corner_offset(k, site.stride);
        const uint64_t sign = imprint->due == PIC_ARRIVES ? 1 : UINT64_MAX;
        pic_atomic_add(node, sign * (share[k] & UINT32_MAX));
        pic_atomic_add(node + pass->shape.nodes, sign * (share[k] >> 32));
    }
}

/** Starts at the place of the impact, at the end of the step. */
PIC_INLINE pic_particle pic_secondary(const pic_round *round, const pic_journey *journey,
                                      const pic_response *response, pic_stream *stream)
{
    const pic_words name = pic_draw(stream);
    pic_particle p = journey->end;
    p.species = response->secondary;
    p.id = pic_join(name.v[0], name.v[1]);
    pic_draw_flux(stream, journey->normal, response->secondary_speed, (double[3]){0}, p.v);
    pic_tally_passage(round, &p, journey->absorber, PIC_LEAVES);
    pic_kick(p.v, -0.5, &round->pass->rules[p.species].motion, &journey->fields);
    return p;
}

/** Books a journey that has ended on a surface. False, with no effect, if the outbox is full. */
PIC_COLD bool pic_strike(const pic_round *round, const pic_journey *journey, bool has_secondaries)
{
    const pic_pass *pass = round->pass;
    const pic_particle *p = &journey->end;
    const pic_species_rules *rules = &pass->rules[p->species];
    const pic_response *response = &rules->responses[journey->absorber];
    pic_stream stream = {pass->seed, p->id, round->step, PIC_RANDOM_SECONDARY, 0};
    int secondaries = 0;
    if (has_secondaries && response->yield.count)
        secondaries = (int)(pic_yield_at(&response->yield, pic_energy_of(p->v, &rules->motion) *
                                                               rules->mass / PIC_Q_E) +
                            pic_uniform(pic_draw(&stream).v[0]));
    const int imprints = journey->absorber >= pass->first_dielectric ? 1 + secondaries : 0;
    if (secondaries + imprints) {
        const int patch = pic_patch_of(pass, p->x);
        pic_particle *records = pic_post_to(round, patch, secondaries + imprints);
        if (!records)
            return false;
        for (int k = 0; k < secondaries; k++)
            records[k] = pic_secondary(round, journey, response, &stream);
        for (int k = 0; k < imprints; k++)
            records[secondaries + k] = k < secondaries ? pic_imprint_of(&records[k], PIC_LEAVES)
                                                       : pic_imprint_of(p, PIC_ARRIVES);
        pic_address(round, records, secondaries, secondaries, patch);
    }
    pic_tally_bounces(round, journey);
    pic_tally_passage(round, p, journey->absorber, PIC_ARRIVES);
    if (pass->watch.histogram_count)
        pic_catch(&pass->watch, p->species, journey->absorber, p->weight, p->v, journey->normal,
                  rules->motion.per_c2);
    return true;
}

/** The same for particle i of group g. */
PIC_INLINE void pic_absorb(const pic_round *round, const pic_journey *journey, int g, int64_t i)
{
    if (pic_strike(round, journey, true))
        pic_bury(round, g, i);
    else
        pic_defer(round, &round->pass->groups[g], i);
}

/** Unlike an index, this lets a GPU keep the vector in registers. */
PIC_INLINE double pic_component(const double vector[3], int axis)
{
    return axis == 0 ? vector[0] : axis == 1 ? vector[1] : vector[2];
}

/** For a species that is not traced. Its energy is that of the moment at which it crossed. */
PIC_INLINE void pic_absorb_at_plain_wall(const pic_round *round, int species, int g, int64_t i,
                                         int wall, int dims)
{
    const pic_pass *pass = round->pass;
    const pic_motion *m = &pass->rules[species].motion;
    const pic_site site = pic_start_of_move(pass, species, &pass->groups[g], i, dims);
    const pic_external fields = pic_fields_in(m, m->field, m->field_share, &site, dims);
    pic_particle p = pic_particle_at(&pass->groups[g], i, species, dims);
    const int axis = wall / 2;
    const double behind =
        (pic_component(p.x, axis) - wall % 2 * pass->shape.boxes.grid.cells[axis]) /
        (pic_component(p.v, axis) * pic_slowing(p.v, m->per_c2) * m->drift[axis]);
    pic_kick(p.v, behind >= 0 && behind <= 1 ? 0.5 - behind : 0, m, &fields);
    pic_tally_passage(round, &p, wall, PIC_ARRIVES);
    if (pass->watch.histogram_count)
        pic_catch(&pass->watch, species, wall, p.weight, (double[3]){p.v[0], p.v[1], p.v[2]},
                  (double[3]){axis == 0, axis == 1, axis == 2}, m->per_c2);
    pic_bury(round, g, i);
}
