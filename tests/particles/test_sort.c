/* The sort by tile. It needs no other rank, so its layout is a shape and a device alone. */
#include <math.h>
#include <omp.h>

#include "grids.h"
#include "particles/rounding.h"

/* A container with the same box, count and attributes, in host memory. */
static pic_container host_container(const pic_container *like)
{
    pic_container container = *like;
    for (int k = 0; k < PIC_STORED_ARRAYS; k++)
        if (*pic_stored_array(&container, k))
            *pic_stored_array(&container, k) = test_calloc(container.count + 1, sizeof(double));
    return container;
}

static void free_host_container(pic_container *container)
{
    for (int k = 0; k < PIC_STORED_ARRAYS; k++)
        if (*pic_stored_array(container, k))
            test_free(*pic_stored_array(container, k));
}

static void copy_container(void (*copy)(const pic_device *, void *, const void *, size_t),
                           const pic_device *device, pic_container *to, pic_container *from)
{
    for (int k = 0; k < PIC_STORED_ARRAYS; k++)
        if (*pic_stored_array(from, k))
            copy(device, *pic_stored_array(to, k), *pic_stored_array(from, k),
                 from->count * (pic_is_wide_array(k, pic_is_single(from)) ? 8 : 4));
}

/* All of a particle follows from its id. */
static pic_particle particle_named(uint64_t id, const pic_container *container, int dims,
                                   double dead_share)
{
    const pic_box *box = &container->box;
    uint64_t seed = id;
    pic_particle p = {.id = id, .next_collision = (uint32_t)draw_bits(&seed)};
    p.weight = draw_between(&seed, 0, 1) < dead_share ? 0 : draw_between(&seed, 1, 2);
    for (int axis = 0; axis < 3; axis++) {
        p.x[axis] = axis < dims ? box->lo[axis] + draw_between(&seed, 0, box->cells[axis]) : 0;
        p.v[axis] = p.weight > 0 ? draw_between(&seed, -1, 1) : 0;
    }
    if (pic_is_single(container)) {
        pic_round_position(container, p.x, (pic_dither){0}, dims);
        pic_round_velocity(p.v, (pic_dither){0}, 3);
    }
    return p;
}

/* Returns how many of them are alive. */
static int fill_container(pic_particles *particles, int g, int count, double dead_share)
{
    const int dims = particles->layout->shape.boxes.grid.dims;
    pic_container *container = &particles->containers[g];
    assert_int_equal(pic_particles_reserve(particles, g, count, &(pic_error){0}), PIC_OK);
    container->count = count;
    pic_container host = host_container(container);
    int alive = 0;
    for (int i = 0; i < count; i++) {
        const pic_particle p = particle_named(i, container, dims, dead_share);
        pic_put_particle(&host, i, &p, dims);
        alive += p.weight > 0;
    }
    copy_container(pic_upload, &particles->layout->device, container, &host);
    free_host_container(&host);
    particles->disorder[g].invalid = count - alive;
    pic_particles_publish(particles, g);
    return alive;
}

/* The coordinate that a sort goes by. */
static double sorted_by(const pic_particle *p, const pic_box *box, int axis, double cells_per_speed)
{
    const double x = p->x[axis] + p->v[axis] * cells_per_speed;
    return isnan(x) || x < box->lo[axis] ? box->lo[axis]
                                         : fmin(x, box->lo[axis] + box->cells[axis] - 1);
}

static void check_sorted(pic_particles *particles, int g, int count, double dead_share,
                         const double ahead[3])
{
    const pic_device *device = &particles->layout->device;
    const pic_tiling *tiling = &particles->tiling;
    const int dims = particles->layout->shape.boxes.grid.dims;
    pic_container *container = &particles->containers[g], host = host_container(container),
                  published;
    uint32_t *start = test_calloc(tiling->count + 1, sizeof *start);
    bool *seen = test_calloc(count + 1, sizeof *seen);
    copy_container(pic_download, device, &host, container);
    pic_download(device, start, container->tile_start, (tiling->count + 1) * sizeof *start);
    pic_download(device, &published, &particles->device_containers[g], sizeof published);
    assert_int_equal(published.count, container->count);
    assert_memory_equal(&published, container, offsetof(pic_container, extra)); /* the arrays */
    assert_int_equal(start[0], 0);
    assert_int_equal(start[tiling->count], container->count);

    for (int tile = 0; tile < tiling->count; tile++) {
        assert_in_range(start[tile + 1], start[tile], container->count);
        for (uint32_t i = start[tile]; i < start[tile + 1]; i++) {
            const pic_particle p = pic_particle_at(&host, i, 0, dims);
            const pic_particle original = particle_named(p.id, container, dims, dead_share);
            assert_true(p.id < (uint64_t)count && !seen[p.id] && p.weight > 0);
            seen[p.id] = true;
            assert_memory_equal(&p, &original, sizeof p);
            for (int axis = 0; axis < dims; axis++) {
                const double within = sorted_by(&p, &container->box, axis, ahead[axis]) -
                                      pic_tile_corner(tiling, &container->box, tile, axis);
                assert_true(within >= 0 && within < 1 << tiling->shift);
            }
        }
    }
    test_free(start);
    test_free(seen);
    free_host_container(&host);
}

