#include <math.h>
#include <stdlib.h>

#include "diagnostics/look.h"

static int64_t volume_bins(const pic_diagnostic_options *options)
{
    int64_t bins = 0;
    for (int k = 0; k < options->distribution_count; k++)
        if (options->distributions[k].histogram.surface == PIC_NO_SURFACE)
            bins += options->distributions[k].histogram.energies + 1;
    return bins;
}

pic_status pic_sampler_create(pic_sampler *sampler, const pic_diagnostic_options *options,
                              const pic_layout *layout, pic_error *err)
{
    const pic_device *device = &layout->device;
    const int64_t bins = volume_bins(options);
    *sampler = (pic_sampler){.options = options};
    if (!bins && !pic_wants_moments(options))
        return PIC_OK;
    sampler->look = pic_device_alloc(device, 1, sizeof *sampler->look, err);
    sampler->histograms = pic_device_zeros(device, bins + 1, sizeof(uint64_t), err);
    if (pic_wants_moments(options))
        sampler->counts = pic_multifab_vectors(layout, PIC_TERM_WIDTH, err);
    if (sampler->counts.values && pic_is_replicated(layout) && !device->mpi_reaches)
        sampler->staging =
            pic_pinned_alloc(device, pic_multifab_size(&sampler->counts), sizeof(uint64_t), err);
    uint32_t *marks = bins ? pic_mark_regions(options, &layout->shape, err) : NULL;
    if (marks)
        sampler->regions = pic_device_clone(device, marks, layout->shape.nodes, sizeof *marks, err);
    free(marks);
    return err->status;
}

void pic_sampler_destroy(pic_sampler *sampler, const pic_device *device)
{
    pic_multifab_free(&sampler->counts);
    pic_pinned_free(device, sampler->staging);
    pic_device_free(device, sampler->regions);
    pic_device_free(device, sampler->histograms);
    pic_device_free(device, sampler->look);
    *sampler = (pic_sampler){0};
}

/* The largest magnitude. With `flags`, the values are vectors on nodes, and ghosts do not count. */
static double largest(const pic_device *device, const double *values, int64_t count,
                      const uint8_t *flags, int width)
{
    const int shift = __builtin_ctz(width);
    int64_t most = 0; /* magnitudes order as their bits do, which a vector loop can compare */
#if PIC_OFFLOAD
#pragma omp target teams distribute parallel for device(device->id) is_device_ptr(values, flags)   \
    reduction(max : most)
#else
    (void)device;
#pragma omp parallel for reduction(max : most) if (count > 4096)
#endif
    for (int64_t k = 0; k < count; k++)
        if (!flags || flags[k >> shift] & PIC_NODE_IN_BOX)
            most = pic_max(most, (int64_t)pic_bits(__builtin_fabs(values[k])));
    return pic_from_bits(most);
}

/* A bound on all electric fields together, in V/m. Collective. */
static double strongest_field(const pic_simulation *sim)
{
    const pic_layout *layout = &sim->layout;
    const pic_multifab *fields[2] = {&sim->es.field, &sim->external_e.nodes};
    double most[2] = {0};
    for (int k = 0; k < 2 && fields[k]->values; k++)
        most[k] = largest(&layout->device, fields[k]->values, pic_multifab_size(fields[k]),
                          layout->flags, (int)fields[k]->node_stride);
    MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_DOUBLE, MPI_MAX, layout->comm);
    return sqrt(3) * (most[0] + most[1]) + sqrt(pic_square(sim->external_e.uniform));
}

/* No term then passes the counts of its particle's weight, so the sums fit as deposits do. */
static pic_terms scales_for(const pic_simulation *sim, int s, const pic_motion *motion,
                            double field)
{
    const pic_layout *layout = &sim->layout;
    double fastest = 0;
    for (int g = s * layout->shape.patches; g < (s + 1) * layout->shape.patches; g++)
        for (int axis = 0; axis < 3 && sim->particles.groups[g].count; axis++)
            fastest = fmax(fastest, largest(&layout->device, sim->particles.groups[g].v[axis],
                                            (int64_t)sim->particles.groups[g].count, NULL, 1));
    MPI_Allreduce(MPI_IN_PLACE, &fastest, 1, MPI_DOUBLE, MPI_MAX, layout->comm);
    const double u = sqrt(3) * fastest + fabs(motion->kick) * field;
    const double gamma = pic_gamma(u * u, motion->per_c2), v = u / gamma;
    pic_terms scales = {1, v, v, v, u * v, v * field, gamma, 1};
    for (int k = 0; k < PIC_TERM_WIDTH; k++)
        scales[k] =
            ldexp(sim->advance.rules[s].scale, scales[k] > 1e-30 && k ? -1 - ilogb(scales[k]) : 0);
    return scales;
}

static void list_histograms(const pic_diagnostic_options *options, int species, pic_look *look)
{
    for (int k = 0; k < options->distribution_count; k++) {
        pic_histogram h = options->distributions[k].histogram;
        if (h.species != species || h.surface != PIC_NO_SURFACE)
            continue;
        h.first = look->histogram_size;
        look->histogram_size += h.energies + 1;
        look->region[look->histogram_count] = 1U << k;
        look->histogram[look->histogram_count++] = h;
    }
}

PIC_INLINE void look_at_one(const pic_look *look, const pic_group *group, int64_t i, int dims,
                            bool is_external)
{
    pic_sighting seen;
    pic_sight(look, group, i, dims, is_external, &seen);
    pic_bin_energy(look, &seen, look->histograms, true);
    for (int k = 0; k < 1 << dims && look->counts; k++)
        pic_add_to_node(look->counts, seen.index + pic_corner_offset(k, look->motion.stride),
                        pic_corner_counts(&seen, k, dims));
}

