#include "particles/particles.h"

#include <math.h>
#include <stdlib.h>

#include "core/device_memory.h"
#include "core/prefix_sum.h"
#include "particles/moment_sums.h"
#include "particles/sort_by_teams.h"

/* Indices within a container are 32-bit. */
static const uint64_t MOST_IN_CONTAINER = INT32_MAX;

static pic_tiling tile_shape(const pic_shape *shape, int tile_cells)
{
    pic_tiling tiling = {.shift = __builtin_ctz(tile_cells), .across = {1, 1, 1}, .count = 1};
    for (int axis = 0; axis < shape->boxes.grid.dims; axis++) {
        const int widest_box = shape->extent[axis] - 3;
        tiling.across[axis] = (widest_box - 1) / tile_cells + 1;
        tiling.count *= tiling.across[axis];
    }
    return tiling;
}

/* The counts of the tiles are followed by the scratch for their prefix sum. */
static void create_sort_state(pic_particles *particles, pic_error *err)
{
    const size_t bytes = sizeof(pic_sort_state) +
                         (particles->tiling.count + 1 + PIC_PREFIX_SUM_SCRATCH) * sizeof(uint32_t);
    pic_sort_state *state = pic_alloc(bytes, 1, err);
    if (state) {
        state->tiling = particles->tiling;
        particles->sort_state = pic_device_clone(&particles->layout->device, state, bytes, 1, err);
    }
    free(state);
}

int pic_fraction_bits(const pic_grid *grid)
{
    const int64_t longest = pic_max(pic_max(grid->cells[0], grid->cells[1]), grid->cells[2]);
    return 31 - (63 - __builtin_clzll(2 * longest - 1));
}

static const pic_species *species_of(const pic_particles *particles, int container)
{
    return &particles->species[container / particles->layout->shape.patches];
}

pic_status pic_particles_create(pic_particles *particles, const pic_layout *layout,
                                const pic_species *species, int species_count, int tile_cells,
                                pic_error *err)
{
    const pic_shape *shape = &layout->shape;
    const int count = species_count * shape->patches;
    *particles = (pic_particles){.layout = layout,
                                 .species = species,
                                 .species_count = species_count,
                                 .tiling = tile_shape(shape, tile_cells),
                                 .containers = pic_alloc(count, sizeof(pic_container), err),
                                 .disorder = pic_alloc(count, sizeof(pic_disorder), err)};
    PIC_TRY(err->status);
    particles->container_count = count;
    const double per_quantum = ldexp(1, pic_fraction_bits(&shape->boxes.grid));
    for (int g = 0; g < count; g++)
        particles->containers[g] = (pic_container){
            .quantum = species_of(particles, g)->is_single ? 1 / per_quantum : 0,
            .per_quantum = per_quantum,
            .box = pic_patch_box(shape, g % shape->patches),
            .origin = pic_patch_origin(shape, g % shape->patches),
            .tile_start = pic_device_zeros(&layout->device, particles->tiling.count + 1,
                                           sizeof(uint32_t), err)};
    particles->device_containers =
        pic_device_clone(&layout->device, particles->containers, count, sizeof(pic_container), err);
    if (!layout->device.is_host) {
        create_sort_state(particles, err);
        particles->sum_buffer = pic_pinned_alloc(&layout->device, 1, sizeof(pic_sum_buffer), err);
    }
    return err->status;
}

/* For each particle in pic_stored_array's k-th; 0 if the species lacks it. */
static size_t array_bytes(const pic_species *species, int dims, int k)
{
    const bool has_it = k < 3 ? k < dims : k < 6 || k >= 9 || species->has_paths;
    return !has_it ? 0 : pic_is_wide_array(k, species->is_single) ? 8 : 4;
}

size_t pic_particle_bytes(const pic_species *species, int dims)
{
    size_t bytes = 0;
    for (int k = 0; k < PIC_STORED_ARRAYS; k++)
        bytes += array_bytes(species, dims, k);
    return bytes;
}

double pic_particles_memory(const pic_particles *particles)
{
    const int dims = particles->layout->shape.boxes.grid.dims;
    uint64_t bytes = particles->scratch_capacity * PIC_SORT_BYTES;
    for (int g = 0; g < particles->container_count; g++)
        bytes += particles->containers[g].capacity *
                 (pic_particle_bytes(species_of(particles, g), dims) +
                  particles->containers[g].extra_count * sizeof(double));
    return (double)bytes + particles->most_spare_bytes;
}

static void free_attributes(const pic_device *device, pic_container *container)
{
    for (int k = 0; k < PIC_STORED_ARRAYS; k++)
        pic_device_free(device, *pic_stored_array(container, k));
    pic_device_free(device, container->extra);
}

void pic_particles_release_spare(pic_particles *particles)
{
    free_attributes(&particles->layout->device, &particles->spare);
    particles->spare = (pic_container){0};
}

/* The spare arrays must never be the reason that another allocation fails. So they are given up
 * whenever a container grows, and are taken only if the device then still has room for all
 * particles once more, as a rebalancing needs, and for the meshes of an output. */
