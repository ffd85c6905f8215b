/* The elastic part of an effective cross section, which is elastic plus all inelastic ones. */
#include "input/lxcat/stages.h"

#include <math.h>

/* Appends a point, and before it the place where the sign changes, so that clamping is exact. */
static pic_status append_signed(pic_energy_table *table, double energy, double sigma,
                                pic_error *err)
{
    if (table->count > 0) {
        const double last_energy = table->energy[table->count - 1];
        const double last = table->sigma[table->count - 1];
        if ((last < 0 && sigma > 0) || (last > 0 && sigma < 0)) {
            const double zero = last_energy + last / (last - sigma) * (energy - last_energy);
            PIC_TRY(pic_energy_table_append(table, fmin(zero, energy), 0, err));
        }
    }
    return pic_energy_table_append(table, energy, sigma, err);
}

/* Walks up a table. */
typedef struct {
    const pic_energy_table *table;
    int next;
} cursor;

static double next_energy(cursor at)
{
    return at.next < at.table->count ? at.table->energy[at.next] : INFINITY;
}

/* The limits from below and from above at `energy`, which is at most the next point's. */
static void advance(cursor *at, double energy, double sigma[2])
{
    const pic_energy_table *table = at->table;
    const int from = at->next > 0 ? at->next - 1 : 0;
    while (next_energy(*at) == energy)
        at->next++;
    if (table->count == 0) {
        sigma[0] = sigma[1] = 0;
        return;
    }
    const pic_energy_table near = {at->next - from + (at->next < table->count),
                                   table->energy + from, table->sigma + from};
    sigma[0] = pic_energy_table_at(&near, energy, false);
    sigma[1] = pic_energy_table_at(&near, energy, true);
}

/* a + factor b, on the points of both. */
static pic_status combine(const pic_energy_table *a, double factor, const pic_energy_table *b,
                          pic_energy_table *out, pic_error *err)
{
    cursor in_a = {a, 0}, in_b = {b, 0};
    while (in_a.next < a->count || in_b.next < b->count) {
        const double energy = fmin(next_energy(in_a), next_energy(in_b));
        double of_a[2], of_b[2], sum[2];
        advance(&in_a, energy, of_a);
        advance(&in_b, energy, of_b);
        for (int side = 0; side < 2; side++) {
            sum[side] = of_a[side] + factor * of_b[side];
            if (fabs(sum[side]) < 1e-12 * of_a[side]) /* round-off has no sign worth reporting */
                sum[side] = 0;
        }
        if (energy > 0 && sum[0] != sum[1])
            PIC_TRY(append_signed(out, energy, sum[0], err));
        PIC_TRY(append_signed(out, energy, sum[1], err));
    }
    return PIC_OK;
}

/* By halves, so that each row is visited log(count) times. */
static pic_status sum_inelastic(const pic_lxcat_entry *entries, int count, pic_energy_table *out,
                                pic_error *err)
{
    if (count == 1 && entries->is_in_effective)
        return pic_energy_table_cut(&entries->process.cross_section, entries->process.threshold,
                                    out, err);
    if (count == 1)
        return PIC_OK;
    pic_energy_table low = {0}, high = {0};
    if (sum_inelastic(entries, count / 2, &low, err) == PIC_OK &&
        sum_inelastic(entries + count / 2, count - count / 2, &high, err) == PIC_OK)
        combine(&low, 1, &high, out, err);
    pic_energy_table_free(&low);
    pic_energy_table_free(&high);
    return err->status;
}

enum { LISTED_RANGES = 4, LIST_SIZE = 256 };

static void clamp_negative(const pic_lxcat_reader *reader, pic_lxcat_process *process)
{
    pic_energy_table *table = &process->cross_section;
    char where[LIST_SIZE] = "";
    double deepest = 0;
    int ranges = 0;
    for (int i = 0; i < table->count; i++) {
        if (table->sigma[i] >= 0)
            continue;
        const double from = i > 0 ? table->energy[i - 1] : 0;
        for (; i < table->count && table->sigma[i] < 0; i++) {
            deepest = fmin(deepest, table->sigma[i]);
            table->sigma[i] = 0;
        }
        const char *range = i < table->count
                                ? PIC_TEXT(LIST_SIZE, "from %g to %g eV", from, table->energy[i])
                                : PIC_TEXT(LIST_SIZE, "from %g eV up", from);
        if (ranges <= LISTED_RANGES)
            pic_append_item(where, sizeof where, " and ",
                            ranges < LISTED_RANGES ? range : "at higher energies");
        ranges++;
    }
    if (ranges > 0)
        pic_warn(reader->warnings,
                 "%s: the inelastic cross sections of %s exceed the effective one %s, by up to "
                 "%.3g m^2; the elastic one is set to 0 there; if the run gets there, give %slxcat "
                 "a set with an ELASTIC block",
                 process->source, process->reaction, where, -deepest,
                 reader->request.option_prefix);
}

static int count_inelastic(pic_lxcat_reader *reader)
{
    int count = 0;
    for (pic_lxcat_entry *entry = reader->entries; entry < reader->entries + reader->count;
         entry++) {
        if (entry->is_in_effective && entry->fault) {
            pic_warn(reader->warnings,
                     "%s: the block cannot be read, so its part of the effective cross section "
                     "counts as elastic; correct the file in %slxcat",
                     entry->process.source, reader->request.option_prefix);
            entry->is_in_effective = false;
        }
        count += entry->is_in_effective;
    }
    return count;
}

pic_status pic_lxcat_subtract_inelastic(pic_lxcat_reader *reader)
{
    pic_lxcat_process *effective = NULL;
    for (int i = 0; i < reader->count; i++)
        if (reader->entries[i].verdict == PIC_LXCAT_TAKEN &&
            reader->entries[i].process.is_effective)
            effective = &reader->entries[i].process;
    if (!effective)
        return PIC_OK;
    effective->subtracted = count_inelastic(reader);
    if (effective->subtracted == 0)
        pic_warn(reader->warnings,
                 "%s: the effective cross section of %s is taken as elastic: the files hold no "
                 "inelastic ones to subtract; add a file with them to %slxcat",
                 effective->source, reader->request.target, reader->request.option_prefix);

    pic_energy_table inelastic = {0}, elastic = {0};
    if (sum_inelastic(reader->entries, reader->count, &inelastic, reader->err) == PIC_OK)
        combine(&effective->cross_section, -1, &inelastic, &elastic, reader->err);
    pic_energy_table_free(&inelastic);
    pic_energy_table_free(&effective->cross_section);
    effective->cross_section = elastic;
    clamp_negative(reader, effective);
    return reader->err->status;
}
