/* The launch that only pushes. */
#include "advance/team_push.h"

#if PIC_OFFLOAD
enum { NODES_2D = 44 * 44, NODES_3D = 11 * 11 * 11 }; /* by pic_window_width */

typedef struct {
    pic_tile_state tile;
    _Alignas(16) double field[3 * NODES_3D];
    uint64_t counts[NODES_2D];
} team_memory;
_Static_assert(2 * NODES_2D <= 3 * NODES_3D && sizeof(team_memory) < 48000, "the windows must fit");

void pic_push_by_teams(const pic_device *device, const pic_team_job *job)
{
    const pic_pass *pass = job->pass;
    const int64_t step = job->step;
    const int size = job->chunk, chunks = job->chunks;
    const int teams = pic_team_count(chunks), team_size = job->team_size;
    uint16_t *events = job->events;
    uint32_t *event_counts = job->event_counts;
    pic_tallies *tallies = job->tallies;
    PIC_TEAMS(device, teams, team_size, pass, events, event_counts, tallies)
    {
        team_memory team;
        PIC_TEAM_LOCAL(team)
        PIC_THREADS(pass, step, size, chunks, events, event_counts, tallies)
        {
            const pic_push_memory memory = {&team.tile, team.field, team.counts};
            for (pic_chunk c = pic_before_chunks(); pic_next_chunk(&c, pass, step, size, chunks);) {
                uint16_t *own = &events[c.earlier_particles + c.begin];
                const uint32_t count =
                    pass->shape.boxes.grid.dims == 2
                        ? pic_push_chunk(memory, pass, step, &c, own, tallies, 2)
                        : pic_push_chunk(memory, pass, step, &c, own, tallies, 3);
                if (omp_get_thread_num() == 0)
                    event_counts[c.number] = count;
            }
        }
    }
}
#endif
