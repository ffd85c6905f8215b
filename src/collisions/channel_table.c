#include "collisions/channel_table.h"

#include <math.h>
#include <stdlib.h>

#include "core/ascending.h"

static const double BEYOND_ANY_ENERGY = 1e100; /* eV */

double pic_bin_start(int bin)
{
    const int per_octave = 1 << PIC_BIN_BITS;
    return bin == 0 ? 0
                    : ldexp(1 + (double)(bin % per_octave) / per_octave,
                            bin / per_octave + PIC_LOWEST_OCTAVE);
}

/* Every energy at which some part has a point, sorted. */
static double *list_energies(const pic_energy_table *parts, int part_count, size_t *count,
                             pic_error *err)
{
    size_t most = 2;
    for (int c = 0; c < part_count; c++)
        most += parts[c].count;
    double *energies = pic_alloc(most, sizeof *energies, err);
    if (!energies)
        return NULL;
    size_t listed = 1;
    energies[listed++] = BEYOND_ANY_ENERGY;
    for (int c = 0; c < part_count; c++)
        for (int k = 0; k < parts[c].count; k++)
            energies[listed++] = parts[c].energy[k];
    qsort(energies, listed, sizeof *energies, pic_ascending);
    *count = 1;
    for (size_t k = 1; k < listed; k++)
        if (energies[k] > energies[*count - 1])
            energies[(*count)++] = energies[k];
    return energies;
}

/* Each part is linear between the merged energies, so merging loses nothing. */
static pic_status merge(pic_channel_table *table, const pic_energy_table *parts, pic_error *err)
{
    size_t count = 0;
    const int width = table->parts;
    double *distinct = list_energies(parts, width, &count, err);
    double *energy = pic_alloc(2 * count + PIC_COUNTED_POINTS, sizeof *energy, err);
    double *row = pic_alloc(2 * count, width * sizeof *row, err);
    table->energy = energy;
    table->cumulative = row;
    for (size_t k = 0; k < count && energy && row; k++) {
        for (int from_above = k == 0; from_above < 2; from_above++) {
            bool is_new = !from_above || k == 0;
            for (int c = 0; c < width; c++) {
                row[c] =
                    (c ? row[c - 1] : 0) + pic_energy_table_at(&parts[c], distinct[k], from_above);
                is_new = is_new || row[c] != row[c - width];
            }
            if (is_new) {
                energy[table->points++] = distinct[k];
                row += width;
            }
        }
    }
    for (int k = 0; energy && k < PIC_COUNTED_POINTS; k++)
        energy[table->points + k] = BEYOND_ANY_ENERGY;
    free(distinct);
    return err->status;
}

static void build_guide(pic_channel_table *table, pic_error *err)
{
    int32_t *guide = pic_alloc(PIC_BINS + 1, sizeof *guide, err);
    table->guide = guide;
    for (int bin = 0, point = 0; guide && bin <= PIC_BINS; bin++) {
        const double start = bin < PIC_BINS ? pic_bin_start(bin) : BEYOND_ANY_ENERGY / 2;
        while (table->energy[point + 1] <= start)
            point++;
        guide[bin] = point;
    }
}

/* Shares the table's energies, and owns only its `sigma`. */
static pic_energy_table total_of(const pic_channel_table *table, pic_error *err)
{
    double *sigma = pic_alloc(table->points, sizeof *sigma, err);
    for (int64_t k = 0; sigma && k < table->points; k++)
        sigma[k] = table->cumulative[(k + 1) * table->parts - 1];
    return (pic_energy_table){table->points, (double *)table->energy, sigma};
}

