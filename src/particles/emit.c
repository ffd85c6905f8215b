#include "particles/emit.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/hash.h"
#include "particles/buffers.h"
#include "particles/impact.h"
#include "particles/profile.h"

static const double MOST_IN_A_STEP = 2e9;
enum { MOST_TRIES = 10000 }; /* for a place in a cut cell */

/* Lives on the device. */
struct pic_nozzle {
    pic_emission emission;
    uint64_t seed;
    int source;
    int replica, replicas;
    int64_t emitter_count;
    const pic_emitter *emitters;
    const double *shares_before; /* each emitter, and their end; NULL on a host */
    const pic_facet *facets;
    const double *profile;
};

/* On the device. */
static const double *add_up_shares(const pic_emitters *found, const pic_device *device,
                                   pic_error *err)
{
    double *sums = pic_alloc(found->count + 1, sizeof *sums, err);
    if (!sums)
        return NULL;
    for (int64_t k = 0; k < found->count; k++)
        sums[k + 1] = sums[k] + found->list[k].share;
    const double *on_device = pic_device_clone(device, sums, found->count + 1, sizeof *sums, err);
    free(sums);
    return on_device;
}

static void create_feed(pic_ensemble *ensemble, int k, const pic_materials *m, pic_nozzle *place,
                        pic_error *err)
{
    const pic_layout *layout = ensemble->particles->layout;
    const pic_device *device = &layout->device;
    const pic_source *source = &ensemble->options.sources[k];
    pic_feed *feed = &ensemble->feeds[k];
    uint64_t seed = ensemble->options.seed;
    pic_mix_text(&seed, source->name); /* others may come and go */

    pic_emitters found;
    if (pic_list_emitters(source, m, &found, err) == PIC_OK) {
        for (pic_emitter *e = found.list; e < found.list + found.count; e++) {
            e->phase = pic_uniform(pic_random(seed, pic_cell_number(&m->shape.boxes.grid, e->cell),
                                              0, PIC_RANDOM_CELL_COUNT, e->part)
                                       .v[0]);
            e->share /= source->total;
            feed->own_share += e->share;
        }
        feed->emitter_count = found.count;
        const pic_nozzle nozzle = {
            .emission = source->emission,
            .seed = seed,
            .source = k,
            .replica = layout->rank - layout->grid_rank,
            .replicas = layout->ranks / m->shape.boxes.ranks,
            .emitter_count = found.count,
            .emitters = pic_device_clone(device, found.list, found.count, sizeof *found.list, err),
            .shares_before = device->is_host ? NULL : add_up_shares(&found, device, err),
            .facets = found.facets ? pic_device_clone(device, found.facets, found.count,
                                                      sizeof *found.facets, err)
                                   : NULL,
            .profile = found.profile ? pic_device_clone(device, found.profile, m->shape.nodes,
                                                        sizeof *found.profile, err)
                                     : NULL};
        feed->arrays[0] = nozzle.emitters;
        feed->arrays[1] = found.facets ? (const void *)nozzle.facets : nozzle.profile;
        feed->arrays[2] = nozzle.shares_before;
        pic_upload(device, place, &nozzle, sizeof nozzle);
    }
    pic_emitters_free(&found);
}

pic_status pic_feeds_create(pic_ensemble *ensemble, const pic_materials *m, pic_error *err)
{
    const int count = ensemble->options.source_count;
    ensemble->feeds = pic_alloc(count, sizeof *ensemble->feeds, err);
    if (!ensemble->feeds || count == 0)
        return err->status;
    pic_nozzle *nozzles =
        pic_device_alloc(&ensemble->particles->layout->device, count, sizeof *nozzles, err);
    for (int k = 0; k < count && nozzles; k++) {
        ensemble->feeds[k].nozzle = &nozzles[k];
        if (!err->status)
            create_feed(ensemble, k, m, &nozzles[k], err);
    }
    return err->status;
}

void pic_feeds_destroy(pic_ensemble *ensemble)
{
    const pic_device *device = &ensemble->particles->layout->device;
    for (int k = 0; ensemble->feeds && k < ensemble->options.source_count; k++) {
        if (k == 0)
            pic_device_free(device, ensemble->feeds[k].nozzle);
        for (int a = 0; a < 3; a++)
            pic_device_free(device, ensemble->feeds[k].arrays[a]);
    }
    free(ensemble->feeds);
}

