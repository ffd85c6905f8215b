/* Takes all particles through one step, and leaves their deposits for the field solve. */
#pragma once

#include "advance/source.h"
#include "advance/threads.h"
#include "core/timer.h"
#include "fields/sample.h"
#include "particles/migrate.h"
#include "solvers/electrostatics_stages.h"

typedef struct {
    uint64_t seed;
    double dt; /* s */
    pic_deposit_method method;
    int team_size;
    int64_t sort_every; /* steps; 0 sorts a group when that pays */
    const pic_vector_field *external_e, *external_b;
    const pic_chemistry *chemistry;
    const pic_collider *colliders; /* for each species, in host memory */
    const pic_geometry *geometry;
    const pic_obstacles *obstacles; /* in host memory */
    const pic_response *responses;  /* for each species and surface, in host memory */
    int source_count;
    const pic_source *sources;
} pic_advance_options;

/** What is the same on all ranks, for one species. */
typedef struct {
    int64_t macroparticles;
    double heaviest; /* no particle weighs more */
} pic_census;

/** Between one species and one surface since step 0. A checkpoint stores it as a list of doubles.
 */
typedef struct {
    double absorbed, emitted; /* real particles */
    double received, given;   /* J, diffuse reflections included */
} pic_traffic;

/** A checkpoint stores it likewise. */
typedef struct {
    double count;    /* of macroparticles so far, fractions included */
    double made;     /* real particles of each species, as booked */
    double backlog;  /* real particles that are still to come */
    double followed; /* C: what the surface that it follows had collected at the last look */
} pic_source_state;

typedef struct pic_nozzle pic_nozzle;

/** A source at work. */
typedef struct {
    pic_source_state state;
    double due;       /* macroparticles in the current step */
    double own_share; /* of this rank's emitters */
    int64_t emitter_count;
    const pic_nozzle *nozzle; /* device; in one array, which the first feed owns */
    const void *arrays[3];    /* that it points to */
} pic_feed;

typedef struct {
    pic_particles *particles;
    pic_electrostatics *es;
    pic_advance_options options;

    pic_census *census;
    pic_traffic *traffic;    /* for each species and surface */
    pic_feed *feeds;         /* for each source */
    const uint8_t *reach;    /* device */
    pic_response *responses; /* with their yields on the device */
    double *events;          /* real collisions of each process, since step 0 */
    double *gains;           /* J from each process, and then each source, in a watched step */

    const double **gas_profiles; /* each on the device */
    pic_species_rules *rules;    /* the host's copies of these two */
    pic_pass pass;
    pic_pass *device_pass;
    pic_workers *workers;  /* on a host */
    uint32_t *event_lists; /* on a device */
    size_t event_bytes;
    bool *has_field; /* pinned: the last step's pass has updated the field as well */

    /* Two banks on the device: one is cleared while the other is copied to `reported`. */
    pic_tallies *banks[2];
    int bank;
    pic_tallies *reported; /* pinned */
    uint64_t *totals;      /* of a whole step, to be summed over the ranks */
    int64_t expected_records;
    int64_t leaving; /* records in the remote outbox */
    pic_mail mail;

    /* The ranks learn of each other's wishes with each step's census, at no cost. */
    bool wants_stop, anyone_wants_stop;
} pic_advance;

/** Keeps all the pointers but `materials`, which only solids and sources need. Set each census's
 * `heaviest` next. Not collective. Destroy it even after a failure. */
pic_status pic_advance_create(pic_advance *advance, pic_particles *particles,
                              pic_electrostatics *es, const pic_advance_options *options,
                              const pic_materials *materials, pic_error *err);
void pic_advance_destroy(pic_advance *advance);

/** How a species would move in the current step's field. */
pic_motion pic_current_motion(const pic_advance *advance, int species);

static inline pic_traffic *pic_traffic_of(const pic_advance *advance, int species, int surface)
{
    return &advance->traffic[species * advance->pass.surface_count + surface];
}

/** What particles have brought to a surface since step 0, less what they took, in C. */
double pic_collected_charge(const pic_advance *advance, int surface);

/** Removes freshly loaded particles from the solids. Not collective. */
pic_status pic_clear_solids(pic_advance *advance, pic_error *err);

/** Counts the particles, and passes each species' `heaviest` on to its products. Collective. */
void pic_advance_recount(pic_advance *advance);

/** Deposits every particle afresh if the census now calls for other scales, and says so. */
bool pic_advance_rescale(pic_advance *advance);

/** Takes the census, and deposits every particle afresh. Collective. */
void pic_advance_deposit_all(pic_advance *advance);

/** Says what the following steps are to record. */
void pic_advance_watch(pic_advance *advance, pic_watch watch);

/** Has every step count these events. */
void pic_advance_harvest(pic_advance *advance, pic_harvest harvest);

/** From `step` to the next. With a queued update of a short line, its pass may do that too, and
 *  then sets *has_field; `turn` is otherwise NULL. Collective. */
pic_status pic_advance_step(pic_advance *advance, int64_t step, const pic_field_turn *turn,
                            pic_timer *timer, pic_error *err);