/* Adds the table of channels `first` to `end` - 1, and those below it. Returns its number. */
// NOLINTNEXTLINE(misc-no-recursion): one level for each eightfold of the channels
static int add_table(pic_channel_tree *tree, const pic_energy_table *channels, int first, int end,
                     pic_error *err)
{
    const int number = tree->count++;
    pic_channel_table *table = (pic_channel_table *)&tree->tables[number];
    const int alone = number == 0, room = PIC_TABLE_PARTS - alone;
    int run = 1; /* channels in a part */
    while (run * room < end - first - alone)
        run *= PIC_TABLE_PARTS;

    pic_energy_table parts[PIC_TABLE_PARTS];
    for (int next = first; next < end && !err->status; table->parts++) {
        const int count = table->parts < alone ? 1 : (int)pic_min(run, end - next);
        const int part =
            count == 1 ? next : PIC_NO_CHANNEL - add_table(tree, channels, next, next + count, err);
        parts[table->parts] =
            count == 1 ? channels[next] : total_of(&tree->tables[PIC_NO_CHANNEL - part], err);
        table->part[table->parts] = part;
        next += count;
    }
    table->part[table->parts] = PIC_NO_CHANNEL;
    if (!err->status && merge(table, parts, err) == PIC_OK)
        build_guide(table, err);
    for (int c = 0; c < table->parts; c++)
        if (table->part[c] < 0)
            free(parts[c].sigma);
    return number;
}

pic_status pic_channel_tree_build(pic_channel_tree *tree, const pic_energy_table *channels,
                                  int count, pic_error *err)
{
    *tree = (pic_channel_tree){.tables = pic_alloc(count, sizeof *tree->tables, err)};
    if (tree->tables)
        add_table(tree, channels, 0, count, err);
    return err->status;
}

void pic_channel_tree_free(pic_channel_tree *tree)
{
    for (int t = 0; t < tree->count; t++) {
        free((void *)tree->tables[t].energy);
        free((void *)tree->tables[t].cumulative);
        free((void *)tree->tables[t].guide);
    }
    free((void *)tree->tables);
    *tree = (pic_channel_tree){0};
}

pic_channel_tree pic_channel_tree_upload(const pic_channel_tree *tree, const pic_device *device,
                                         pic_error *err)
{
    pic_channel_table *tables = pic_device_alloc(device, tree->count, sizeof *tables, err);
    for (int k = 0; tables && k < tree->count; k++) {
        pic_channel_table t = tree->tables[k];
        t.energy = pic_device_clone(device, t.energy, t.points + PIC_COUNTED_POINTS,
                                    sizeof *t.energy, err);
        t.cumulative =
            pic_device_clone(device, t.cumulative, t.points, t.parts * sizeof *t.cumulative, err);
        t.guide = pic_device_clone(device, t.guide, PIC_BINS + 1, sizeof *t.guide, err);
        pic_upload(device, &tables[k], &t, sizeof t);
    }
    return (pic_channel_tree){tables ? tree->count : 0, tables};
}

void pic_channel_tree_release(const pic_channel_tree *uploaded, const pic_device *device)
{
    for (int k = 0; k < uploaded->count; k++) {
        pic_channel_table table;
        pic_download(device, &table, &uploaded->tables[k], sizeof table);
        pic_device_free(device, table.energy);
        pic_device_free(device, table.cumulative);
        pic_device_free(device, table.guide);
    }
    pic_device_free(device, uploaded->tables);
}

double pic_channel_tree_peak(const pic_channel_tree *tree, double from, double to)
{
    const pic_channel_table *root = tree->tables;
    const double *energy = root->energy;
    const int64_t row = root->parts;
    const double *total = root->cumulative + row - 1;
    double peak = 0;
    for (int k = root->guide[pic_bin_of(from)]; energy[k] <= to; k++) {
        if (energy[k + 1] <= from || energy[k + 1] == energy[k])
            continue;
        /* sigma sqrt(E) is largest at an end of a segment, or where sigma = -2 E slope. */
        const double slope = (total[(k + 1) * row] - total[k * row]) / (energy[k + 1] - energy[k]);
        const double low = fmax(energy[k], from), high = fmin(energy[k + 1], to);
        const double turning = slope < 0 ? (energy[k] - total[k * row] / slope) / 3 : high;
        const double best = fmin(fmax(turning, low), high);
        peak = fmax(peak, (total[k * row] + slope * (best - energy[k])) * sqrt(best));
    }
    return peak;
}