PIC_INLINE void post_one(const pic_round *round, pic_particle p)
{
    const int patch = pic_patch_of(round->pass, p.x);
    pic_particle *record = pic_post_to(round, patch, 1);
    if (!record) {
        pic_tally(&round->tallies->unemitted, 1);
        return;
    }
    *record = p;
    pic_address(round, record, p.species >= 0, p.species >= 0, patch);
}

/* Uniform over the facet's area, which in r-z grows with r. */
PIC_INLINE void place_on_facet(const pic_pass *pass, const pic_emitter *e, const pic_facet *facet,
                               pic_words where, double fraction[3])
{
    const pic_grid *grid = &pass->shape.boxes.grid;
    const double start = e->cell[0] + facet->corner[0];
    double u = pic_uniform(where.v[0]), v = pic_uniform(where.v[1]);
    if (grid->is_cylindrical)
        u = pic_sample_ramp(pic_circumference(grid, start),
                            pic_circumference(grid, start + facet->edge[0][0]), u);
    const bool folds = facet->is_triangle && u + v > 1;
    for (int axis = 0; axis < grid->dims; axis++)
        fraction[axis] = facet->corner[axis] + (folds ? 1 - u : u) * facet->edge[0][axis] +
                         (folds ? 1 - v : v) * facet->edge[1][axis];

    const pic_obstacle *cut = pic_obstacle_at(&pass->obstacles, pic_cell_number(grid, e->cell));
    if (!cut)
        return;
    /* A cut's triangles need not lie in its plane; a wall's facet stays where it is. */
    const double height = pic_height_above(cut, (int[3]){0}, fraction);
    for (int axis = 0; axis < 3 && (facet->is_triangle || height > -PIC_CLEARANCE); axis++)
        fraction[axis] += cut->normal[axis] / pic_square(cut->normal) *
                          (height < PIC_CLEARANCE ? PIC_CLEARANCE - height : 0);
}

/* It left the surface `age` pushes ago, and has been on its way since. */
PIC_INLINE void launch(const pic_round *round, const pic_emission *emission, const pic_facet *facet,
                       pic_journey *journey, double age, pic_stream *stream)
{
    pic_particle *p = &journey->end;
    double drift[3];
    for (int axis = 0; axis < 3; axis++)
        drift[axis] = emission->drift[axis] + emission->normal_speed * facet->normal[axis];
    pic_draw_flux(stream, facet->normal, emission->thermal_speed[0], drift, p->v);
    pic_tally_passage(round, p, emission->surface, PIC_LEAVES);
    if (emission->surface >= round->pass->first_dielectric)
        post_one(round, pic_imprint_of(p, PIC_LEAVES));

    pic_kick(p->v, age / 2, &round->pass->rules[p->species].motion, &journey->fields);
    pic_travel(round, journey, age, NULL);
    if (journey->absorber == PIC_NO_SURFACE) {
        pic_tally_bounces(round, journey);
        post_one(round, *p);
    } else if (!pic_strike(round, journey, false)) {
        pic_tally(&round->tallies->unemitted, 1);
    }
}

