#include "diagnostics/output_fields.h"

#include <math.h>
#include <stdlib.h>

/* Totals on nodes become amounts for each m^3. */
static void set_density(double *to, const double *totals, double factor, const pic_simulation *sim)
{
    const pic_field_nodes *f = sim->es.device_nodes;
    const int64_t nodes = sim->layout.shape.nodes;
    PIC_KERNEL(&sim->layout.device, nodes, f, to, totals)
    for (int64_t index = 0; index < nodes; index++) {
        const double volume = f->flags[index] & PIC_NODE_OWNED ? pic_open_volume_at(f, index) : 0;
        to[index] = volume > 0 ? totals[index] * factor / volume : 0;
    }
}

/* kT = m/3 (<gamma v^2> - <gamma> <v>^2), which is right for a hot gas and for a cold beam. */
static void set_temperature(double *to, const double *moments, double mass,
                            const pic_layout *layout)
{
    const int64_t nodes = layout->shape.nodes;
    PIC_KERNEL(&layout->device, nodes, to, moments)
    for (int64_t index = 0; index < nodes; index++) {
        const double *sum = &moments[index], number = sum[PIC_MOMENT_NUMBER * nodes];
        if (number <= 0)
            continue;
        double v[3];
        for (int axis = 0; axis < 3; axis++)
            v[axis] = sum[(PIC_MOMENT_V + axis) * nodes] / number;
        const double spread =
            (sum[PIC_MOMENT_UV * nodes] - sum[PIC_MOMENT_GAMMA * nodes] * pic_square(v)) / number;
        to[index] = spread > 0 ? spread * mass / (3 * PIC_K_B) : 0;
    }
}

static void set_mesh(const pic_output_fields *output_fields, const pic_mesh *mesh,
                     const pic_record *record, const pic_simulation *sim)
{
    double *to = pic_multifab_component(&output_fields->values, mesh->component).values;
    const int64_t nodes = sim->layout.shape.nodes;
    if (mesh->kind == PIC_RATE_MESH) {
        const double time = record->exposure[mesh->which] * sim->model->dt;
        set_density(to, &record->sums[PIC_EVENT_SUMS].values[mesh->which * nodes],
                    time > 0    ? 1 / time
                    : sim->step ? NAN
                                : 0,
                    sim);
        return;
    }
    const pic_species *species = &sim->model->species[mesh->which];
    const double *moments =
        &record->sums[PIC_MOMENT_SUMS].values[nodes * mesh->which * PIC_MOMENTS];
    if (mesh->kind == PIC_TEMPERATURE_MESH)
        set_temperature(to, moments, species->mass, &sim->layout);
    else
        set_density(
            to,
            &moments[(mesh->kind == PIC_POWER_MESH ? PIC_MOMENT_VE : PIC_MOMENT_V + mesh->axis) *
                     nodes],
            (mesh->kind == PIC_FLUX_MESH ? 1 : species->charge) / *record->samples, sim);
}

static void blank(const pic_device *device, double *values, int64_t count)
{
    PIC_KERNEL(device, count, values)
    for (int64_t k = 0; k < count; k++)
        values[k] = NAN;
}

static pic_status set_column(const pic_output_fields *output_fields, const pic_mesh *mesh,
                             pic_error *err)
{
    const pic_layout *layout = output_fields->values.layout;
    const pic_device *device = &layout->device;
    const pic_column_request *request = &output_fields->options->columns[mesh->which];
    const pic_multifab from = pic_multifab_component(
        &output_fields->values, output_fields->options->meshes[request->mesh].component);
    const int64_t size = pic_plane_size(&layout->shape.boxes.grid, request->options.axis);
    pic_column_options options = request->options;
    double *plane = NULL;
    if (request->mask)
        options.mask = pic_device_clone(device, request->mask, size, 1, err);
    if (!request->accumulates) {
        plane = pic_device_alloc(device, size, sizeof *plane, err);
        output_fields->planes[mesh->which] = pic_alloc(size, sizeof *plane, err);
    }
    if (pic_agree(layout->comm, err) == PIC_OK && request->accumulates) {
        const pic_multifab to = pic_multifab_component(&output_fields->values, mesh->component);
        blank(device, to.values, layout->shape.nodes);
        pic_accumulate_columns(&to, &from, &options, err);
    } else if (plane && !err->status) {
        blank(device, plane, size);
        pic_reduce_columns(plane, &from, &options, err);
        pic_download(device, output_fields->planes[mesh->which], plane, size * sizeof *plane);
    }
    pic_device_free(device, options.mask);
    pic_device_free(device, plane);
    return err->status;
}

