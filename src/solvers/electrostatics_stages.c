#include "solvers/stage_loops.h"
#include "solvers/team_circuits.h"

enum { MOST_LINE_NODES = 4096 }; /* for one team */

/* A macro, since a parallel region is compiled before its function is inlined. */
#define HOST_LOOP(STAGE)                                                                           \
    if (update->stages & (STAGE)) {                                                                \
        const int64_t items = pic_stage_items(f, STAGE);                                           \
        PIC_PRAGMA(omp parallel for schedule(static) if (items > 4096))                            \
        for (int64_t first = 0; first < items; first += PIC_LONGEST_RUN) {                         \
            const pic_field_update own = *update;                                                  \
            double scratch[PIC_LONGEST_RUN];                                                       \
            pic_stage_run(f, &own, STAGE, first, (int)pic_min(PIC_LONGEST_RUN, items - first),     \
                          scratch, f->shape.boxes.grid.dims);                                      \
        }                                                                                          \
    }

static void run_on_host(const pic_field_nodes *f, const pic_field_update *update)
{
    PIC_LOOPS_BEFORE_SOLVE(HOST_LOOP);
    PIC_LOOPS_AFTER_SOLVE(HOST_LOOP);
    PIC_LOOPS_AFTER_CIRCUITS(HOST_LOOP);
}

#if PIC_OFFLOAD
static void run_on_device(const pic_electrostatics *es, int64_t step, unsigned queued,
                          double *mesh_sums)
{
    const pic_field_nodes *f = es->device_nodes;
    pic_stage_counters *counters = es->layout->stage_counters;
    const int team_size = pic_default_team_size();
    const int teams =
        queued & PIC_STAGE_SOLVE ? es->solver->teams : pic_stage_teams(es->layout->shape.nodes);
    PIC_TEAMS(&es->layout->device, teams, team_size, f, counters, mesh_sums)
    {
        struct {
            union {
                pic_direct_memory solver;
                pic_circuit_memory circuits;
            };
            uint32_t task;
        } team;
        PIC_TEAM_LOCAL(team)
        PIC_THREADS(f, counters, step, queued, mesh_sums)
        {
            const pic_field_update update = {step, queued, mesh_sums};
            pic_stages stages = pic_open_stages(counters, &team.task);
#define TEAM_LOOP(STAGE) pic_stage_by_teams(&stages, f, &update, STAGE, f->shape.boxes.grid.dims)
            PIC_LOOPS_BEFORE_SOLVE(TEAM_LOOP);
            if (queued & PIC_STAGE_SOLVE)
                pic_direct_stages(&stages, &team.solver, f->plan);
            PIC_LOOPS_AFTER_SOLVE(TEAM_LOOP);
            if (queued & PIC_STAGE_CIRCUITS) {
                PIC_EACH_TASK(&stages, task, 1)
                pic_team_solve_circuits(&team.circuits, f);
            }
            PIC_LOOPS_AFTER_CIRCUITS(TEAM_LOOP);
            pic_close_stages(&stages);
        }
    }
}

static void run_on_line(const pic_electrostatics *es, int64_t step, unsigned queued,
                        double *mesh_sums)
{
    const pic_field_nodes *f = es->device_nodes;
    const int team_size = pic_default_team_size();
    PIC_TEAMS(&es->layout->device, 1, team_size, f, mesh_sums)
    {
        pic_column_memory columns;
        PIC_TEAM_LOCAL(columns)
        PIC_THREADS(f, step, queued, mesh_sums)
        pic_line_stages(&columns, f, (pic_field_update){step, queued, mesh_sums});
    }
}
#endif

/* The walls' values come first, then the electrodes' potentials, and then the circuits' changes. */
static void point_to_mirror(pic_field_nodes *f, const pic_device *device, int electrodes)
{
    const double *originals[PIC_MOST_READINGS + PIC_MOST_CIRCUITS] = {0};
    for (int wall = 0; wall < PIC_WALLS; wall++) {
        if (pic_is_uniform_wall(&f->wall[wall])) {
            originals[wall] = f->wall[wall].values;
            f->wall[wall].values = &f->mirror.values[wall];
        }
    }
    for (int k = 0; k < electrodes; k++)
        originals[PIC_WALLS + k] = &f->surfaces.potentials[k];
    for (int k = 0; k < f->circuits; k++)
        originals[PIC_WALLS + electrodes + k] = &f->changes[k];
    f->surfaces.potentials = &f->mirror.values[PIC_WALLS];
    f->changes = &f->mirror.values[PIC_WALLS + electrodes];
    pic_upload(device, (void *)f->mirror.originals, originals, f->mirror.count * sizeof *originals);
}

void pic_upload_field_nodes(const pic_electrostatics *es)
{
    pic_field_nodes f = es->nodes;
    if (f.mirror.count)
        point_to_mirror(&f, &es->layout->device, es->options.geometry->electrodes);
    pic_upload(&es->layout->device, (void *)es->device_nodes, &f, sizeof f);
}

void pic_run_stages(const pic_electrostatics *es, pic_field_update *update)
{
    const unsigned qualifiers = update->stages & PIC_QUALIFIERS;
    if (es->layout->device.is_host)
        run_on_host(es->device_nodes, update);
#if PIC_OFFLOAD
    else if (update->stages != qualifiers)
        (pic_is_short_line(es) && !(update->stages & ~PIC_LINE_STAGES) ? run_on_line
                                                                       : run_on_device)(
            es, update->step, update->stages | (es->nodes.mirror.count ? PIC_STAGE_MIRROR : 0),
            update->mesh_sums);
#endif
    update->stages = qualifiers;
}

bool pic_is_short_line(const pic_electrostatics *es)
{
    const pic_layout *layout = es->layout;
    return !layout->device.is_host && layout->ranks == 1 && layout->shape.boxes.grid.dims == 1 &&
           layout->shape.nodes <= MOST_LINE_NODES && !es->options.geometry &&
           (!es->solver || es->solver->plan);
}
