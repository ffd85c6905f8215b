/* Domains, particles and device copies for the tests of the public API. */
#pragma once

#include <string.h>

#include "core/device.h"
#include "pic/pic.h"
#include "support.h"

static pic_error err;

#define OK(call)                                                                                   \
    do {                                                                                           \
        if ((call) != PIC_OK)                                                                      \
            fail_msg("%s", err.message);                                                           \
    } while (0)

#define FAILS(call, code, words)                                                                   \
    do {                                                                                           \
        assert_int_equal(call, code);                                                              \
        if (!strstr(err.message, words))                                                           \
            fail_msg("'%s' lacks '%s'", err.message, words);                                       \
    } while (0)

static inline int own_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int rank_count(void)
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks;
}

static inline void *to_device(const void *host, size_t bytes)
{
    const pic_device device = pic_device_open(0);
    return pic_device_clone(&device, host, bytes, 1, &(pic_error){0});
}

/** Also frees the device's copy. `host` may be NULL. */
static inline void take_back(void *host, void *on_device, size_t bytes)
{
    const pic_device device = pic_device_open(0);
    pic_download(&device, host, on_device, host ? bytes : 0);
    pic_device_free(&device, on_device);
}

static inline pic_domain_options draw_domain(uint64_t *seed, int dims, int most_cells)
{
    pic_domain_options options = {.dims = dims,
                                  .cells = {1, 1, 1},
                                  .size = {1, 1, 1},
                                  .max_box =
                                      draw_below(seed, 2) ? 2 + draw_below(seed, most_cells) : 0,
                                  .is_replicated = !draw_below(seed, 4)};
    for (int axis = 0; axis < dims; axis++) {
        options.cells[axis] = 2 + draw_below(seed, most_cells);
        options.origin[axis] = draw_between(seed, -1, 1);
        options.size[axis] = draw_between(seed, 0.5, 2);
        options.wall[2 * axis] = options.wall[2 * axis + 1] =
            draw_below(seed, 2) ? PIC_PERIODIC : PIC_DIRICHLET;
    }
    return options;
}

static inline int64_t value_count(const pic_domain_options *o, pic_centring centring)
{
    int64_t count = 1;
    for (int axis = 0; axis < o->dims; axis++)
        count *= o->cells[axis] + (centring == PIC_ON_NODES);
    return count;
}

/** For free(). */
static inline double *whole(const pic_field *field, int component, int64_t count)
{
    double *values = calloc(count, sizeof *values);
    OK(pic_field_download(field, component, values, count, &err));
    return values;
}