static pic_status begin(pic_output_fields *output_fields, const pic_diagnostics *d,
                        const pic_simulation *sim, pic_error *err)
{
    *output_fields = (pic_output_fields){
        d->options, pic_multifab_planar(&sim->layout, d->options->component_count, err),
        pic_alloc(d->options->column_count, sizeof(double *), err)};
    return pic_agree(sim->layout.comm, err);
}

/* Needs the plain meshes on owned nodes. */
static pic_status complete(const pic_output_fields *output_fields, const pic_record *record,
                           const pic_simulation *sim, pic_error *err)
{
    const pic_mesh *mesh = &output_fields->options->meshes[pic_mesh_count(sim->model)];
    const pic_mesh *end = &output_fields->options->meshes[output_fields->options->mesh_count];
    for (; mesh < end && mesh->kind != PIC_COLUMN_RESULT; mesh++)
        set_mesh(output_fields, mesh, record, sim);
    pic_multifab_fill_ghosts(&output_fields->values);
    for (; mesh < end; mesh++)
        PIC_TRY(set_column(output_fields, mesh, err));
    return PIC_OK;
}

pic_status pic_output_fields_of_record(pic_output_fields *output_fields, const pic_diagnostics *d,
                                       int record, const pic_mesh_sum *plain,
                                       const pic_simulation *sim, pic_error *err)
{
    PIC_TRY(begin(output_fields, d, sim, err));
    const pic_multifab *sums = plain ? &plain->sum : &d->records[record].sums[PIC_PLAIN_SUMS];
    const int64_t size = pic_multifab_size(sums);
    const double samples = plain ? (double)plain->samples : *d->records[record].samples;
    const double *from = sums->values;
    double *to = output_fields->values.values;
    PIC_KERNEL(&sim->layout.device, size, from, to)
    for (int64_t k = 0; k < size; k++)
        to[k] = from[k] / samples;
    return complete(output_fields, &d->records[record], sim, err);
}

pic_status pic_output_fields_of_step(pic_output_fields *output_fields, const pic_diagnostics *d,
                                     const pic_simulation *sim, pic_error *err)
{
    PIC_TRY(begin(output_fields, d, sim, err));
    pic_add_plain_meshes(&output_fields->values, sim);
    pic_record now = d->records[PIC_RECENT];
    pic_multifab *moments = &now.sums[PIC_MOMENT_SUMS];
    now.samples = &(double){1};
    if (pic_wants_moments(d->options))
        *moments = pic_multifab_planar(&sim->layout, PIC_MOMENTS * sim->model->species_count, err);
    if (pic_agree(sim->layout.comm, err) == PIC_OK && pic_wants_moments(d->options))
        pic_sample_particles(&d->sampler, sim, (pic_sample_sums){.moments = {moments->values}},
                             err);
    if (!err->status)
        complete(output_fields, &now, sim, err);
    pic_multifab_free(moments);
    return err->status;
}

void pic_output_fields_free(pic_output_fields *output_fields)
{
    for (int k = 0; output_fields->planes && k < output_fields->options->column_count; k++)
        free(output_fields->planes[k]);
    free((void *)output_fields->planes);
    pic_multifab_free(&output_fields->values);
}