bool pic_particles_reserve_spare(pic_particles *particles)
{
    enum { ROOM_FOR_NODE = 512, LEAST_ROOM = 4 << 20 }; /* bytes */
    pic_container *spare = &particles->spare;
    if (spare->capacity || particles->spare_is_refused)
        return spare->capacity;
    const pic_shape *shape = &particles->layout->shape;
    pic_device device = particles->layout->device;
    device.spill = NULL;
    pic_species widest = {0};
    for (int s = 0; s < particles->species_count; s++) {
        widest.has_paths |= particles->species[s].has_paths;
        widest.is_single = particles->species[s].is_single; /* all have one precision */
    }

    pic_error refusal = {0};
    const uint64_t capacity = particles->scratch_capacity;
    const double bytes = (double)(capacity * pic_particle_bytes(&widest, shape->boxes.grid.dims));
    const double others = pic_particles_memory(particles) - particles->most_spare_bytes;
    particles->spare_is_refused =
        pic_device_room(&device) <
        bytes + others + (double)shape->nodes * ROOM_FOR_NODE + LEAST_ROOM;
    if (particles->spare_is_refused)
        return false;
    for (int k = 0; k < PIC_STORED_ARRAYS && !refusal.status; k++)
        if (array_bytes(&widest, shape->boxes.grid.dims, k))
            *pic_stored_array(spare, k) = pic_device_alloc(
                &device, capacity, array_bytes(&widest, shape->boxes.grid.dims, k), &refusal);
    if (refusal.status) {
        pic_particles_release_spare(particles);
        particles->spare_is_refused = true;
        return false;
    }
    spare->capacity = capacity;
    particles->most_spare_bytes = bytes;
    pic_upload(&device, &particles->sort_state->spare, spare, sizeof *spare);
    return true;
}

void pic_particles_release(pic_particles *particles, int container)
{
    pic_container *g = &particles->containers[container];
    free_attributes(&particles->layout->device, g);
    *g = (pic_container){.quantum = g->quantum,
                         .per_quantum = g->per_quantum,
                         .tile_start = g->tile_start,
                         .box = g->box,
                         .origin = g->origin};
}

void pic_particles_destroy(pic_particles *particles)
{
    if (!particles->layout)
        return;
    const pic_device *device = &particles->layout->device;
    for (int g = 0; g < particles->container_count; g++) {
        pic_particles_release(particles, g);
        pic_device_free(device, particles->containers[g].tile_start);
    }
    pic_device_free(device, particles->device_containers);
    pic_device_free(device, particles->destination);
    pic_device_free(device, particles->spare_attribute);
    pic_device_free(device, particles->sort_state);
    pic_particles_release_spare(particles);
    pic_pinned_free(device, particles->sum_buffer);
    free(particles->containers);
    free(particles->disorder);
    *particles = (pic_particles){0};
}

static pic_status grow(const pic_device *device, void **array, uint64_t kept, uint64_t capacity,
                       size_t size, pic_error *err)
{
    void *larger = pic_device_alloc(device, capacity, size, err);
    if (!larger)
        return err->status;
    pic_device_copy(device, larger, *array, kept * size);
    pic_device_free(device, *array);
    *array = larger;
    return PIC_OK;
}

pic_status pic_particles_reserve(pic_particles *particles, int container, uint64_t count,
                                 pic_error *err)
{
    pic_container *g = &particles->containers[container];
    if (count <= g->capacity)
        return PIC_OK;
    if (count > MOST_IN_CONTAINER)
        return pic_fail(err, PIC_ERR_MEMORY,
                        "one box would hold %.3g particles of one species, and the limit is 2^31; "
                        "use more ranks or a smaller grid.max_box",
                        (double)count);

    pic_particles_release_spare(particles);

    /* One attribute at a time, so that growing needs little more memory than the result. */
    const pic_device *device = &particles->layout->device;
    const uint64_t capacity =
        pic_min((int64_t)(count + count / 8 + 256), (int64_t)MOST_IN_CONTAINER);
    const int dims = particles->layout->shape.boxes.grid.dims;
    pic_status status = PIC_OK;
    for (int k = 0; k < PIC_STORED_ARRAYS && status == PIC_OK; k++) {
        const size_t size = array_bytes(species_of(particles, container), dims, k);
        if (size)
            status = grow(device, pic_stored_array(g, k), g->count, capacity, size, err);
    }
    if (status == PIC_OK)
        g->capacity = capacity;
    pic_particles_publish(particles, container);
    return status;
}

pic_status pic_particles_widen(pic_particles *particles, int container, int attributes,
                               pic_error *err)
{
    pic_container *g = &particles->containers[container];
    pic_particles_release_spare(particles);
    g->extra =
        pic_device_zeros(&particles->layout->device, g->capacity * attributes, sizeof(double), err);
    g->extra_count = g->extra ? attributes : 0;
    pic_particles_publish(particles, container);
    return err->status;
}

void pic_particles_publish(const pic_particles *particles, int container)
{
    pic_upload(&particles->layout->device, &particles->device_containers[container],
               &particles->containers[container], sizeof(pic_container));
}

int64_t pic_particles_alive(const pic_particles *particles, int species)
{
    const int patches = particles->layout->shape.patches;
    int64_t alive = 0;
    for (int g = species * patches; g < (species + 1) * patches; g++)
        alive += (int64_t)particles->containers[g].count - particles->disorder[g].invalid;
    return alive;
}
