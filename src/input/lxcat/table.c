/* The table of an LXCat block: its units, its rows, and their order. */
#include "input/lxcat/stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* m^2. Far above any real cross section, and far below one in units of 1e-20 m^2. */
static const double largest_cross_section = 1e-10;

/* A row is plainly misplaced if its energy is this close to the highest before it, as where a curve
 * was read off a figure, or if its cross section is this close to the curve of the rows in order.
 */
static const double energy_jitter = 0.02, sigma_misfit = 0.1;

/* Whether a title such as "Energy (eV)" or "Elastic in m2" states no unit, or one of these. */
static bool has_unit(const char *title, size_t length, const char *unit, const char *other_spelling)
{
    char text[PIC_LABEL_SIZE], stated[PIC_LABEL_SIZE];
    pic_lxcat_trim(text, title, length);
    const char *start = strrchr(text, '(');
    if (!start)
        start = strrchr(text, '[');
    if (!start && (start = strstr(text, " in ")))
        start += strlen(" in");
    if (!start)
        return true;
    pic_lxcat_trim(stated, start + 1, strcspn(start + 1, ")]"));
    return !strcmp(stated, unit) || !strcmp(stated, other_spelling);
}

static pic_status check_units(const pic_lxcat_block *block, const char *projectile, pic_error *err)
{
    for (pic_line line = block->first; line.number < block->opening.number;
         pic_text_next(block->file, &line)) {
        const char *energy = pic_lxcat_after(line.text, "COLUMN1:");
        const char *sigma = pic_lxcat_after(line.text, "COLUMN2:");
        const char *both = pic_lxcat_after(line.text, "COLUMNS:");
        if (both) {
            energy = both;
            sigma = strchr(both, '|') ? strchr(both, '|') + 1 : NULL;
        }
        if ((energy && !has_unit(energy, strcspn(energy, "|"), "eV", "ev")) ||
            (sigma && !has_unit(sigma, strcspn(sigma, "|"), "m2", "m^2")))
            return PIC_FAIL_AT(err, block->file->path, line.number,
                               "the columns must be in eV and m2, but the line reads '%.100s'",
                               line.text);
        if (energy && strcasestr(energy, "lab") && strcmp(projectile, PIC_LXCAT_ELECTRON) != 0)
            return PIC_FAIL_AT(err, block->file->path, line.number,
                               "an ion's energies must be those of the centre of mass, but the "
                               "line reads '%.100s'",
                               line.text);
    }
    return PIC_OK;
}

static pic_status take_row(const char *path, pic_line line, pic_energy_table *table, pic_error *err)
{
    double pair[2];
    const char *rest = pic_lxcat_pair(line.text, pair);
    if (!rest || pic_starts_as_number(rest))
        return PIC_FAIL_AT(err, path, line.number,
                           "expected two numbers with decimal points, not '%.60s'", line.text);
    const double energy = pair[0], sigma = pair[1];
    if (!isfinite(energy) || !isfinite(sigma) || energy < 0 || sigma < 0)
        return PIC_FAIL_AT(err, path, line.number,
                           "energy and cross section must be finite and not negative, not '%.60s'",
                           line.text);
    if (sigma > largest_cross_section)
        return PIC_FAIL_AT(err, path, line.number, "the cross section %g is too large to be in m2",
                           sigma);
    if (table->count == PIC_MAX_TABLE_ROWS)
        return PIC_FAIL_AT(err, path, line.number, "more than the limit of %d rows",
                           PIC_MAX_TABLE_ROWS);
    return pic_energy_table_append(table, energy, sigma, err);
}

typedef struct {
    double energy, sigma;
    int place;
} row;

static int compare_rows(const void *left, const void *right)
{
    const row *a = left, *b = right;
    return a->energy != b->energy ? (a->energy > b->energy) - (a->energy < b->energy)
                                  : a->place - b->place;
}

static pic_status sort_rows(pic_energy_table *table, bool is_descending, pic_error *err)
{
    row *rows = pic_alloc((size_t)table->count, sizeof *rows, err);
    if (!rows)
        return err->status;
    for (int i = 0; i < table->count; i++)
        rows[i] = (row){table->energy[i], table->sigma[i], is_descending ? -i : i};
    qsort(rows, (size_t)table->count, sizeof *rows, compare_rows);
    for (int i = 0; i < table->count; i++) {
        table->energy[i] = rows[i].energy;
        table->sigma[i] = rows[i].sigma;
    }
    free(rows);
    return PIC_OK;
}

/* Sorting would make a zigzag of a mistyped exponent, or of two different tables run together. */
static pic_status check_misplaced(const pic_lxcat_block *block, const pic_energy_table *table,
                                  pic_error *err)
{
    pic_energy_table curve = {0};
    pic_line line = block->opening;
    double highest = 0;
    for (int i = 0; i < table->count && !err->status; i++) {
        const double energy = table->energy[i];
        pic_text_next(block->file, &line);
        if (energy >= highest) {
            highest = energy;
            pic_energy_table_append(&curve, energy, table->sigma[i], err);
            continue;
        }
        const double expected = pic_energy_table_at(&curve, energy, true);
        if (energy < (1 - energy_jitter) * highest &&
            fabs(table->sigma[i] - expected) > sigma_misfit * expected)
            PIC_FAIL_AT(err, block->file->path, line.number,
                        "the energy falls from %g to %g eV, and the row does not fit among the "
                        "earlier ones",
                        highest, energy);
    }
    pic_energy_table_free(&curve);
    return err->status;
}

pic_status pic_lxcat_table(const pic_lxcat_block *block, pic_lxcat_entry *entry, pic_error *err)
{
    pic_energy_table *table = &entry->process.cross_section;
    bool rises = false;
    PIC_TRY(check_units(block, entry->process.projectile, err));
    for (pic_line line = block->opening;
         pic_text_next(block->file, &line) && line.number < block->closing.number;) {
        PIC_TRY(take_row(block->file->path, line, table, err));
        const double *energy = &table->energy[table->count - 1];
        rises |= table->count > 1 && energy[0] > energy[-1];
        if (table->count > 1 && energy[0] < energy[-1] && !entry->misplaced_line)
            entry->misplaced_line = line.number;
    }
    if (table->count == 0)
        return PIC_FAIL_AT(err, block->file->path, block->opening.number, "the table has no rows");
    if (!entry->misplaced_line)
        return PIC_OK;
    if (rises)
        PIC_TRY(check_misplaced(block, table, err));
    return sort_rows(table, !rises, err);
}
