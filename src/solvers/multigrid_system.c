#include "solvers/multigrid_system.h"

#include <math.h>
#include <stdlib.h>

#include "core/exact_sum.h"
#include "solvers/multigrid_network.h"
#include "solvers/solver.h"

/* Device memory that the system frees: a copy of `host`, or zeros if that is NULL. */
static void *keep(pic_mg_system *system, const void *host, int64_t count, size_t size,
                  pic_error *err)
{
    const pic_device *device = &system->layouts.inner->device;
    void **blocks =
        err->status ? NULL : pic_grow(system->blocks, system->block_count, sizeof *blocks, err);
    if (!blocks)
        return NULL;
    system->blocks = blocks;
    return blocks[system->block_count++] = host ? pic_device_clone(device, host, count, size, err)
                                                : pic_device_zeros(device, count, size, err);
}

static float *keep_rounded(pic_mg_system *system, const double *values, int count, pic_error *err)
{
    float *rounded = pic_alloc(count, sizeof *rounded, err);
    for (int k = 0; rounded && k < count; k++)
        rounded[k] = (float)values[k];
    float *kept = keep(system, rounded, count, sizeof *rounded, err);
    free(rounded);
    return kept;
}

/* To the nearest that pic_mg_widen can give. */
static uint16_t narrow(double value)
{
    const float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return (uint16_t)((bits + 0x8000) >> 16);
}

static uint16_t *keep_narrowed(pic_mg_system *system, const double *values, int count,
                               pic_error *err)
{
    uint16_t *narrowed = pic_alloc(count, sizeof *narrowed, err);
    for (int k = 0; narrowed && k < count; k++)
        narrowed[k] = narrow(values[k]);
    uint16_t *kept = keep(system, narrowed, count, sizeof *narrowed, err);
    free(narrowed);
    return kept;
}

/* With the smoother's own couplings, so that their rounding does not act as a sink. */
static float inverse_diagonal(const pic_mg_network *net, int index)
{
    const pic_mg_level *level = net->level;
    const int at = pic_mg_place(level, index);
    double diagonal = pic_mg_sink(net, at);
    for (int axis = 0; axis < net->layout->shape.boxes.grid.dims; axis++) {
        const int below = pic_mg_place(level, index - level->stride[axis]);
        diagonal += (double)pic_mg_widen(narrow(net->coupling[axis][below])) +
                    pic_mg_widen(narrow(net->coupling[axis][at]));
    }
    return diagonal > 0x1p-100 ? (float)(1 / diagonal) : 0;
}

static void keep_level(pic_mg_system *system, pic_mg_level *level, const pic_mg_network *net,
                       pic_error *err)
{
    const int size = 2 * level->half;
    const bool is_finest = level == system->levels;
    level->x = keep(system, NULL, size, sizeof(float), err);
    level->b = keep(system, NULL, size, sizeof(float), err);
    level->residual = level->smooths ? keep(system, NULL, size, sizeof(float), err) : level->b;
    if (!is_finest) {
        level->weight_down = keep_rounded(system, net->weight_down, size, err);
        level->weight_up = keep_rounded(system, net->weight_up, size, err);
    }
    for (int axis = 0; axis < system->arrays.dims && level->smooths; axis++)
        level->coupling[axis] = keep_narrowed(system, net->coupling[axis], size, err);
    float *inverse = level->smooths || is_finest ? pic_alloc(size, sizeof *inverse, err) : NULL;
    if (!inverse)
        return;
    PIC_MG_EACH_NODE(node, level->box)
    {
        const int index = pic_mg_index(level, node);
        inverse[pic_mg_place(level, index)] = inverse_diagonal(net, index);
    }
    level->inverse_diagonal = keep(system, inverse, size, sizeof *inverse, err);
    free(inverse);
}

static void keep_bottom(pic_mg_system *system, const pic_mg_network *net, pic_error *err)
{
    pic_mg_arrays *arrays = &system->arrays;
    const int count = arrays->bottom_count = (int)pic_mg_nodes(&net->level->box);
    int32_t places[PIC_MG_MOST_BOTTOM_NODES];
    double *inverse = pic_alloc(count * count, sizeof *inverse, err);
    if (inverse)
        pic_mg_invert(net, places, inverse, err);
    arrays->bottom_places = keep(system, places, count, sizeof *places, err);
    arrays->bottom_inverse = keep(system, inverse, count * count, sizeof *inverse, err);
    free(inverse);
}

