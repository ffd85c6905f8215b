#include "output/output.h"

#include "output/openpmd.h"
#include "output/retention.h"

pic_output pic_output_create(const pic_output_options *options, const pic_model *model,
                             pic_error *err)
{
    return (pic_output){.options = *options,
                        .totals = {.average = {.from = options->average_from},
                                   .swarms = pic_swarms_create(model, options->swarm_every, err)},
                        .species_count = model->species_count};
}

void pic_output_destroy(pic_output *output)
{
    if (output->history.file)
        fclose(output->history.file);
    pic_multifab_free(&output->totals.average.sum);
    pic_swarms_free(output->totals.swarms, output->species_count);
    *output = (pic_output){0};
}

pic_status pic_output_open(pic_output *output, const pic_simulation *sim, pic_arrival arrival,
                           pic_warnings *warnings, pic_error *err)
{
    const pic_output_options *options = &output->options;
    bool continues;
    output->first_step = output->synced_step = arrival.step = sim->step;
    arrival.may_overwrite = options->may_overwrite;
    if (sim->layout.rank == 0 &&
        pic_claim_folder(options->dir, arrival, &continues, warnings, err) == PIC_OK) {
        if (options->fields_every || options->particles_every)
            pic_make_folder(PIC_PATH("%s/fields", options->dir), err);
        if (options->checkpoint_every)
            pic_make_folder(PIC_PATH("%s/checkpoints", options->dir), err);
        output->history = pic_history_open(PIC_PATH("%s/history.csv", options->dir), sim, continues,
                                           warnings, err);
    }
    return pic_agree(sim->layout.comm, err);
}

static bool is_due(int64_t every, const pic_simulation *sim)
{
    return every &&
           (sim->step == sim->model->steps || (every != PIC_NEVER && sim->step % every == 0));
}

static pic_status write_snapshot(const char *dir, const pic_simulation *sim, bool with_particles,
                                 pic_error *err)
{
    pic_mesh_sum snapshot = {0};
    if (pic_mesh_sum_add(&snapshot, sim, err) == PIC_OK)
        pic_write_openpmd(PIC_PATH("%s/fields/" PIC_STEP_FILE, dir, sim->step), "step_%T.h5", sim,
                          &snapshot, with_particles, err);
    pic_multifab_free(&snapshot.sum);
    return err->status;
}

static pic_status write_average(const pic_output *output, const pic_simulation *sim, pic_error *err)
{
    const char *dir = output->options.dir;
    PIC_TRY(pic_write_openpmd(PIC_PATH("%s/average.h5", dir), NULL, sim, &output->totals.average,
                              false, err));
    if (sim->model->grid.dims > 1)
        return PIC_OK;
    return pic_write_profiles(PIC_PATH("%s/average.csv", dir), sim, &output->totals.average, err);
}

static pic_status write_checkpoint(pic_output *output, const pic_simulation *sim, pic_error *err)
{
    const char *dir = output->options.dir;
    if (sim->layout.rank == 0 && pic_make_folder(PIC_PATH("%s/checkpoints", dir), err) == PIC_OK)
        pic_sync_earlier_output(dir, output->synced_step, err);
    PIC_TRY(pic_agree(sim->layout.comm, err));
    output->synced_step = sim->step;
    PIC_TRY(pic_checkpoint_write(PIC_PATH("%s/checkpoints/" PIC_STEP_FILE, dir, sim->step), sim,
                                 &output->totals, err));
    if (sim->layout.rank == 0)
        pic_prune_checkpoints(dir, output->options.checkpoints_kept, err);
    return pic_agree(sim->layout.comm, err);
}

pic_status pic_output_observe(pic_output *output, pic_simulation *sim, bool stops, pic_error *err)
{
    const pic_output_options *options = &output->options;
    const bool is_last = sim->step == sim->model->steps;
    const bool particles = is_due(options->particles_every, sim);
    const bool checkpoint = stops || (is_due(options->checkpoint_every, sim) &&
                                      (sim->step > output->first_step || sim->model->steps == 0));
    const bool snapshot = particles || is_due(options->fields_every, sim);

    if (checkpoint ||
        snapshot) /* fails on a field that is not finite, before that reaches a file */
        PIC_TRY(pic_field_energy(&sim->es, &(double){0}, err));
    if (sim->step == 0 || is_last || is_due(options->history_every, sim))
        PIC_TRY(pic_history_append(output->history, PIC_PATH("%s/history.csv", options->dir), sim,
                                   &output->totals.top_speed, err));
    /* A checkpoint's average holds its own step already. */
    if (sim->step - output->totals.average.samples >= output->totals.average.from)
        PIC_TRY(pic_mesh_sum_add(&output->totals.average, sim, err));
    if (options->average_from == PIC_NEVER || sim->step >= options->average_from)
        for (int s = 0; s < output->species_count; s++)
            PIC_TRY(pic_swarm_observe(&output->totals.swarms[s], sim, s, err));
    if (particles || checkpoint) {
        pic_particles_compact(&sim->particles, err);
        PIC_TRY(pic_agree(sim->layout.comm, err));
    }
    if (snapshot)
        PIC_TRY(write_snapshot(options->dir, sim, particles, err));
    if (output->totals.average.samples && (is_last || checkpoint))
        PIC_TRY(write_average(output, sim, err));
    if (checkpoint)
        PIC_TRY(write_checkpoint(output, sim, err));
    pic_timer_charge(&sim->timer, PIC_PHASE_OUTPUT);
    return PIC_OK;
}
