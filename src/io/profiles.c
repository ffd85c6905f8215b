#include <stdlib.h>

#include "io/tables.h"

/* phi and the densities come first, then E, rho and the rest. */
static int component_in_column(const pic_model *model, int column)
{
    const int densities = model->species_count, first = pic_mesh_density(1, 0);
    return column == 0 || column >= first + densities ? column
           : column <= densities                      ? first + column - 1
                                                      : column - densities;
}

static void print_header(FILE *file, const pic_model *model, const pic_diagnostic_options *options)
{
    fputs("x", file);
    for (int k = 0; k < options->mesh_count; k++)
        if (options->meshes[k].component != PIC_NO_COMPONENT)
            fprintf(file, ",%s", options->meshes[component_in_column(model, k)].name);
    fputc('\n', file);
}

static void print_rows(FILE *file, const pic_model *model, const pic_multifab *mean,
                       const double *values)
{
    const pic_grid *grid = &model->grid;
    const pic_shape *shape = &mean->layout->shape;
    for (int patch = 0; patch < shape->patches; patch++) {
        const pic_box box = pic_patch_box(shape, patch);
        const int end = box.lo[0] + box.cells[0];
        for (int node = box.lo[0]; node < end + (end == grid->cells[0]); node++) {
            fprintf(file, "%.17g", pic_coordinate(grid, 0, node));
            for (int column = 0; column < mean->components; column++)
                fprintf(file, ",%.17g",
                        values[component_in_column(model, column) * shape->nodes +
                               pic_patch_origin(shape, patch) + node]);
            fputc('\n', file);
        }
    }
}

/* The ranks' boxes lie in their order along x, so they add their rows in turn. */
pic_status pic_write_profiles(const char *path, const pic_simulation *sim,
                              const pic_output_fields *average, pic_error *err)
{
    const pic_layout *layout = &sim->layout;
    const pic_multifab mean = average->values;
    double *values = pic_alloc(pic_multifab_size(&mean), sizeof *values, err);
    for (int rank = 0; pic_agree(layout->comm, err) == PIC_OK && rank < layout->shape.boxes.ranks;
         rank++) {
        FILE *file = rank == layout->rank ? pic_open_draft(path, rank ? "a" : "w", err) : NULL;
        if (!file)
            continue;
        pic_download(&layout->device, values, mean.values,
                     pic_multifab_size(&mean) * sizeof *values);
        if (rank == 0)
            print_header(file, sim->model, average->options);
        print_rows(file, sim->model, &mean, values);
        pic_close_file(file, path, err);
    }
    if (layout->rank == 0)
        pic_put_in_place(path, false, err);
    free(values);
    return pic_agree(layout->comm, err);
}
