/* The launch that processes the events and ends the push. */
#include "solvers/stage_loops.h"
#include "step/events.h"
#include "step/team_push.h"

#if PIC_OFFLOAD
enum { LINE_NODES = 1024 }; /* by pic_window_width */

typedef struct {
    uint32_t is_last, needs_host;
} team_flags;

typedef struct {
    team_flags flags;
    pic_tile_state tile;
    union {
        struct {
            double field[LINE_NODES];
            uint64_t counts[LINE_NODES];
        };
        pic_column_memory columns;
    };
} line_memory;

/* Threads of a warp take each other's branches too, so a few events are spread over the team. */
PIC_INLINE void process_chunk(const pic_step_context *context, const pic_chunk *chunk,
                              const uint16_t *events, int count, int dims)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const int apart = count && count < threads ? threads / count : 1;
    for (int k = thread % apart ? count : thread / apart; k < count; k += threads) {
        const pic_push_params *params = context->params;
        const int i = chunk->begin + events[k], g = chunk->container;
        pic_process_event(context, chunk->species, g - chunk->species * params->shape.patches, i,
                          NULL, dims);
        pic_deposit_if_live(params, chunk->species, &params->containers[g], i, true, dims);
    }
}

PIC_INLINE int tally_copies(void)
{
    return (int)pic_min(omp_get_num_teams() / 256 + 1, PIC_TALLY_COPIES);
}

PIC_INLINE pic_step_context context_of_team(const pic_push_params *params, int64_t step,
                                            pic_tallies *tallies)
{
    uint64_t *own =
        (uint64_t *)tallies + omp_get_team_num() % tally_copies() * pic_tally_words(params);
    return (pic_step_context){params, step, (pic_tallies *)own, tallies->claimed};
}

PIC_INLINE void sum_tally_copies(uint64_t *first, int64_t words)
{
    const int copies = tally_copies();
    for (int64_t k = omp_get_thread_num(); copies > 1 && k < words; k += omp_get_num_threads()) {
        uint64_t sum = first[k];
        for (int c = 1; c < copies; c++)
            sum += first[c * words + k];
        for (int c = 1; c < copies; c++)
            first[c * words + k] = 0;
        first[k] = sum;
    }
}

/* By the last team. Returns whether the host has nothing to do before the field's update. */
PIC_INLINE bool end_push(const pic_push_params *params, pic_tallies *tallies, pic_tallies *reported,
                         int64_t margin, team_flags *flags)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const int64_t words = pic_tally_words(params);
    sum_tally_copies((uint64_t *)tallies, words);
    if (thread == 0)
        flags->needs_host = 0;
#pragma omp barrier
    const pic_buffer *buffer = &params->buffer[PIC_BUFFER_LOCAL];
    const int64_t records =
        pic_min((int64_t)tallies->claimed[PIC_BUFFER_LOCAL], (int64_t)buffer->capacity);
    bool needs_host = records > PIC_MOST_STORED_BY_TEAM ||
                      (tallies->deferred | tallies->runaways | tallies->too_many_collisions);
    for (int64_t k = threads - 1 - thread; k < words; k += threads)
        ((uint64_t *)reported)[k] = ((const uint64_t *)tallies)[k];
    for (int64_t k = thread; k < records && records <= PIC_MOST_STORED_BY_TEAM; k += threads)
        needs_host |= !pic_store_record(params, &buffer->records[k]);
    const pic_container_tally *containers = pic_container_tallies(tallies, params);
    for (int g = threads - 1 - thread; g < params->species_count * params->shape.patches;
         g += threads)
        needs_host |=
            __builtin_llabs((int64_t)(containers[g].added - containers[g].invalidated)) > margin;
    if (needs_host)
        pic_atomic_fetch_add32(&flags->needs_host, 1);
#pragma omp barrier
    for (int64_t k = thread; k < words; k += threads)
        ((uint64_t *)tallies)[k] = 0;
    return !flags->needs_host;
}

static void step_line(const pic_device *device, const pic_team_job *job)
{
    const pic_push_params *params = job->params;
    const int64_t step = job->step, margin = job->margin;
    const int size = job->chunk, chunks = job->chunks;
    const int teams = pic_team_count(chunks), team_size = job->team_size;
    const unsigned queued = job->update.stages;
    uint16_t *events = job->events;
    pic_stage_counters *counters = job->counters;
    pic_tallies *tallies = job->tallies, *reported = job->reported;
    const pic_field_nodes *f = job->field;
    double *mesh_sums = job->update.mesh_sums;
    bool *has_field = job->has_field;
    PIC_TEAMS(device, teams, team_size, params, events, counters, tallies, reported, f, mesh_sums,
              has_field)
    {
        line_memory team;
        PIC_TEAM_LOCAL(team)
        PIC_THREADS(params, step, size, chunks, events, counters, tallies, reported, margin, f,
                    queued, mesh_sums, has_field)
        {
            const pic_step_context context = context_of_team(params, step, tallies);
            const pic_push_memory memory = {&team.tile, team.field, team.counts};
            pic_tile_state *t = &team.tile;
            if (omp_get_thread_num() == 0)
                t->chunk = pic_before_chunks();
            while (pic_take_chunk(t, params, step, size, chunks, events)) {
                pic_push_chunk(memory, params, context.tallies, 1, PIC_PUSH_ANY);
                process_chunk(&context, &t->chunk, t->events, (int)t->event_count, 1);
            }
            if (pic_is_last_team(counters, &team.flags.is_last) &&
                end_push(params, tallies, reported, margin, &team.flags) && f) {
                if (omp_get_thread_num() == 0)
                    *has_field = true;
                pic_line_stages(&team.columns, f, (pic_field_update){step + 1, queued, mesh_sums});
            }
        }
    }
}

static void process_listed(const pic_device *device, const pic_team_job *job)
{
    const pic_push_params *params = job->params;
    const int64_t step = job->step;
    const int size = job->chunk, chunks = job->chunks;
    const int teams = pic_team_count(chunks), team_size = job->team_size;
    const uint16_t *events = job->events;
    const uint32_t *event_counts = job->event_counts;
    pic_stage_counters *counters = job->counters;
    pic_tallies *tallies = job->tallies, *reported = job->reported;
    PIC_TEAMS(device, teams, team_size, params, events, event_counts, counters, tallies, reported)
    {
        team_flags flags;
        PIC_TEAM_LOCAL(flags)
        PIC_THREADS(params, step, size, chunks, events, event_counts, counters, tallies, reported)
        {
            const pic_step_context context = context_of_team(params, step, tallies);
            for (pic_chunk c = pic_before_chunks();
                 pic_next_chunk(&c, params, step, size, chunks);) {
                const uint16_t *own = &events[c.earlier_particles + c.begin];
                if (params->shape.boxes.grid.dims == 2)
                    process_chunk(&context, &c, own, (int)event_counts[c.number], 2);
                else
                    process_chunk(&context, &c, own, (int)event_counts[c.number], 3);
            }
            if (pic_is_last_team(counters, &flags.is_last))
                end_push(params, tallies, reported, 0, &flags);
        }
    }
}

void pic_process_events_by_teams(const pic_device *device, const pic_team_job *job, int dims)
{
    (dims == 1 ? step_line : process_listed)(device, job);
}
#endif