static void look_at_group(const pic_look *look, const pic_particles *particles, int g,
                          pic_error *err)
{
    const pic_device *device = &particles->layout->device;
    const pic_group *group = &particles->device_groups[g];
    const int64_t count = (int64_t)particles->groups[g].count;
    const int dims = particles->layout->shape.boxes.grid.dims;
    if (device->is_host) {
        if (count && !pic_look_by_threads(look, group, dims))
            pic_fail(err, PIC_ERR_MEMORY, "out of host memory for the threads' moments");
        return;
    }
    PIC_KERNEL(device, count, look, group)
    for (int64_t i = 0; i < count; i++) {
#define LOOK(DIMS, IS_EXTERNAL)                                                                    \
    if (group->weight[i] > 0 && dims == (DIMS) && look->motion.is_external == (IS_EXTERNAL))       \
    look_at_one(look, group, i, DIMS, IS_EXTERNAL)
        PIC_EACH_SPECIALISATION(LOOK);
    }
}

/* Adds the counts to the sums and clears them. The total of v . E goes after the histograms. */
static void add_counts(const pic_sampler *sampler, double *one, double *other, int64_t first)
{
    const pic_layout *layout = sampler->counts.layout;
    const pic_look *look = sampler->look;
    const uint8_t *flags = layout->flags;
    const int64_t nodes = layout->shape.nodes;
    const bool is_counted = layout->rank == layout->grid_rank;
    if (pic_is_replicated(layout))
        pic_combine_words(layout, sampler->counts.counts, sampler->staging,
                          pic_multifab_size(&sampler->counts), MPI_UINT64_T);
    pic_multifab_sum_ghosts(&sampler->counts);
    const pic_lanes lanes = pic_lanes_for(&layout->device, nodes);
    PIC_KERNEL(&layout->device, nodes, look, flags, one, other)
    for (int64_t lane = 0; lane < lanes.count; lane++) {
        const pic_terms unit = 1 / look->scale;
        uint64_t work = 0;
        for (int64_t i = lane * lanes.apart; i < pic_lane_end(lanes, lane); i += lanes.step) {
            uint64_t *counts = &look->counts[PIC_TERM_WIDTH * i];
            work += counts[PIC_MOMENT_VE];
            for (int k = 0; k < PIC_MOMENTS && flags[i] & PIC_NODE_OWNED; k++) {
                const double amount = (double)(int64_t)counts[k] * unit[k];
                one[(first + k) * nodes + i] += amount;
                if (other)
                    other[(first + k) * nodes + i] += amount;
                counts[k] = 0;
            }
        }
        if (is_counted)
            pic_atomic_add(&look->histograms[look->histogram_size], work);
    }
}

static void add_totals(const pic_sampler *sampler, const pic_simulation *sim, int s,
                       const pic_look *look, pic_sample_sums sums, uint64_t *totals)
{
    const size_t bytes = (look->histogram_size + 1) * sizeof *totals;
    pic_download(&sim->layout.device, totals, sampler->histograms, bytes);
    pic_device_clear(&sim->layout.device, sampler->histograms, bytes);
    MPI_Allreduce(MPI_IN_PLACE, totals, (int)look->histogram_size + 1, MPI_UINT64_T, MPI_SUM,
                  sim->layout.comm);
    if (sums.power)
        sums.power[s] += (double)(int64_t)totals[look->histogram_size] /
                         look->scale[PIC_MOMENT_VE] * sim->model->species[s].charge;
    for (int k = 0; sums.histograms && k < look->histogram_count; k++) {
        const int place = __builtin_ctz(look->region[k]);
        double *bins = &sums.histograms[sampler->options->distributions[place].histogram.first];
        for (int bin = 0; bin <= look->histogram[k].energies; bin++)
            bins[bin] +=
                (double)totals[look->histogram[k].first + bin] / look->scale[PIC_MOMENT_NUMBER];
    }
}

pic_status pic_sample_particles(const pic_sampler *sampler, const pic_simulation *sim,
                                pic_sample_sums sums, pic_error *err)
{
    const pic_layout *layout = &sim->layout;
    if (!sampler->look)
        return PIC_OK;
    const double field = strongest_field(sim);
    uint64_t *totals = pic_alloc(volume_bins(sampler->options) + 1, sizeof *totals, err);
    for (int s = 0; pic_agree(layout->comm, err) == PIC_OK && s < sim->model->species_count; s++) {
        pic_look look = {.motion = pic_current_motion(&sim->advance, s),
                         .counts =
                             sim->model->species[s].push_every ? sampler->counts.counts : NULL,
                         .regions = sampler->regions,
                         .histograms = sampler->histograms};
        if (sums.histograms)
            list_histograms(sampler->options, s, &look);
        if (!look.counts && !look.histogram_count)
            continue;
        look.scale = scales_for(sim, s, &look.motion, field);
        pic_upload(&layout->device, sampler->look, &look, sizeof look);
        for (int patch = 0; patch < layout->shape.patches; patch++)
            look_at_group(sampler->look, &sim->particles, s * layout->shape.patches + patch, err);
        if (look.counts)
            add_counts(sampler, sums.moments[0], sums.moments[1], (int64_t)s * PIC_MOMENTS);
        add_totals(sampler, sim, s, &look, sums, totals);
    }
    free(totals);
    return err->status;
}