typedef struct {
    int dims, count;
    double dead_share, cells_per_speed[3];
    bool is_single;
    bool is_smaller;  /* than another container, so that it cannot swap with the spare arrays */
    bool lacks_spare; /* as on a full device */
} sort_case;

static void check_sort(uint64_t *seed, sort_case c)
{
    const pic_boxes boxes = draw_boxes(seed, c.dims, c.dims == 1 ? 2000 : 30, 1);
    const pic_layout layout = {.device = pic_device_open(0), .shape = pic_shape_of_rank(&boxes, 0)};
    const pic_species species[2] = {{.mass = 1, .is_single = c.is_single},
                                    {.mass = 2, .is_single = c.is_single}};
    pic_error err = {0};
    pic_particles particles;
    assert_int_equal(
        pic_particles_create(&particles, &layout, species, 2, 1 << draw_below(seed, 4), &err),
        PIC_OK);
    particles.spare_is_refused = c.lacks_spare;
    const int g = draw_below(seed, layout.shape.patches), other = g + layout.shape.patches;
    const int others = c.count + (c.is_smaller ? 100 : 0);
    const int alive = fill_container(&particles, g, c.count, c.dead_share);
    fill_container(&particles, other, others, 0);
    for (int pass = 0; pass < 2; pass++) { /* the second starts in order */
        assert_int_equal(pic_particles_sort(&particles, other, &err), PIC_OK);
        assert_int_equal(pic_particles_sort_ahead(&particles, g, c.cells_per_speed, &err), PIC_OK);
        assert_int_equal(particles.containers[g].count, alive);
        assert_int_equal(pic_particles_alive(&particles, 0), alive);
        check_sorted(&particles, g, c.count, c.dead_share, c.cells_per_speed);
        check_sorted(&particles, other, others, 0, (double[3]){0});
    }
    assert_int_equal(particles.spare.capacity > 0,
                     !layout.device.is_host && !c.lacks_spare && others > 0);
    pic_particles_destroy(&particles);
}

TEST(sorting_keeps_the_living_and_orders_them_by_tile)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 24; trial++) {
        omp_set_num_threads(1 + trial % 4);
        check_sort(&seed, (sort_case){.dims = 1 + trial % 3,
                                      .count = 1 + draw_below(&seed, 20000),
                                      .dead_share = trial < 12 ? 0 : 0.3,
                                      .is_single = trial / 6 % 2,
                                      .is_smaller = trial % 2,
                                      .lacks_spare = trial % 5 == 4});
    }
}

TEST(a_container_may_be_empty_single_or_all_invalid)
{
    uint64_t seed = 2;
    for (int dims = 1; dims <= 3; dims++) {
        check_sort(&seed, (sort_case){.dims = dims});
        check_sort(&seed, (sort_case){.dims = dims, .count = 1});
        check_sort(
            &seed,
            (sort_case){.dims = dims, .count = 5000, .dead_share = 1, .is_smaller = dims == 2});
    }
}

TEST(a_sort_looks_ahead_within_the_box)
{
    uint64_t seed = 3;
    for (int dims = 1; dims <= 3; dims++) {
        check_sort(&seed, (sort_case){.dims = dims,
                                      .count = 5000,
                                      .dead_share = 0.1,
                                      .cells_per_speed = {4, -2, 8}});
        check_sort(
            &seed,
            (sort_case){.dims = dims, .count = 3000, .cells_per_speed = {NAN, 1e300, INFINITY}});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_keeps_the_living_and_orders_them_by_tile),
        cmocka_unit_test(a_container_may_be_empty_single_or_all_invalid),
        cmocka_unit_test(a_sort_looks_ahead_within_the_box),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
