/* Particle storage: a container for each species and box, with one device array for each attribute.
 *
 * A particle that is absorbed, attached or sent elsewhere stays behind as an invalid particle: of
 * weight 0, at rest, and inside the box. A sort removes those, and orders the rest by tile. */
#pragma once

#include "core/constants.h"
#include "fields/layout.h"

typedef struct {
    char name[PIC_NAME_SIZE];
    double charge, mass;      /* C, kg */
    int push_every;           /* steps; 0 if frozen */
    bool reflects[PIC_WALLS]; /* else the wall absorbs it */
    bool has_paths;           /* it keeps each particle's displacement */
    bool is_single;           /* see pic_container */
    double per_c2;            /* 1/c^2 if relativistic, when its velocities are gamma v; else 0 */
} pic_species;

/* A weight's sign is also the particle's state, so that the push loads no attribute for that. */
PIC_INLINE bool pic_is_live(double weight)
{
    return weight > 0;
}

/** Gone. It adds nothing to a weighted sum, so a loop need not test for it. */
PIC_INLINE bool pic_is_invalid(double weight)
{
    return weight == 0;
}

/** Waiting for room in a particle buffer, and only within a step. See pic_defer. */
PIC_INLINE bool pic_is_deferred(double weight)
{
    return weight < 0;
}

/** Surface charge travels as particles do, since its place may belong to another rank. */
typedef enum {
    PIC_RECORD_PARTICLE,
    PIC_RECORD_ABSORBED_CHARGE, /* that a particle has brought to a dielectric */
    PIC_RECORD_EMITTED_CHARGE,  /* that a particle has taken from one */
} pic_record_kind;

/** One particle outside its container. In a buffer, a message or a file it is called a record. */
typedef struct {
    double x[3];   /* in cells from the grid's origin; 0 past the grid's dimensions */
    double v[3];   /* m/s, half a push behind the position */
    double weight; /* real particles (per m^2 in 1D, per m in 2D) */
    uint64_t id;
    uint32_t next_collision; /* the low bits of the next push on which it may collide */
    int species : 24;
    pic_record_kind kind : 8;
    double path[3]; /* m that it and its ancestors have moved; only pic_get_path sets it */
} pic_particle;
_Static_assert(sizeof(pic_particle) == 96, "the kind must add no byte to a message");

/** Has a buffer's readers skip a record. */
PIC_INLINE void pic_invalidate_record(pic_particle *record)
{
    record->weight = 0;
}

/** The particles of one species in one box.
 *
 *  In single precision a velocity is a float, and a position is in fixed point: the number n stands
 *  for n + 1/2 quanta. Only the storage differs. pic_position and pic_velocity read either kind. */
typedef struct {
    union {
        double *x[3];
        int32_t *fixed_x[3];
    };
    union {
        double *v[3];
        float *single_v[3];
    };
    double quantum, per_quantum; /* the first is 2^-k cells, or 0 in double precision */
    double *weight;
    double *path[3]; /* NULLs unless the species has paths */
    uint64_t *id;
    uint32_t *next_collision;
    double *extra; /* from pic_particles_widen: attributes that lie `capacity` apart */
    int extra_count;
    /* Tile t's particles start here, as of the last sort; later arrivals follow the last tile.
     * A particle may be anywhere in the box, whichever tile holds it. */
    uint32_t *tile_start;
    uint64_t count, capacity; /* invalid particles included */
    pic_box box;
    int64_t origin; /* pic_patch_origin */
} pic_container;

/** Tiles are cubes of 2^shift cells, numbered within their box with x fastest. */
typedef struct {
    int shift;
    int across[3];
    int count;
} pic_tiling;

/** What has happened to a container since its last sort. Only the host knows it. */
typedef struct {
    int64_t invalid;
    double waste; /* work that disorder has cost, in pushes */
    int64_t pushes;
} pic_disorder;

typedef struct pic_sort_state pic_sort_state;
typedef struct pic_sum_buffer pic_sum_buffer;

