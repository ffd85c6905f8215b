/* The elastic part of an effective cross section, which is elastic plus all inelastic ones. */
#include "collisions/lxcat_private.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool pic_lxcat_is_inelastic(const pic_lxcat_entry *entry)
{
    /* Multiple ionization is not simulated, but is no more elastic for that. */
    return !entry->process.of_ion && entry->process.type != PIC_ELASTIC &&
           (entry->verdict == PIC_LXCAT_TAKEN || entry->verdict == PIC_LXCAT_OTHER_CHARGE);
}

typedef struct {
    const pic_cross_section *effective;
    const pic_lxcat_entry *entries;
    int count;
} operands;

static double difference_at(const operands *terms, double energy, bool from_above)
{
    const double effective = pic_cross_section_at(terms->effective, energy, from_above);
    double rest = effective;
    for (int i = 0; i < terms->count; i++) {
        const pic_lxcat_process *process = &terms->entries[i].process;
        if (pic_lxcat_is_inelastic(&terms->entries[i]) &&
            (from_above ? energy >= process->threshold : energy > process->threshold))
            rest -= pic_cross_section_at(&process->cross_section, energy, from_above);
    }
    return fabs(rest) < 1e-12 * effective ? 0 : rest; /* round-off has no sign worth reporting */
}

static int compare_energies(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static pic_status add_energies(pic_cross_section *grid, const pic_cross_section *table,
                               pic_error *err)
{
    for (int i = 0; i < table->count; i++)
        PIC_TRY(pic_cross_section_append(grid, table->energy[i], 0, err));
    return PIC_OK;
}

static pic_status gather_energies(const operands *terms, pic_cross_section *grid, pic_error *err)
{
    PIC_TRY(add_energies(grid, terms->effective, err));
    for (int i = 0; i < terms->count; i++) {
        const pic_lxcat_process *process = &terms->entries[i].process;
        if (!pic_lxcat_is_inelastic(&terms->entries[i]))
            continue;
        PIC_TRY(add_energies(grid, &process->cross_section, err));
        PIC_TRY(pic_cross_section_append(grid, process->threshold, 0, err));
    }
    if (grid->energy)
        qsort(grid->energy, (size_t)grid->count, sizeof *grid->energy, compare_energies);
    return PIC_OK;
}

/* Appends a point, and before it the place where the sign changes, so that clamping is exact. */
static pic_status append_signed(pic_cross_section *table, double energy, double sigma,
                                pic_error *err)
{
    if (table->count > 0) {
        const double last_energy = table->energy[table->count - 1];
        const double last = table->sigma[table->count - 1];
        if ((last < 0 && sigma > 0) || (last > 0 && sigma < 0)) {
            const double zero = last_energy + last / (last - sigma) * (energy - last_energy);
            PIC_TRY(pic_cross_section_append(table, fmin(zero, energy), 0, err));
        }
    }
    return pic_cross_section_append(table, energy, sigma, err);
}

static pic_status subtract(const operands *terms, pic_cross_section *grid, pic_cross_section *out,
                           pic_error *err)
{
    PIC_TRY(gather_energies(terms, grid, err));
    for (int i = 0; i < grid->count; i++) {
        const double energy = grid->energy[i];
        if (i > 0 && energy == grid->energy[i - 1])
            continue;
        const double below = difference_at(terms, energy, false);
        const double above = difference_at(terms, energy, true);
        if (energy > 0 && below != above)
            PIC_TRY(append_signed(out, energy, below, err));
        PIC_TRY(append_signed(out, energy, above, err));
    }
    return PIC_OK;
}

enum { LISTED_RANGES = 4, RANGE_TEXT_SIZE = 48 };

static void list_range(char *list, int index, double from, double to)
{
    char *end = list + strlen(list);
    const char *joint = index > 0 ? " and " : "";
    if (index == LISTED_RANGES)
        snprintf(end, RANGE_TEXT_SIZE, " and at higher energies");
    else if (index < LISTED_RANGES && isinf(to))
        snprintf(end, RANGE_TEXT_SIZE, "%sfrom %g eV up", joint, from);
    else if (index < LISTED_RANGES)
        snprintf(end, RANGE_TEXT_SIZE, "%sfrom %g to %g eV", joint, from, to);
}

static void clamp_negative(pic_lxcat_process *process, pic_warnings *warnings)
{
    pic_cross_section *table = &process->cross_section;
    char where[(LISTED_RANGES + 1) * RANGE_TEXT_SIZE] = "";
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
        list_range(where, ranges++, from, i < table->count ? table->energy[i] : INFINITY);
    }
    if (ranges > 0)
        pic_warn(warnings,
                 "%s: the inelastic cross sections of %s exceed the effective one %s, by up to "
                 "%.3g m^2; the elastic one is set to 0 there",
                 process->source, process->reaction, where, -deepest);
}

pic_status pic_lxcat_subtract_inelastic(pic_lxcat_process *effective,
                                        const pic_lxcat_entry *entries, int count,
                                        pic_warnings *warnings, pic_error *err)
{
    const operands terms = {&effective->cross_section, entries, count};
    pic_cross_section grid = {0}, elastic = {0};
    const pic_status status = subtract(&terms, &grid, &elastic, err);
    pic_cross_section_free(&grid);
    pic_cross_section_free(&effective->cross_section);
    effective->cross_section = elastic;
    if (status == PIC_OK)
        clamp_negative(effective, warnings);
    return status;
}
