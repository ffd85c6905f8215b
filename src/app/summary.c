/* The record of a run: deck.in and summary.json. */
#include <stdlib.h>

#include "app/steadiness.h"
#include "app/swarm_summary.h"
#include "simulation/balance.h"

static void print_deck(const pic_run *run, FILE *file)
{
    fprintf(file, "# Every key as resolved by pic version %s. This deck reruns the case.\n",
            PIC_VERSION);
    pic_deck_write(run->input.deck, file);
}

bool pic_is_deck_on_record(const pic_run *run)
{
    char *ours = NULL, *theirs = NULL;
    FILE *text = open_memstream(&ours, &(size_t){0});
    FILE *record = fopen(PIC_PATH("%s/deck.in", run->input.output.dir), "r");
    if (text)
        print_deck(run, text);
    const bool is_same = text && !fclose(text) && record &&
                         getdelim(&theirs, &(size_t){0}, '\0', record) > 0 && !strcmp(ours, theirs);
    if (record)
        fclose(record);
    free(ours);
    free(theirs);
    return is_same;
}

pic_status pic_write_deck(pic_run *run)
{
    const char *path = PIC_PATH("%s/deck.in", run->input.output.dir);
    FILE *file = pic_open_draft(path, "w", &run->err);
    if (!file)
        return run->err.status;
    print_deck(run, file);
    if (pic_close_file(file, path, &run->err) == PIC_OK && run->checkpoint[0])
        pic_set_aside(path, PIC_PATH("before_%" PRId64, run->sim->step), (char[PATH_MAX]){0},
                      &run->err); /* the record of the steps so far */
    return pic_put_in_place(path, false, &run->err);
}

/* Not getrusage, whose figure may be that of the program that launched this one. */
static double peak_resident_bytes(void)
{
    char line[256];
    double kibibytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 0;
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "VmHWM:", 6))
            kibibytes = strtod(line + 6, NULL);
    fclose(status);
    return 1024 * kibibytes;
}

static double particle_bytes(const pic_simulation *sim)
{
    return pic_particles_memory(&sim->particles) + pic_pairs_memory(&sim->pairs) +
           (double)sim->advance.event_bytes;
}

pic_status pic_compare_ranks(pic_run *run)
{
    double most[2] = {particle_bytes(run->sim), peak_resident_bytes()};
    MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_DOUBLE, MPI_MAX, run->comm);
    run->loads = (pic_rank_loads){pic_imbalance(run->sim), most[0], most[1],
                                  pic_alloc(run->ranks, sizeof(int), &run->err)};
    PIC_TRY(pic_agree(run->comm, &run->err));
    MPI_Gather(&run->device.id, 1, MPI_INT, run->loads.devices, 1, MPI_INT, 0, run->comm);
    return PIC_OK;
}

/* Returns the milliseconds per step. */
static double add_cost(cJSON *summary, const pic_cost *cost)
{
    static const char *const phase_names[PIC_PHASES] = {"particles", "sort",  "migrate",
                                                        "pairs",     "field", "output"};
    const double per_step = cost->steps ? 1e3 / (double)cost->steps : 0;
    cJSON *phases = cJSON_AddObjectToObject(summary, "phase_ms_per_step");
    double seconds = 0;
    for (int phase = 0; phase < PIC_PHASES; phase++) {
        cJSON_AddNumberToObject(phases, phase_names[phase], cost->timer.seconds[phase] * per_step);
        seconds += cost->timer.seconds[phase];
    }
    cJSON_AddNumberToObject(summary, "ms_per_step", seconds * per_step);
    cJSON_AddNumberToObject(summary, "ns_per_particle_step",
                            cost->particle_steps > 0 ? 1e9 * seconds / cost->particle_steps : 0);
    return seconds * per_step;
}