typedef struct {
    const pic_layout *layout;
    int species_count, container_count;
    const pic_species *species;
    pic_tiling tiling;
    pic_container *containers; /* species by species, then patch by patch */
    pic_container *device_containers;
    pic_disorder *disorder;

    /* Room for sorting the largest container. */
    uint32_t *destination;
    uint64_t *spare_attribute;
    uint64_t scratch_capacity;
    int64_t sorts;

    /* Only on a device. With spare arrays, a sort moves all attributes in one launch. */
    pic_sort_state *sort_state;
    pic_container spare;   /* empty, or of scratch_capacity */
    bool spare_is_refused; /* the device is too full for it */
    double most_spare_bytes;

    pic_sum_buffer *sum_buffer; /* pinned, and only for a device; see moment_sums.h */
} pic_particles;

/** Keeps `species`. Not collective. Destroy it even after a failure. */
pic_status pic_particles_create(pic_particles *particles, const pic_layout *layout,
                                const pic_species *species, int species_count, int tile_cells,
                                pic_error *err);
void pic_particles_destroy(pic_particles *particles);

/** Makes room for `count` particles in a container, and some more. Not collective. */
pic_status pic_particles_reserve(pic_particles *particles, int container, uint64_t count,
                                 pic_error *err);

/** Gives a container extra attributes, zeroed. They follow its particles through a sort, but no
 * particle may enter the container afterwards. Not collective. */
pic_status pic_particles_widen(pic_particles *particles, int container, int attributes,
                               pic_error *err);

/** Frees a container's arrays, and leaves it empty. */
void pic_particles_release(pic_particles *particles, int container);

/** Updates the device's copy of a container, after the host has changed it. */
void pic_particles_publish(const pic_particles *particles, int container);

/** Live particles of a species on this rank. */
int64_t pic_particles_alive(const pic_particles *particles, int species);

/** Removes the invalid particles, and orders the rest by tile. No result depends on the order. */
pic_status pic_particles_sort(pic_particles *particles, int container, pic_error *err);

/** The same by the tile of x + v * cells_per_speed, clamped to the box, so that a particle stays
 *  near its tile for longer. */
pic_status pic_particles_sort_ahead(pic_particles *particles, int container,
                                    const double cells_per_speed[3], pic_error *err);

/** Allocates the spare arrays, unless they would leave the device short of memory. Returns whether
 *  they are there. */
bool pic_particles_reserve_spare(pic_particles *particles);
void pic_particles_release_spare(pic_particles *particles);

/** Sorts every container that holds invalid particles. */
pic_status pic_particles_compact(pic_particles *particles, pic_error *err);

enum { PIC_STORED_ARRAYS = 12 }; /* the extra attributes are not among them */

/** Where a container keeps its array k, which is NULL if it lacks that attribute. */
PIC_INLINE void **pic_stored_array(pic_container *container, int k)
{
    return k < 3     ? (void **)&container->x[k]
           : k < 6   ? (void **)&container->v[k - 3]
           : k < 9   ? (void **)&container->path[k - 6]
           : k == 9  ? (void **)&container->weight
           : k == 10 ? (void **)&container->id
                     : (void **)&container->next_collision;
}

/** Whether array k has 8 bytes for each particle, or else 4. */
PIC_INLINE bool pic_is_wide_array(int k, bool is_single)
{
    return k < 6 ? !is_single : k < 11;
}

/** The bits of a fixed-point position that count fractions of a cell, out of 31. */
int pic_fraction_bits(const pic_grid *grid);
enum { PIC_LEAST_FRACTION_BITS = 14 };

/** Device bytes for each particle, without slack or scratch. */
size_t pic_particle_bytes(const pic_species *species, int dims);
enum { PIC_SORT_BYTES = sizeof(uint32_t) + sizeof(uint64_t) };

/** The device bytes that all containers hold, slack and scratch included, with the spare arrays at
 *  their largest. It never falls. */
double pic_particles_memory(const pic_particles *particles);

PIC_INLINE bool pic_is_single(const pic_container *container)
{
    return container->quantum != 0;
}

/** The sign is no part of the position; see pic_is_unmoved. */
PIC_INLINE double pic_from_fixed(int32_t fixed, double quantum)
{
    return ((fixed & INT32_MAX) + 0.5) * quantum;
}

/** For a position in the grid, which stays in its cell. */
PIC_INLINE int32_t pic_to_fixed(double x, double per_quantum)
{
    return (int32_t)(x * per_quantum);
}

