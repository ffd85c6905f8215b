#include "particles/particles.h"

#include <stdlib.h>

#include "core/device_memory.h"
#include "core/prefix_sum.h"
#include "particles/moment_sums.h"
#include "particles/sort_by_teams.h"

/* Indices within a group are 32-bit. */
static const uint64_t MOST_IN_GROUP = INT32_MAX;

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

/* The counts of the tiles are followed by the scratch for their scan. */
static void create_sort_state(pic_particles *particles, pic_error *err)
{
    const size_t bytes = sizeof(pic_sort_state) +
                         (particles->tiling.count + 1 + PIC_SCAN_SCRATCH) * sizeof(uint32_t);
    pic_sort_state *state = pic_alloc(bytes, 1, err);
    if (state) {
        state->tiling = particles->tiling;
        particles->sort_state = pic_device_clone(&particles->layout->device, state, bytes, 1, err);
    }
    free(state);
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
                                 .groups = pic_alloc(count, sizeof(pic_group), err),
                                 .wear = pic_alloc(count, sizeof(pic_group_wear), err)};
    PIC_TRY(err->status);
    particles->group_count = count;
    for (int g = 0; g < count; g++)
        particles->groups[g] =
            (pic_group){.box = pic_patch_box(shape, g % shape->patches),
                        .origin = pic_patch_origin(shape, g % shape->patches),
                        .tile_start = pic_device_zeros(&layout->device, particles->tiling.count + 1,
                                                       sizeof(uint32_t), err)};
    particles->device_groups =
        pic_device_clone(&layout->device, particles->groups, count, sizeof(pic_group), err);
    if (!layout->device.is_host) {
        create_sort_state(particles, err);
        particles->sum_buffer = pic_pinned_alloc(&layout->device, 1, sizeof(pic_sum_buffer), err);
    }
    return err->status;
}

static const pic_species *species_of(const pic_particles *particles, int group)
{
    return &particles->species[group / particles->layout->shape.patches];
}

int pic_wide_columns(pic_group *group, int dims, bool has_paths,
                     void **columns[PIC_MOST_WIDE_COLUMNS])
{
    int count = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (axis < dims)
            columns[count++] = (void **)&group->x[axis];
        columns[count++] = (void **)&group->v[axis];
        if (has_paths)
            columns[count++] = (void **)&group->path[axis];
    }
    columns[count++] = (void **)&group->weight;
    columns[count++] = (void **)&group->id;
    return count;
}

size_t pic_particle_bytes(const pic_species *species, int dims)
{
    return (dims + 5 + 3 * species->has_paths) * sizeof(double) + sizeof(uint32_t);
}

double pic_particles_memory(const pic_particles *particles)
{
    const int dims = particles->layout->shape.boxes.grid.dims;
    uint64_t bytes = particles->scratch_capacity * PIC_SORT_BYTES;
    for (int g = 0; g < particles->group_count; g++)
        bytes +=
            particles->groups[g].capacity * (pic_particle_bytes(species_of(particles, g), dims) +
                                             particles->groups[g].further_count * sizeof(double));
    return (double)bytes + particles->most_spare_bytes;
}

static void free_columns(const pic_device *device, pic_group *group)
{
    void **columns[PIC_MOST_WIDE_COLUMNS];
    for (int c = pic_wide_columns(group, 3, true, columns); c-- > 0;)
        pic_device_free(device, *columns[c]);
    pic_device_free(device, group->due);
    pic_device_free(device, group->further);
}

void pic_particles_release_spare(pic_particles *particles)
{
    free_columns(&particles->layout->device, &particles->spare);
    particles->spare = (pic_group){0};
}

/* The spare columns must never be the reason that another allocation fails. So they are given up
 * whenever a group grows, and are taken only if the device then still has room for all particles
 * once more, as a rebalancing needs, and for the meshes of an output. */