static void add_resolution(cJSON *summary, const pic_advice *advice)
{
    cJSON *object = cJSON_AddObjectToObject(summary, "resolution");
    cJSON_AddNumberToObject(object, "cell_over_debye_length", advice->now.cell_over_debye);
    cJSON_AddNumberToObject(object, "omega_p_dt", advice->now.plasma_phase);
    cJSON_AddNumberToObject(object, "cells_crossed_per_push", advice->now.cells_crossed);
    cJSON_AddNumberToObject(object, "collisions_per_push", advice->now.collisions);
    cJSON_AddNumberToObject(object, "particles_per_cell", advice->per_cell);
}

static void add_sensitivities(cJSON *summary, const pic_sensitivities *all)
{
    cJSON *parameters = all->count ? cJSON_AddObjectToObject(summary, "sensitivity") : NULL;
    for (const pic_tangent *tangent = all->tangents; tangent < all->tangents + all->count;
         tangent++) {
        cJSON *own = cJSON_AddObjectToObject(parameters, tangent->parameter->name);
        const double step = tangent->growth.lost_from;
        cJSON_AddNumberToObject(own, "value", tangent->parameter->value);
        cJSON_AddItemToObject(own, "meaningless_from_step",
                              step > 0 ? cJSON_CreateNumber(step) : cJSON_CreateNull());
    }
}

pic_status pic_write_summary(pic_run *run)
{
    const pic_simulation *sim = run->sim;
    char device[64];
    pic_device_describe(&run->device, device, sizeof device);

    cJSON *summary = cJSON_CreateObject();
    cJSON_AddStringToObject(summary, "version", PIC_VERSION);
    cJSON_AddNumberToObject(summary, "steps", (double)sim->step);
    cJSON_AddNumberToObject(summary, "first_step", (double)run->output.first_step);
    cJSON_AddNumberToObject(summary, "particle_steps", sim->particle_steps);
    cJSON_AddStringToObject(summary, "device", device);
    if (!run->device.is_host)
        cJSON_AddItemToObject(summary, "devices",
                              cJSON_CreateIntArray(run->loads.devices, run->ranks));
    cJSON_AddNumberToObject(summary, "ranks", run->ranks);
    cJSON_AddNumberToObject(summary, "threads", omp_get_max_threads());
    cJSON_AddStringToObject(summary, "solver", pic_solver_name(sim->model->field.solver));
    cJSON_AddNumberToObject(summary, "solver_iterations",
                            sim->es.solver ? (double)sim->es.solver->iterations : 0);
    cJSON_AddNumberToObject(summary, "sorts", (double)sim->particles.sorts);
    cJSON_AddNumberToObject(summary, "particle_bytes", particle_bytes(sim));
    cJSON_AddNumberToObject(summary, "peak_host_bytes", peak_resident_bytes());
    cJSON_AddNumberToObject(summary, "most_particle_bytes", run->loads.particle_bytes);
    cJSON_AddNumberToObject(summary, "most_peak_host_bytes", run->loads.peak_host_bytes);
    cJSON_AddNumberToObject(summary, "imbalance", run->loads.imbalance);
    cJSON_AddNumberToObject(summary, "rebalances", (double)sim->rebalances);
    cJSON_AddNumberToObject(summary, "boxes", sim->layout.shape.boxes.count);
    const double ms_per_step = add_cost(summary, &run->cost);
    add_resolution(summary, &run->advice);
    add_sensitivities(summary, &sim->sensitivities);
    pic_summarize_swarms(run, summary);
    pic_judge_steadiness(run, summary);
    pic_print_new_warnings(run);
    cJSON *warnings = cJSON_AddArrayToObject(summary, "warnings");
    for (int k = 0; k < run->warnings.count; k++)
        cJSON_AddItemToArray(warnings, cJSON_CreateString(run->warnings.text[k]));

    pic_write_json(PIC_PATH("%s/summary.json", run->input.output.dir), summary, &run->err);
    if (!run->err.status)
        fprintf(run->log,
                "Finished at step %" PRId64 ", at %.4g ms per step. The results are in %s\n",
                sim->step, ms_per_step, run->input.output.dir);
    return run->err.status;
}