/* These two let a kernel make the precision a constant. */
PIC_INLINE double pic_position_as(const pic_container *container, int axis, int64_t i,
                                  bool is_single)
{
    return is_single ? pic_from_fixed(container->fixed_x[axis][i], container->quantum)
                     : container->x[axis][i];
}

PIC_INLINE double pic_velocity_as(const pic_container *container, int axis, int64_t i,
                                  bool is_single)
{
    return is_single ? container->single_v[axis][i] : container->v[axis][i];
}

PIC_INLINE double pic_position(const pic_container *container, int axis, int64_t i)
{
    return pic_position_as(container, axis, i, pic_is_single(container));
}

PIC_INLINE double pic_velocity(const pic_container *container, int axis, int64_t i)
{
    return pic_velocity_as(container, axis, i, pic_is_single(container));
}

PIC_INLINE void pic_set_velocity(const pic_container *container, int axis, int64_t i, double v)
{
    if (pic_is_single(container))
        container->single_v[axis][i] = (float)v;
    else
        container->v[axis][i] = v;
}

/** Sets 0 for a position past the grid's dimensions. */
PIC_INLINE void pic_get_motion(const pic_container *container, int64_t i, int dims, double x[3],
                               double v[3])
{
    if (pic_is_single(container)) {
        for (int axis = 0; axis < 3; axis++) {
            x[axis] = axis < dims ? pic_position_as(container, axis, i, true) : 0;
            v[axis] = container->single_v[axis][i];
        }
        return;
    }
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = axis < dims ? container->x[axis][i] : 0;
        v[axis] = container->v[axis][i];
    }
}

PIC_INLINE pic_particle pic_particle_at(const pic_container *container, int64_t i, int species,
                                        int dims)
{
    pic_particle p = {.weight = container->weight[i],
                      .id = container->id[i],
                      .next_collision = container->next_collision[i],
                      .species = species};
    pic_get_motion(container, i, dims, p.x, p.v);
    return p;
}

PIC_INLINE void pic_put_particle(const pic_container *container, int64_t i, const pic_particle *p,
                                 int dims)
{
    const bool is_single = pic_is_single(container);
    for (int axis = 0; axis < 3 && is_single; axis++) {
        if (axis < dims)
            container->fixed_x[axis][i] = pic_to_fixed(p->x[axis], container->per_quantum);
        container->single_v[axis][i] = (float)p->v[axis];
    }
    for (int axis = 0; axis < 3 && !is_single; axis++) {
        if (axis < dims)
            container->x[axis][i] = p->x[axis];
        container->v[axis][i] = p->v[axis];
    }
    container->weight[i] = p->weight;
    container->id[i] = p->id;
    container->next_collision[i] = p->next_collision;
}

PIC_INLINE void pic_mark_invalid(const pic_container *container, int64_t i, int dims)
{
    const pic_particle invalid = {
        .x = {container->box.lo[0], container->box.lo[1], container->box.lo[2]}};
    pic_put_particle(container, i, &invalid, dims);
}

/* Paths are apart from the rest, so that a run without them pays nothing. */
PIC_INLINE void pic_get_path(const pic_container *container, int64_t i, pic_particle *p)
{
    for (int axis = 0; axis < 3; axis++)
        p->path[axis] = container->path[0] ? container->path[axis][i] : 0;
}

PIC_INLINE void pic_put_path(const pic_container *container, int64_t i, const pic_particle *p)
{
    for (int axis = 0; axis < 3 && container->path[0]; axis++)
        container->path[axis][i] = p->path[axis];
}

/** The box that holds a position inside the grid. */
PIC_INLINE int pic_box_of_position(const pic_boxes *boxes, const double x[3])
{
    const int cell[3] = {(int)x[0], (int)x[1], (int)x[2]};
    return boxes->count == 1 ? 0 : pic_box_of_cell(boxes, cell);
}

/** A tile's lowest cell along an axis. */
PIC_INLINE int pic_tile_corner(const pic_tiling *tiling, const pic_box *box, int tile, int axis)
{
    const int stride = (axis > 0 ? tiling->across[0] : 1) * (axis > 1 ? tiling->across[1] : 1);
    return box->lo[axis] + (tile / stride % tiling->across[axis] << tiling->shift);
}
