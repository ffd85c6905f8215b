#include <stdlib.h>

#include "output/tables.h"

/* Puts each owned node's values in its row of the table. */
static void fill_rows(const pic_multifab *fab, const double *values, double *table)
{
    const pic_shape *shape = &fab->layout->shape;
    for (int64_t index = 0; index < shape->nodes; index++) {
        int node[3];
        pic_node_at(shape, index, node);
        for (int c = 0; pic_node_flags(shape, index) & PIC_NODE_OWNED && c < fab->components; c++)
            table[(int64_t)node[0] * fab->components + c] = values[c * shape->nodes + index];
    }
}

static void print_rows(FILE *file, const pic_model *model, const double *table, int components,
                       double samples)
{
    /* phi and the densities come first, then E and rho. */
    const int densities = model->species_count, first_density = components - densities;
    const pic_grid *grid = &model->grid;
    for (int node = -1; node <= grid->cells[0]; node++) {
        const int64_t row = pic_is_periodic(grid, 0) ? node % grid->cells[0] : node;
        if (node < 0)
            fputs("x", file);
        else
            fprintf(file, "%.17g", grid->origin[0] + node * grid->spacing[0]);
        for (int k = 0; k < components; k++) {
            const int c = k == 0 ? 0 : k <= densities ? first_density + k - 1 : k - densities;
            char name[PIC_MESH_NAME_SIZE];
            if (node < 0) {
                pic_mesh_name(model, c, name);
                fprintf(file, ",%s", name);
            } else {
                fprintf(file, ",%.17g", table[row * components + c] / samples);
            }
        }
        fputc('\n', file);
    }
}

pic_status pic_write_profiles(const char *path, const pic_simulation *sim,
                              const pic_mesh_sum *average, pic_error *err)
{
    const pic_layout *layout = &sim->layout;
    const pic_multifab *sum = &average->sum;
    const int64_t size = (int64_t)(sim->model->grid.cells[0] + 1) * sum->components;
    double *values = pic_alloc(pic_multifab_size(sum), sizeof *values, err);
    double *table = pic_alloc(size, sizeof *table, err);
    if (pic_agree(layout->comm, err) == PIC_OK && values && table) {
        pic_download(&layout->device, values, sum->values, pic_multifab_size(sum) * sizeof *values);
        fill_rows(sum, values, table);
        MPI_Allreduce(MPI_IN_PLACE, table, (int)size, MPI_DOUBLE, MPI_SUM, layout->comm);
        FILE *file = layout->rank == 0 ? pic_open_file(path, "w", err) : NULL;
        if (file) {
            print_rows(file, sim->model, table, sum->components, (double)average->samples);
            pic_close_file(file, path, err);
        }
    }
    free(values);
    free(table);
    return pic_agree(layout->comm, err);
}
