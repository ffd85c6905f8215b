/* Lists and meshes, of which each rank holds a part. */
#include <stdlib.h>

#include "output/h5.h"

static hid_t create_dataset(pic_h5 *h5, const char *path, hid_t type, int rank, const hsize_t *size)
{
    static const hsize_t chunk_edge[3] = {1 << 17, 256, 40}; /* within HDF5's 1 MB cache */
    const hid_t space = H5Screate_simple(rank, size, NULL), layout = H5Pcreate(H5P_DATASET_CREATE);
    if (h5->is_durable && size[0] > 0) {
        hsize_t chunk[3];
        for (int k = 0; k < rank; k++)
            chunk[k] = (size[k] - 1) / ((size[k] - 1) / chunk_edge[rank - 1] + 1) + 1;
        H5Pset_chunk(layout, rank, chunk);
        H5Pset_fletcher32(layout);
    }
    const hsize_t bytes = H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
    pic_h5_reserve(h5, bytes + bytes / 8); /* chunks overhang the edges */
    const hid_t dataset = pic_h5_check(
        h5, H5Dcreate2(h5->file, path, type, space, H5P_DEFAULT, layout, H5P_DEFAULT), path);
    H5Pclose(layout);
    H5Sclose(space);
    return dataset;
}

/* Selects a block, or nothing if `start` is NULL. */
static hid_t with_block(hid_t space, const hsize_t *start, const hsize_t *count)
{
    if (start)
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    else
        H5Sselect_none(space);
    return space;
}

/* Reads or writes, as the file does, and closes both spaces. */
static void transfer(pic_h5 *h5, const char *path, hid_t dataset, hid_t type, hid_t in_memory,
                     hid_t in_file, void *values)
{
    char nothing[8];
    void *buffer = values ? values : nothing;
    pic_h5_check(h5,
                 h5->is_writing ? H5Dwrite(dataset, type, in_memory, in_file, h5->transfer, buffer)
                                : H5Dread(dataset, type, in_memory, in_file, h5->transfer, buffer),
                 path);
    H5Sclose(in_memory);
    H5Sclose(in_file);
}

static void transfer_list(pic_h5 *h5, const char *path, hid_t dataset, hid_t type, hsize_t first,
                          hsize_t count, void *values)
{
    const bool any = count && values;
    transfer(h5, path, dataset, type,
             with_block(H5Screate_simple(1, &count, NULL), any ? &(hsize_t){0} : NULL, &count),
             with_block(H5Dget_space(dataset), any ? &first : NULL, &count), values);
}

void pic_h5_write_list(pic_h5 *h5, const char *path, hid_t type, int64_t count, const void *values)
{
    int64_t end, total;
    MPI_Scan(&count, &end, 1, MPI_INT64_T, MPI_SUM, h5->comm);
    MPI_Allreduce(&count, &total, 1, MPI_INT64_T, MPI_SUM, h5->comm);
    const hid_t dataset = create_dataset(h5, path, type, 1, &(hsize_t){total});
    if (total) /* a collective write of nothing fails */
        transfer_list(h5, path, dataset, type, end - count, count, (void *)values);
    pic_h5_check(h5, H5Dclose(dataset), path);
}

void pic_h5_read_list(pic_h5 *h5, const char *path, hid_t type, int64_t first, int64_t count,
                      void *values)
{
    const hid_t dataset = pic_h5_check(h5, H5Dopen2(h5->file, path, H5P_DEFAULT), path);
    if (count)
        transfer_list(h5, path, dataset, type, first, count, values);
    H5Dclose(dataset);
}

/* openPMD gives an r-z mesh a first index for its one mode in theta. */
static int rank_of_mesh(const pic_grid *grid)
{
    return grid->dims + grid->is_cylindrical;
}