PIC_COLD void emit_one(const pic_round *round, const pic_nozzle *nozzle, int64_t k, uint32_t serial)
{
    const pic_pass *pass = round->pass;
    const pic_grid *grid = &pass->shape.boxes.grid;
    const pic_emission *emission = &nozzle->emission;
    const pic_emitter *e = &nozzle->emitters[k];
    const pic_words name =
        pic_random(nozzle->seed, pic_cell_number(grid, e->cell) * PIC_MOST_FACETS + e->part,
                   round->step, PIC_RANDOM_EMITTED_ID, serial);
    pic_stream stream = {pass->seed, pic_join(name.v[0], name.v[1]), round->step,
                         PIC_RANDOM_EMITTED_STATE, 0};
    pic_words where = pic_draw(&stream);
    pic_site site = {.index = e->index, .stride = pass->shape.stride, .dims = grid->dims};
    pic_particle p = {.weight = emission->weight};
    for (int tries = 0;; tries++) { /* a volume's share is that of the cell's open part */
        if (nozzle->facets)
            place_on_facet(pass, e, &nozzle->facets[k], where, site.fraction);
        else
            pic_draw_place(
                (pic_cell_profile){&nozzle->profile[e->index], 1, &pass->shape, e->cell[0]}, where,
                site.fraction);
        for (int axis = 0; axis < grid->dims; axis++)
            p.x[axis] = pic_keep_between(e->cell[axis] + site.fraction[axis], e->cell[axis],
                                         e->cell[axis] + 1);
        if ((nozzle->facets && nozzle->facets[k].is_triangle) ||
            !pic_is_behind_cut(&pass->obstacles, grid, p.x))
            break;
        if (nozzle->facets || tries == MOST_TRIES)
            return;
        where = pic_draw(&stream);
    }

    pic_tally_weight(&pic_source_tallies(round->tallies, pass)[nozzle->source], 1);
    for (int s = 0; s < emission->species_count; s++) {
        const pic_motion *motion = &pass->rules[emission->species[s]].motion;
        const pic_external fields = pic_fields_at(motion, pass->field, 1, &site);
        const pic_words id = pic_draw(&stream);
        p.species = emission->species[s];
        p.id = pic_join(id.v[0], id.v[1]);
        if (nozzle->facets) {
            pic_journey journey = {.end = p, .absorber = PIC_NO_SURFACE, .fields = fields};
            launch(round, emission, &nozzle->facets[k], &journey, pic_uniform(where.v[3]), &stream);
            continue;
        }
        pic_normals(pic_draw(&stream), p.v);
        for (int axis = 0; axis < 3; axis++)
            p.v[axis] = emission->drift[axis] + emission->thermal_speed[s] * p.v[axis];
        if (pass->watch.masses)
            pic_tally_energy(
                &pic_energy_tallies(round->tallies, pass)[pass->process_count + nozzle->source],
                PIC_SOURCE_COUNTS,
                pic_energy_of(p.v, motion) * pass->watch.masses[p.species] /
                    pass->watch.masses[emission->species[0]]);
        pic_kick(p.v, -0.5, motion, &fields);
        post_one(round, p);
    }
}

/* Emitter k's particles while the source's count goes from `before` to `after`, for one of the
 * `threads` that share them. Replicas take the particles in turn. */
PIC_INLINE void emit_from(const pic_round *round, const pic_nozzle *nozzle, int64_t k,
                          double before, double after, int64_t thread, int64_t threads)
{
    const pic_emitter *e = &nozzle->emitters[k];
    const int64_t first = (int64_t)(before * e->share + e->phase);
    const int64_t end = (int64_t)(after * e->share + e->phase);
    for (int64_t serial = first + thread; serial < end; serial += threads)
        if ((serial + k) % nozzle->replicas == nozzle->replica)
            emit_one(round, nozzle, k, (uint32_t)(serial - first));
}

/* In one thread, since a host's tallies are not atomic. */
static void emit_on_host(const pic_ensemble *ensemble, int64_t step)
{
    pic_tallies *tallies = ensemble->banks[ensemble->bank];
    const pic_round round = {ensemble->device_pass, step, tallies, tallies->posted};
    for (int s = 0; s < ensemble->options.source_count; s++) {
        const pic_feed feed = ensemble->feeds[s];
        if (feed.due * feed.own_share > 0)
            for (int64_t k = 0; k < feed.emitter_count; k++)
                emit_from(&round, feed.nozzle, k, feed.state.count, feed.state.count + feed.due, 0,
                          1);
    }
}

/* A device gives each emitter one thread, and deals out a further one for each particle that is
 * due, by the emitters' shares. That leaves a thread about one particle, with no prefix sum. */
PIC_INLINE int64_t threads_for(int64_t emitters, double due, double own_share)
{
    return due * own_share > 0 ? emitters + (int64_t)(due * own_share) : 0;
}

PIC_INLINE void emit_by_thread(const pic_round *round, const pic_nozzle *nozzle, double before,
                               double due, int64_t thread)
{
    const double *shares = nozzle->shares_before;
    const int64_t further = thread - nozzle->emitter_count;
    int64_t k = further < 0 ? thread : 0;
    for (int64_t left = further < 0 ? 1 : nozzle->emitter_count; left > 1; left -= left / 2)
        k += (int64_t)(due * shares[k + left / 2]) <= further ? left / 2 : 0;
    const int64_t first = (int64_t)(due * shares[k]), end = (int64_t)(due * shares[k + 1]);
    emit_from(round, nozzle, k, before, before + due, further < 0 ? 0 : 1 + further - first,
              1 + end - first);
}

enum { SOURCES_IN_LAUNCH = 4 };

