/* Exact sums of some terms over a species' particles, which therefore have no order. A file
 * includes this after particles/moment_sums.h, and after it has defined:
 *
 *      SUMS            the number of terms
 *      sum_input       a type of whole words, with all else that the terms depend on
 *      terms_of(const sum_input *, container, i, dims, double term[SUMS])
 *                      which sets particle i's terms, and returns the weight that multiplies them
 *      ADD_BY_TEAMS    a name that no other file uses. A kernel is known by its source file, line
 *                      and function, and the linker would keep only one of two that share those. */
#ifdef ADD_BY_TEAMS

_Static_assert(SUMS < PIC_MOST_SUMS + 1 && sizeof(sum_input) % sizeof(uint64_t) == 0 &&
                   sizeof(sum_input) <= sizeof((pic_sum_buffer *)0)->input,
               "the sums and their input must fit a pic_sum_buffer");

#if PIC_OFFLOAD
/* The species' containers count as one list, so that many boxes take one launch. */
static void ADD_BY_TEAMS(const pic_particles *particles, int species, const sum_input *given,
                         double scale, pic_exact_sum *totals)
{
    const pic_shape *shape = &particles->layout->shape;
    const int dims = shape->boxes.grid.dims, patches = shape->patches;
    const int parts = pic_part_count(pic_particles_alive(particles, species), PIC_MOST_PARTS);
    const pic_container *containers = &particles->device_containers[(ptrdiff_t)species * patches];
    pic_sum_buffer *buffer = particles->sum_buffer;
    memcpy(buffer->input, given, sizeof *given);
    PIC_PART_TEAMS(&particles->layout->device, parts, containers, buffer)
    {
        uint32_t sums[PIC_TEAM_SUMS_SIZE(SUMS)];
        sum_input input;
        PIC_TEAM_LOCAL(sums)
        PIC_TEAM_LOCAL(input)
        PIC_THREADS(containers, buffer, dims, patches, parts, scale)
        PIC_EACH_PART(part, parts)
        {
            pic_team_copy(&input, buffer->input, sizeof input);
            pic_team_sums_clear(sums, SUMS);
            int64_t i = pic_part_first(part);
            for (const pic_container *container = containers; container < containers + patches;
                 container++) {
                const int64_t count = (int64_t)container->count;
                for (; i < count; i += pic_part_step(parts)) {
                    double term[SUMS];
                    const double weight = terms_of(&input, container, i, dims, term) * scale;
                    pic_team_sums_add(sums, term, weight, SUMS);
                }
                i -= count;
            }
            pic_team_sums_store(sums, SUMS, &buffer->of_part[(ptrdiff_t)part * SUMS]);
        }
    }
    pic_add_parts(totals, SUMS, buffer->of_part, parts);
}
#endif

static void add_by_threads(const pic_container *container, sum_input input, double scale, int dims,
                           pic_exact_sum *sums)
{
    const int64_t count = (int64_t)container->count;
    PIC_LANES(count)
    for (int64_t first = 0; first < count; first += PIC_LANE) {
        uint64_t digits[PIC_DIGITS][SUMS] = {0}; /* in this order, the sums share vectors */
        for (int64_t i = first; i < pic_min(first + PIC_LANE, count); i++) {
            double term[SUMS];
            const double weight = terms_of(&input, container, i, dims, term) * scale;
            for (int k = 0; k < SUMS; k++) {
                pic_exact_sum one = {0};
                pic_exact_add(&one, term[k] * weight);
                for (int d = 0; d < PIC_DIGITS; d++)
                    digits[d][k] += one.digit[d];
            }
        }
        for (int k = 0; k < SUMS; k++) {
            pic_exact_sum sum;
            for (int d = 0; d < PIC_DIGITS; d++)
                sum.digit[d] = digits[d][k];
            pic_exact_merge(&sums[k], &sum);
        }
    }
}

/* Gives each sum over all ranks, times `scale`. Collective. */
static pic_status sum_species(const pic_particles *particles, int species, sum_input input,
                              double scale, double totals[SUMS], pic_error *err)
{
    const pic_layout *layout = particles->layout;
    const int patches = layout->shape.patches;
    pic_exact_sum sums[SUMS] = {0};
    for (int g = species * patches; layout->device.is_host && g < (species + 1) * patches; g++)
        add_by_threads(&particles->containers[g], input, scale, layout->shape.boxes.grid.dims,
                       sums);
#if PIC_OFFLOAD
    if (!layout->device.is_host)
        ADD_BY_TEAMS(particles, species, &input, scale, sums);
#endif
    PIC_TRY(pic_agree(layout->comm, err));
    pic_exact_totals(layout->comm, sums, SUMS, totals);
    return PIC_OK;
}
#endif
