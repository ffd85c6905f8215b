/* Lists and meshes, of which each rank holds a part. */
#include <stdlib.h>
#include <string.h>

#include "io/h5.h"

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

/* Nodes from `lo` to just before `hi`. */
typedef struct {
    int lo[3], hi[3];
} block;

/* Those of the patches from `first` to `last`, which form a block. A box writes its nodes but for
 * those that the next box has too, and reads them all. */
static block block_of(const pic_h5 *h5, const pic_shape *shape, int first, int last)
{
    const pic_grid *grid = &shape->boxes.grid;
    const pic_box low = pic_patch_box(shape, first), high = pic_patch_box(shape, last);
    block b = {.hi = {1, 1, 1}};
    for (int axis = 0; axis < grid->dims; axis++) {
        const int end = high.lo[axis] + high.cells[axis];
        b.lo[axis] = low.lo[axis];
        b.hi[axis] = end + (end == grid->cells[axis] || !h5->is_writing);
    }
    return b;
}

/* A rank's boxes are consecutive, so they form at most five blocks: part of a row, rows, layers,
 * rows, and part of a row. */
typedef struct {
    int count;
    block blocks[5];
    block bounds;
    double *values; /* on the bounds, with x fastest; pages outside the blocks are never touched */
} share;

static share share_of(pic_h5 *h5, const pic_shape *shape, int patches)
{
    const int row = shape->boxes.pieces[0], layer = row * shape->boxes.pieces[1];
    share s = {0};
    for (int patch = 0, taken; patch < patches; patch += taken) {
        const int box = shape->first_box + patch, left = patches - patch;
        const int in_layer = (int)pic_min(left, layer - box % layer);
        taken = box % layer == 0 && left >= layer ? left / layer * layer
                : box % row == 0 && left >= row   ? in_layer / row * row
                                                  : (int)pic_min(left, row - box % row);
        const block b = s.blocks[s.count++] = block_of(h5, shape, patch, patch + taken - 1);
        for (int axis = 0; axis < 3; axis++) {
            s.bounds.lo[axis] = patch ? (int)pic_min(s.bounds.lo[axis], b.lo[axis]) : b.lo[axis];
            s.bounds.hi[axis] = (int)pic_max(s.bounds.hi[axis], b.hi[axis]);
        }
    }
    size_t nodes = 1;
    for (int axis = 0; axis < 3; axis++)
        nodes *= s.bounds.hi[axis] - s.bounds.lo[axis];
    s.values = pic_alloc(nodes, sizeof *s.values, &h5->error);
    s.count = s.values ? s.count : 0;
    return s;
}

/* Copies between the patches and the share, in the file's direction. */
static void copy_patches(const pic_h5 *h5, const pic_shape *shape, double *patches, const share *s)
{
    const int *lo = s->bounds.lo, *hi = s->bounds.hi;
    for (int patch = 0; s->count && patches && patch < shape->patches; patch++) {
        const block b = block_of(h5, shape, patch, patch);
        const int64_t origin = pic_patch_origin(shape, patch) + b.lo[0];
        for (int64_t z = b.lo[2]; z < b.hi[2]; z++) {
            for (int64_t y = b.lo[1]; y < b.hi[1]; y++) {
                double *own = patches + (origin + y * shape->stride[1] + z * shape->stride[2]);
                double *shared = s->values + (b.lo[0] - lo[0]) +
                                 (hi[0] - lo[0]) * (y - lo[1] + (hi[1] - lo[1]) * (z - lo[2]));
                memcpy(h5->is_writing ? shared : own, h5->is_writing ? own : shared,
                       (b.hi[0] - b.lo[0]) * sizeof *own);
            }
        }
    }
}

/* Selects blocks in a space that starts at the node `origin`. */
static hid_t with_blocks(hid_t space, const pic_grid *grid, const int origin[3],
                         const block *blocks, int count)
{
    H5Sselect_none(space);
    for (const block *b = blocks; b < blocks + count; b++) {
        hsize_t start[3] = {0}, size[3] = {1};
        for (int axis = 0, k = rank_of_mesh(grid) - 1; axis < grid->dims; axis++, k--) {
            start[k] = b->lo[axis] - origin[axis];
            size[k] = b->hi[axis] - b->lo[axis];
        }
        H5Sselect_hyperslab(space, b == blocks ? H5S_SELECT_SET : H5S_SELECT_OR, start, NULL, size,
                            NULL);
    }
    return space;
}

/* With one shape in memory and in the file, HDF5 maps blocks to chunks, and not node by node. */
static void transfer_blocks(pic_h5 *h5, const char *path, hid_t dataset, const pic_grid *grid,
                            const share *s, int first, int count)
{
    const int rank = rank_of_mesh(grid);
    hsize_t extent[3] = {1};
    for (int axis = 0; axis < grid->dims; axis++)
        extent[rank - 1 - axis] = pic_max(s->bounds.hi[axis] - s->bounds.lo[axis], 1);
    transfer(h5, path, dataset, H5T_NATIVE_DOUBLE,
             with_blocks(H5Screate_simple(rank, extent, NULL), grid, s->bounds.lo,
                         s->blocks + first, count),
             with_blocks(H5Dget_space(dataset), grid, (int[3]){0}, s->blocks + first, count),
             s->values);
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
    const bool is_spare_replica = fab->layout->rank != fab->layout->grid_rank;
    const share s = share_of(h5, shape, is_spare_replica ? 0 : shape->patches);
    copy_patches(h5, shape, values, &s);
    free(values);

    /* All at once, since each collective write rewrites every checksummed chunk that it touches. */
    const hid_t dataset = create_dataset(h5, path, H5T_NATIVE_DOUBLE, rank_of_mesh(grid), size);
    transfer_blocks(h5, path, dataset, grid, &s, 0, s.count);
    pic_h5_check(h5, H5Dclose(dataset), path);
    free(s.values);
}

void pic_h5_read_mesh(pic_h5 *h5, const char *path, const pic_multifab *fab, int component)
{
    const pic_shape *shape = &fab->layout->shape;
    const share s = share_of(h5, shape, shape->patches);
    const hid_t dataset = pic_h5_check(h5, H5Dopen2(h5->file, path, H5P_DEFAULT), path);
    for (int k = 0; k < s.count; k++)
        transfer_blocks(h5, path, dataset, &shape->boxes.grid, &s, k, 1);
    H5Dclose(dataset);
    double *values = pic_alloc(shape->nodes, sizeof *values, &h5->error);
    copy_patches(h5, shape, values, &s);
    free(s.values);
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