bool pic_particles_reserve_spare(pic_particles *particles)
{
    enum { ROOM_FOR_NODE = 512, LEAST_ROOM = 4 << 20 }; /* bytes */
    pic_group *spare = &particles->spare;
    if (spare->capacity || particles->spare_is_refused)
        return spare->capacity;
    const pic_shape *shape = &particles->layout->shape;
    pic_device device = particles->layout->device;
    device.spill = NULL;
    pic_species widest = {0};
    for (int s = 0; s < particles->species_count; s++)
        widest.has_paths |= particles->species[s].has_paths;

    pic_error refusal = {0};
    const uint64_t capacity = particles->scratch_capacity;
    const double bytes = (double)(capacity * pic_particle_bytes(&widest, shape->boxes.grid.dims));
    const double others = pic_particles_memory(particles) - particles->most_spare_bytes;
    particles->spare_is_refused =
        pic_device_room(&device) <
        bytes + others + (double)shape->nodes * ROOM_FOR_NODE + LEAST_ROOM;
    if (particles->spare_is_refused)
        return false;
    void **columns[PIC_MOST_WIDE_COLUMNS];
    const int wide = pic_wide_columns(spare, shape->boxes.grid.dims, widest.has_paths, columns);
    for (int c = 0; c < wide && !refusal.status; c++)
        *columns[c] = pic_device_alloc(&device, capacity, sizeof(double), &refusal);
    if (!refusal.status)
        spare->due = pic_device_alloc(&device, capacity, sizeof *spare->due, &refusal);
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

void pic_particles_release(pic_particles *particles, int group)
{
    pic_group *g = &particles->groups[group];
    free_columns(&particles->layout->device, g);
    *g = (pic_group){.tile_start = g->tile_start, .box = g->box, .origin = g->origin};
}

void pic_particles_destroy(pic_particles *particles)
{
    if (!particles->layout)
        return;
    const pic_device *device = &particles->layout->device;
    for (int g = 0; g < particles->group_count; g++) {
        pic_particles_release(particles, g);
        pic_device_free(device, particles->groups[g].tile_start);
    }
    pic_device_free(device, particles->device_groups);
    pic_device_free(device, particles->destination);
    pic_device_free(device, particles->spare_column);
    pic_device_free(device, particles->sort_state);
    pic_particles_release_spare(particles);
    pic_pinned_free(device, particles->sum_buffer);
    free(particles->groups);
    free(particles->wear);
    *particles = (pic_particles){0};
}

static pic_status grow(const pic_device *device, void **column, uint64_t kept, uint64_t capacity,
                       size_t size, pic_error *err)
{
    void *larger = pic_device_alloc(device, capacity, size, err);
    if (!larger)
        return err->status;
    pic_device_copy(device, larger, *column, kept * size);
    pic_device_free(device, *column);
    *column = larger;
    return PIC_OK;
}

pic_status pic_particles_reserve(pic_particles *particles, int group, uint64_t count,
                                 pic_error *err)
{
    pic_group *g = &particles->groups[group];
    if (count <= g->capacity)
        return PIC_OK;
    if (count > MOST_IN_GROUP)
        return pic_fail(err, PIC_ERR_MEMORY,
                        "one box would hold %.3g particles of one species, and the limit is 2^31; "
                        "use more ranks or a smaller grid.max_box",
                        (double)count);

    pic_particles_release_spare(particles);

    /* One column at a time, so that growing needs little more memory than the result. */
    const pic_device *device = &particles->layout->device;
    const uint64_t capacity = pic_min((int64_t)(count + count / 8 + 256), (int64_t)MOST_IN_GROUP);
    void **columns[PIC_MOST_WIDE_COLUMNS];
    const int wide = pic_wide_columns(g, particles->layout->shape.boxes.grid.dims,
                                      species_of(particles, group)->has_paths, columns);
    pic_status status = grow(device, (void **)&g->due, g->count, capacity, sizeof *g->due, err);
    for (int c = 0; c < wide && status == PIC_OK; c++)
        status = grow(device, columns[c], g->count, capacity, sizeof(double), err);
    if (status == PIC_OK)
        g->capacity = capacity;
    pic_particles_publish(particles, group);
    return status;
}

pic_status pic_particles_widen(pic_particles *particles, int group, int columns, pic_error *err)
{
    pic_group *g = &particles->groups[group];
    pic_particles_release_spare(particles);
    g->further =
        pic_device_zeros(&particles->layout->device, g->capacity * columns, sizeof(double), err);
    g->further_count = g->further ? columns : 0;
    pic_particles_publish(particles, group);
    return err->status;
}

void pic_particles_publish(const pic_particles *particles, int group)
{
    pic_upload(&particles->layout->device, &particles->device_groups[group],
               &particles->groups[group], sizeof(pic_group));
}

int64_t pic_particles_alive(const pic_particles *particles, int species)
{
    const int patches = particles->layout->shape.patches;
    int64_t alive = 0;
    for (int g = species * patches; g < (species + 1) * patches; g++)
        alive += (int64_t)particles->groups[g].count - particles->wear[g].tombstones;
    return alive;
}