/* `sink` is set too. A volume is near `scale`, which may lie outside the range of exact sums. */
static pic_mg_totals find_totals(const pic_mg_network *net, const double *volume, double scale,
                                 double *sink)
{
    pic_exact_sum sums[3] = {0};
    PIC_MG_EACH_NODE(node, net->level->box)
    {
        const int index = pic_mg_index(net->level, node), at = pic_mg_place(net->level, index);
        sink[at] = pic_mg_sink(net, at);
        const double weighted = sink[at] * inverse_diagonal(net, index);
        pic_exact_add(&sums[0], volume[at] / scale);
        pic_exact_add(&sums[1], sink[at]);
        pic_exact_add(&sums[2], weighted * weighted);
    }
    double totals[3];
    pic_exact_totals(net->layout->comm, sums, 3, totals);
    return (pic_mg_totals){totals[0] * scale, totals[1], totals[2]};
}

static double scale_of(const pic_grid *grid)
{
    double narrowest = INFINITY;
    for (int axis = 0; axis < grid->dims; axis++)
        narrowest = fmin(narrowest, pic_narrowest_cell(grid, axis));
    return ldexp(1, ilogb(narrowest * narrowest / pic_circumference(grid, grid->cells[0])));
}

static pic_status read_finest(pic_mg_system *system, const pic_operator *op,
                              const pic_mg_network *net, pic_error *err)
{
    pic_mg_arrays *arrays = &system->arrays;
    const int size = 2 * net->level->half;
    const double scale = scale_of(&op->shape.boxes.grid);
    double *volume = pic_alloc(size, sizeof *volume, err);
    double *sink = pic_alloc(size, sizeof *sink, err);
    int32_t *place = pic_alloc(arrays->nodes, sizeof *place, err);
    pic_operator on_host;
    if (pic_fetch_operator(&system->layouts, op, &on_host, err) == PIC_OK) {
        pic_mg_read_operator(net, &on_host, scale, volume, place);
        system->totals = find_totals(net, volume, scale, sink);
    }
    free((void *)on_host.flags);
    free(on_host.table);
    arrays->place = keep(system, place, arrays->nodes, sizeof *place, err);
    arrays->volume = keep(system, volume, size, sizeof *volume, err);
    arrays->sink = keep(system, sink, size, sizeof *sink, err);
    for (int axis = 0; axis < arrays->dims; axis++)
        arrays->coupling[axis] = keep(system, net->coupling[axis], size, sizeof(double), err);
    free(volume);
    free(sink);
    free(place);
    return pic_agree(net->layout->comm, err);
}

static pic_status keep_levels(pic_mg_system *system, const pic_operator *op, pic_error *err)
{
    const pic_layout *layout = system->layouts.inner;
    pic_mg_level *level = system->levels, *last = level + system->arrays.level_count - 1;
    pic_mg_network net;
    if (pic_mg_network_create(&net, level, layout, err) == PIC_OK)
        read_finest(system, op, &net, err);
    for (; level < last && !err->status; level++) {
        keep_level(system, level, &net, err);
        pic_mg_network coarse;
        if (pic_mg_network_create(&coarse, level + 1, layout, err) == PIC_OK)
            pic_mg_coarsen(&net, &coarse, err);
        pic_mg_network_free(&net);
        net = coarse;
    }
    if (!err->status) {
        keep_level(system, last, &net, err);
        keep_bottom(system, &net, err);
    }
    pic_mg_network_free(&net);
    return pic_agree(layout->comm, err);
}

static void keep_vectors(pic_mg_system *system, pic_error *err)
{
    const pic_device *device = &system->layouts.inner->device;
    pic_mg_arrays *arrays = &system->arrays;
    const int size = 2 * system->levels->half;
    arrays->x = keep(system, NULL, size, sizeof(double), err);
    arrays->residual = keep(system, NULL, size, sizeof(double), err);
    arrays->product = keep(system, NULL, size, sizeof(double), err);
    arrays->direction = keep(system, NULL, size, sizeof(float), err);
    const pic_mg_halo *largest = &system->levels->halo;
    arrays->sent = pic_message_alloc(device, largest->total - largest->local, sizeof(double), err);
    arrays->received =
        pic_message_alloc(device, largest->total - largest->local, sizeof(double), err);
}

