/* A counting sort by tile. It finds each particle's destination, then moves one attribute at a
 * time, so it needs only 12 bytes of scratch for each particle. A device that has room for spare
 * arrays moves all attributes as it finds the destinations (sort_by_teams.c). */
#include <omp.h>
#include <stdlib.h>

#include "particles/sort_by_teams.h"

PIC_INLINE void find_keys_in(const pic_container *stored, pic_tiling tiling,
                             const double *cells_per_speed, int64_t begin, int64_t end,
                             uint32_t *keys, int dims, bool is_single)
{
    const pic_container container = *stored; /* a copy, which no store can change */
    const double ahead[3] = {cells_per_speed[0], cells_per_speed[1], cells_per_speed[2]};
#pragma omp simd
    for (int64_t i = begin; i < end; i++)
        keys[i] = pic_sort_key(&container, &tiling, ahead, i, dims, is_single);
}

static void find_keys(const pic_particles *particles, const pic_container *container,
                      const double cells_per_speed[3], int64_t begin, int64_t end)
{
#define FIND_AS(DIMS, IS_SINGLE)                                                                   \
    find_keys_in(container, particles->tiling, cells_per_speed, begin, end,                        \
                 particles->destination, DIMS, IS_SINGLE)
#define FIND(DIMS) (pic_is_single(container) ? FIND_AS(DIMS, true) : FIND_AS(DIMS, false))
    PIC_FOR_DIMS(particles->layout->shape.boxes.grid.dims, FIND);
}

/* Threads count into private rows, which keeps the order within a tile and needs no atomics. */
static pic_status rank_on_host(const pic_particles *particles, const pic_container *container,
                               const double cells_per_speed[3], pic_error *err)
{
    const pic_tiling tiling = particles->tiling;
    const int64_t count = (int64_t)container->count, row = tiling.count + 16; /* no shared lines */
    const int parts = (int)pic_min(omp_get_max_threads(), count / (row + 1024) + 1);
    uint32_t *next = pic_alloc(parts * row, sizeof *next, err),
             *destination = particles->destination;
    if (!next)
        return err->status;
#pragma omp parallel if (parts > 1)
    {
#pragma omp for schedule(static)
        for (int part = 0; part < parts; part++) {
            const int64_t begin = count * part / parts, end = count * (part + 1) / parts;
            find_keys(particles, container, cells_per_speed, begin, end);
            for (int64_t i = begin; i < end; i++)
                next[part * row + destination[i]]++;
        }
#pragma omp single
        for (uint32_t key = 0, start = 0; key <= (uint32_t)tiling.count; key++) {
            container->tile_start[key] = start;
            for (int part = 0; part < parts; part++) {
                const uint32_t in_part = next[part * row + key];
                next[part * row + key] = start;
                start += in_part;
            }
        }
#pragma omp for schedule(static)
        for (int part = 0; part < parts; part++)
            for (int64_t i = count * part / parts, end = count * (part + 1) / parts; i < end; i++)
                destination[i] = next[part * row + destination[i]]++;
    }
    free(next);
    return PIC_OK;
}

static void move_attribute(const pic_particles *particles, void *to, const void *from, bool wide,
                           int64_t count)
{
    const uint32_t *destination = particles->destination;
    PIC_KERNEL(&particles->layout->device, count, to, from, destination)
    for (int64_t i = 0; i < count; i++) {
        if (wide)
            ((pic_wide_word *)to)[destination[i]] = ((const pic_wide_word *)from)[i];
        else
            ((pic_narrow_word *)to)[destination[i]] = ((const pic_narrow_word *)from)[i];
    }
}

/* Unlike pic_device_copy, this uses all of a host's threads. */
static void copy_spare(const pic_particles *particles, pic_narrow_word *to, int64_t words)
{
    const pic_narrow_word *from = (const pic_narrow_word *)particles->spare_attribute;
    PIC_KERNEL(&particles->layout->device, words, to, from)
    for (int64_t i = 0; i < words; i++)
        to[i] = from[i];
}

/* Each attribute of one width moves into the array that the one before it has left, so only the
 * first needs the spare array and a copy back. */
static void permute(const pic_particles *particles, pic_container *container, bool wide,
                    int64_t count, int64_t kept)
{
    void *vacant = particles->spare_attribute, **first = NULL;
    for (int k = 0; k < PIC_STORED_ARRAYS; k++) {
        void **array = pic_stored_array(container, k), *left = *array;
        if (!left || pic_is_wide_array(k, pic_is_single(container)) != wide)
            continue;
        move_attribute(particles, vacant, left, wide, count);
        first = first ? first : array;
        *array = vacant;
        vacant = left;
    }
    if (first) {
        copy_spare(particles, vacant, (1 + wide) * kept);
        *first = vacant;
    }
}

static void permute_extra(const pic_particles *particles, const pic_container *container,
                          int64_t count, int64_t kept)
{
    for (int c = 0; c < container->extra_count; c++) {
        double *array = container->extra + c * container->capacity;
        move_attribute(particles, particles->spare_attribute, array, true, count);
        copy_spare(particles, (pic_narrow_word *)array, 2 * kept);
    }
}

static pic_status reserve_scratch(pic_particles *particles, uint64_t capacity, pic_error *err)
{
    const pic_device *device = &particles->layout->device;
    if (capacity <= particles->scratch_capacity)
        return PIC_OK;
    pic_particles_release_spare(particles);
    pic_device_free(device, particles->destination);
    pic_device_free(device, particles->spare_attribute);
    particles->destination = pic_device_alloc(device, capacity, sizeof(uint32_t), err);
    particles->spare_attribute = pic_device_alloc(device, capacity, sizeof(uint64_t), err);
    particles->scratch_capacity = err->status ? 0 : capacity;
    return err->status;
}

/* Only arrays of one capacity can change places. */
static pic_sort_move choose_move(pic_particles *particles, const pic_container *container)
{
    if (particles->layout->device.is_host || !pic_particles_reserve_spare(particles))
        return PIC_SORT_RANK_ONLY;
    return container->capacity == particles->spare.capacity ? PIC_SORT_SWAP : PIC_SORT_COPY_BACK;
}

pic_status pic_particles_sort_ahead(pic_particles *particles, int container,
                                    const double cells_per_speed[3], pic_error *err)
{
    pic_container *g = &particles->containers[container];
    const int64_t count = (int64_t)g->count, kept = count - particles->disorder[container].invalid;
    if (count == 0)
        return PIC_OK;
    PIC_TRY(reserve_scratch(particles, g->capacity, err));
    const pic_sort_move move = choose_move(particles, g);
    if (particles->layout->device.is_host)
        PIC_TRY(rank_on_host(particles, g, cells_per_speed, err));
#if PIC_OFFLOAD
    else
        pic_sort_by_teams(particles, container, cells_per_speed, move);
#endif

    permute_extra(particles, g, count, kept);
    g->count = kept;
    if (move == PIC_SORT_RANK_ONLY) {
        permute(particles, g, true, count, kept);
        permute(particles, g, false, count, kept);
        pic_particles_publish(particles, container);
    }
    particles->disorder[container] = (pic_disorder){0};
    particles->sorts++;
    return PIC_OK;
}

pic_status pic_particles_sort(pic_particles *particles, int container, pic_error *err)
{
    return pic_particles_sort_ahead(particles, container, (double[3]){0}, err);
}

pic_status pic_particles_compact(pic_particles *particles, pic_error *err)
{
    for (int g = 0; g < particles->container_count; g++)
        if (particles->disorder[g].invalid)
            PIC_TRY(pic_particles_sort(particles, g, err));
    return PIC_OK;
}