/* A box writes its nodes but for those that the next box has too, and reads them all. */
static void transfer_patch(pic_h5 *h5, const char *path, hid_t dataset, const pic_shape *shape,
                           int patch, double *values)
{
    const pic_grid *grid = &shape->boxes.grid;
    const bool any = patch < shape->patches && values;
    const pic_box box = pic_patch_box(shape, any ? patch : 0);
    const int rank = rank_of_mesh(grid);
    hsize_t extent[3] = {1}, past_ghosts[3] = {rank == grid->dims, 1, 1}, start[3] = {0},
            count[3] = {1};
    for (int axis = 0, k = rank - 1; axis < grid->dims; axis++, k--) {
        const bool is_last = box.lo[axis] + box.cells[axis] == grid->cells[axis];
        extent[k] = shape->extent[axis];
        start[k] = box.lo[axis];
        count[k] = box.cells[axis] + (is_last || !h5->is_writing);
    }
    transfer(h5, path, dataset, H5T_NATIVE_DOUBLE,
             with_block(H5Screate_simple(rank, extent, NULL), any ? past_ghosts : NULL, count),
             with_block(H5Dget_space(dataset), any ? start : NULL, count),
             any ? values + (int64_t)patch * shape->patch_nodes : NULL);
}

/* Moves a component between the device and a dense array on the host, in either direction. */
static void stage(const pic_multifab *fab, int component, double *host, bool to_host,
                  pic_error *err)
{
    const pic_device *device = &fab->layout->device;
    const int64_t nodes = fab->layout->shape.nodes, along = fab->node_stride;
    double *strided = pic_multifab_component(fab, component).values;
    double *dense = pic_device_alloc(device, nodes, sizeof *dense, err);
    if (dense && host) {
        if (!to_host)
            pic_upload(device, dense, host, nodes * sizeof *dense);
        PIC_KERNEL(device, nodes, strided, dense)
        for (int64_t index = 0; index < nodes; index++) {
            if (to_host)
                dense[index] = strided[index * along];
            else
                strided[index * along] = dense[index];
        }
        if (to_host)
            pic_download(device, host, dense, nodes * sizeof *dense);
    }
    pic_device_free(device, dense);
}

void pic_h5_write_mesh(pic_h5 *h5, const char *path, const pic_multifab *fab, int component)
{
    const pic_shape *shape = &fab->layout->shape;
    const pic_grid *grid = &shape->boxes.grid;
    hsize_t size[3] = {1};
    for (int axis = 0; axis < grid->dims; axis++)
        size[rank_of_mesh(grid) - 1 - axis] = grid->cells[axis] + 1;
    double *values = pic_alloc(shape->nodes, sizeof *values, &h5->error);
    stage(fab, component, values, true, &h5->error);

    const hid_t dataset = create_dataset(h5, path, H5T_NATIVE_DOUBLE, rank_of_mesh(grid), size);
    const bool is_spare_replica = fab->layout->rank != fab->layout->grid_rank;
    int most_patches; /* every rank must call as often */
    MPI_Allreduce(&shape->patches, &most_patches, 1, MPI_INT, MPI_MAX, h5->comm);
    for (int patch = 0; patch < most_patches; patch++)
        transfer_patch(h5, path, dataset, shape, patch, is_spare_replica ? NULL : values);
    pic_h5_check(h5, H5Dclose(dataset), path);
    free(values);
}

void pic_h5_read_mesh(pic_h5 *h5, const char *path, const pic_multifab *fab, int component)
{
    const pic_shape *shape = &fab->layout->shape;
    double *values = pic_alloc(shape->nodes, sizeof *values, &h5->error);
    const hid_t dataset = pic_h5_check(h5, H5Dopen2(h5->file, path, H5P_DEFAULT), path);
    for (int patch = 0; patch < shape->patches; patch++)
        transfer_patch(h5, path, dataset, shape, patch, values);
    H5Dclose(dataset);
    stage(fab, component, values, false, &h5->error);
    free(values);
}

void pic_h5_write_plane(pic_h5 *h5, const char *path, const pic_layout *layout, int axis,
                        const double *values)
{
    const pic_grid *grid = &layout->shape.boxes.grid;
    const int rank = rank_of_mesh(grid);
    hsize_t size[3] = {1};
    for (int other = 0; other < grid->dims; other++)
        size[rank - 1 - other] = other == axis ? 1 : grid->cells[other] + 1;
    const hsize_t *start = layout->rank == 0 ? (hsize_t[3]){0} : NULL;
    const hid_t dataset = create_dataset(h5, path, H5T_NATIVE_DOUBLE, rank, size);
    transfer(h5, path, dataset, H5T_NATIVE_DOUBLE,
             with_block(H5Screate_simple(rank, size, NULL), start, size),
             with_block(H5Dget_space(dataset), start, size), (void *)values);
    pic_h5_check(h5, H5Dclose(dataset), path);
}