static void keep_descriptions(pic_mg_system *system, pic_error *err)
{
    pic_mg_level levels[PIC_MG_MOST_LEVELS];
    const int count = system->arrays.level_count;
    for (int depth = 0; depth < count; depth++) {
        levels[depth] = system->levels[depth];
        pic_mg_halo *halo = &levels[depth].halo;
        halo->ghost = keep(system, halo->ghost, halo->total, sizeof *halo->ghost, err);
        halo->inner = keep(system, halo->inner, halo->total, sizeof *halo->inner, err);
    }
    system->arrays.levels = keep(system, levels, count, sizeof *levels, err);
    system->on_device = keep(system, &system->arrays, 1, sizeof system->arrays, err);
}

/* Linear indices are 32-bit, and a rank's operator is read as one multifab. */
static pic_status check_size(const pic_boxes *boxes, pic_error *err)
{
    double nodes = 1;
    for (int axis = 0; axis < boxes->grid.dims; axis++)
        nodes *= (double)boxes->grid.cells[axis] / boxes->pieces[axis] + 5;
    if (nodes > 1 << 30)
        return pic_fail(err, PIC_ERR_INPUT,
                        "%.3g nodes on one rank are too many for multigrid; use more ranks", nodes);
    return PIC_OK;
}

pic_status pic_mg_system_create(pic_mg_system *system, const pic_layout *layout,
                                const pic_operator *op, pic_error *err)
{
    const pic_grid *grid = &op->shape.boxes.grid;
    *system = (pic_mg_system){.layouts = {.outer = layout, .inner = layout}};
    pic_boxes boxes = pic_mg_boxes(grid, layout->shape.boxes.ranks);
    boxes.grid = layout->shape.boxes.grid; /* whose kinds of wall may differ */
    PIC_TRY(pic_check_aspect(grid, "multigrid", err));
    PIC_TRY(check_size(&boxes, err));
    PIC_TRY(pic_solver_layout_create(&system->layouts, layout, &boxes, err));
    const pic_layout *inner = system->layouts.inner;
    system->arrays = (pic_mg_arrays){.dims = grid->dims,
                                     .level_count = pic_mg_plan_levels(grid, system->levels),
                                     .nodes = inner->shape.nodes};
    pic_mg_divide_levels(system->levels, system->arrays.level_count, inner, err);
    PIC_TRY(keep_levels(system, op, err));
    keep_vectors(system, err);
    keep_descriptions(system, err);
    return pic_agree(inner->comm, err);
}

void pic_mg_system_destroy(pic_mg_system *system)
{
    const pic_device *device = &system->layouts.outer->device;
    for (int k = 0; k < system->block_count; k++)
        pic_device_free(device, system->blocks[k]);
    free(system->blocks);
    for (int depth = 0; depth < system->arrays.level_count; depth++) {
        free(system->levels[depth].halo.ghost);
        free(system->levels[depth].halo.inner);
    }
    pic_message_free(device, system->arrays.sent);
    pic_message_free(device, system->arrays.received);
    pic_solver_layout_destroy(&system->layouts);
}

double pic_multigrid_bytes(const pic_grid *grid)
{
    pic_mg_level levels[PIC_MG_MOST_LEVELS] = {0};
    const int count = pic_mg_plan_levels(grid, levels), dims = grid->dims;
    double bytes = sizeof(double) * pow((double)pic_mg_nodes(&levels[count - 1].all), 2);
    for (int depth = 0; depth < count; depth++) {
        double places = 1;
        for (int axis = 0; axis < dims; axis++)
            places *= (pic_mg_width(&levels[depth].all, axis) + 2) | 1;
        /* The finest has no weights, but `direction`, `place`, and a multifab for other boxes. */
        const double floats = 4 + (levels[depth].smooths ? dims / 2.0 + 2 : 0);
        const double doubles = depth == 0 ? dims + 6 : 0;
        bytes += places * (floats * sizeof(float) + doubles * sizeof(double));
    }
    return bytes;
}