/* From source `first` on. Their counts go as scalars, since an array would cost a copy. */
static void emit_on_device(const pic_ensemble *ensemble, int first, int64_t step)
{
    pic_feed feeds[SOURCES_IN_LAUNCH] = {0};
    int64_t threads = 0;
    for (int s = 0; s < pic_min(SOURCES_IN_LAUNCH, ensemble->options.source_count - first); s++) {
        feeds[s] = ensemble->feeds[first + s];
        threads += threads_for(feeds[s].emitter_count, feeds[s].due, feeds[s].own_share);
    }
    if (threads == 0)
        return;
    const double before0 = feeds[0].state.count, before1 = feeds[1].state.count;
    const double before2 = feeds[2].state.count, before3 = feeds[3].state.count;
    const double due0 = feeds[0].due, due1 = feeds[1].due, due2 = feeds[2].due, due3 = feeds[3].due;
    const pic_pass *pass = ensemble->device_pass;
    const pic_nozzle *nozzles = feeds[0].nozzle;
    pic_tallies *tallies = ensemble->banks[ensemble->bank];
    PIC_KERNEL(&ensemble->particles->layout->device, 0, pass, nozzles, tallies)
    for (int64_t number = 0; number < threads; number++) {
        const double before[] = {before0, before1, before2, before3};
        const double due[] = {due0, due1, due2, due3};
        int64_t thread = number;
        int s = 0;
        for (; s < SOURCES_IN_LAUNCH - 1; s++) {
            const int64_t emitters = nozzles[s].emitter_count;
            const int64_t own = threads_for(emitters, due[s], nozzles[s].shares_before[emitters]);
            if (thread < own)
                break;
            thread -= own;
        }
        emit_by_thread(&(pic_round){pass, step, tallies, tallies->posted}, &nozzles[s], before[s],
                       due[s], thread);
    }
}

/* The macroparticles that a source is to emit in a step. A surface emits when its species moves. */
static double take_due(pic_ensemble *ensemble, int k, int64_t step, pic_error *err)
{
    const pic_source *source = &ensemble->options.sources[k];
    const pic_species *species = &ensemble->particles->species[source->emission.species[0]];
    pic_source_state *state = &ensemble->feeds[k].state;
    const double dt = ensemble->options.dt;
    if (source->follows == PIC_NO_SURFACE) {
        state->backlog += source->total * source->per_unit * dt *
                          pic_source_factor(source, &ensemble->pass.shape.boxes.grid,
                                            ((double)step + 0.5) * dt, err);
    } else {
        const double collected = pic_collected_charge(ensemble, source->follows);
        state->backlog += (collected - state->followed) / species->charge;
        state->followed = collected;
    }
    if (state->backlog <= 0 ||
        (source->emission.surface != PIC_NO_SURFACE && !pic_is_pushed(species->push_every, step)))
        return 0;
    const double due = state->backlog / source->emission.weight;
    state->backlog = 0;
    if (!(due < MOST_IN_A_STEP))
        pic_fail(err, PIC_ERR_NUMERICS,
                 "step %" PRId64 ": source.%s would emit %.3g macroparticles at once; check its "
                 "strength and its weight",
                 step, source->name, due);
    return due;
}

pic_status pic_emit(pic_ensemble *ensemble, int64_t step, pic_error *err)
{
    double records = 0;
    for (int k = 0; k < ensemble->options.source_count; k++) {
        pic_feed *feed = &ensemble->feeds[k];
        feed->due = take_due(ensemble, k, step, err);
        /* Each place rounds at a random phase, so ten standard deviations are a safe margin. */
        const double expected = feed->due * feed->own_share;
        if (expected > 0)
            records += (expected + 10 * sqrt(expected) + 32) *
                       (ensemble->options.sources[k].emission.species_count + 1);
    }
    PIC_TRY(err->status);
    if (records > 0) {
        PIC_TRY(pic_reserve_outbox(ensemble, PIC_OUTBOX_LOCAL, (uint64_t)records, err));
        if (ensemble->pass.shape.boxes.ranks > 1)
            PIC_TRY(pic_reserve_outbox(ensemble, PIC_OUTBOX_REMOTE,
                                       ensemble->leaving + (uint64_t)records, err));
        pic_keep_leaving(ensemble);
    }
    if (ensemble->particles->layout->device.is_host)
        emit_on_host(ensemble, step);
    else
        for (int k = 0; k < ensemble->options.source_count; k += SOURCES_IN_LAUNCH)
            emit_on_device(ensemble, k, step);
    for (int k = 0; k < ensemble->options.source_count; k++)
        ensemble->feeds[k].state.count += ensemble->feeds[k].due;
    return records > 0 ? pic_empty_outboxes(ensemble, err) : PIC_OK;
}
