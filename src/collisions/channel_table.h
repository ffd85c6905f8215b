/* Picks one of many cross sections in proportion to its size at an energy.
 *
 * A table holds the running sums of up to eight parts on one list of energies. A part is a channel,
 * or the total of another table. Lookup thus grows as the logarithm of the number of channels, and
 * memory hardly faster than their points. */
#pragma once

#include "core/energy_table.h"
#include "core/exact_sum.h"

/** Logarithmic bins, taken from a double's exponent and leading bits. */
enum {
    PIC_BIN_BITS = 5, /* 32 bins to a factor of two */
    PIC_LOWEST_OCTAVE = -40,
    PIC_BINS = 120 << PIC_BIN_BITS, /* up to 2^80 */
};

PIC_INLINE int pic_bin_of(double value)
{
    const int64_t bin = (int64_t)(pic_bits(value) >> (52 - PIC_BIN_BITS)) -
                        ((1023 + PIC_LOWEST_OCTAVE) << PIC_BIN_BITS);
    return (int)pic_min(pic_max(bin, 0), PIC_BINS - 1);
}

/** Where a bin starts. */
double pic_bin_start(int bin);

enum { PIC_TABLE_PARTS = 8, PIC_NO_CHANNEL = -1 };
enum { PIC_COUNTED_POINTS = 4 }; /* a table's last energy is repeated so often after its end */

typedef struct {
    int points, parts;
    const double *energy;     /* eV; from 0 to beyond any particle; given twice at a jump */
    const double *cumulative; /* for each energy, running sums over the parts */
    const int32_t *guide;     /* for each bin of energy, the last point at or below its start */
    /* Each is a channel, or PIC_NO_CHANNEL less the number of a table. PIC_NO_CHANNEL ends them. */
    int part[PIC_TABLE_PARTS + 1];
} pic_channel_table;

/** Table 0 is the root. */
typedef struct {
    int count;
    const pic_channel_table *tables;
} pic_channel_tree;

/** The first channel is the quickest to find. Free the tree even after a failure. */
pic_status pic_channel_tree_build(pic_channel_tree *tree, const pic_energy_table *channels,
                                  int count, pic_error *err);
void pic_channel_tree_free(pic_channel_tree *tree);

/** A copy whose pointers are device pointers. Release it even after a failure. */
pic_channel_tree pic_channel_tree_upload(const pic_channel_tree *tree, const pic_device *device,
                                         pic_error *err);
void pic_channel_tree_release(const pic_channel_tree *uploaded, const pic_device *device);

/** The largest value of the total cross section times sqrt(E), between two energies. */
double pic_channel_tree_peak(const pic_channel_tree *tree, double from, double to);

/** The last point at or below an energy in this bin. Most bins hold so few points that counting
 *  them, which takes no branch, finds it. */
PIC_INLINE int pic_point_below(const pic_channel_table *table, int bin, double energy)
{
    const int first = table->guide[bin];
    int passed = 0;
    for (int k = 1; k <= PIC_COUNTED_POINTS; k++)
        passed += table->energy[first + k] <= energy;
    int point = first + passed;
    for (int high = passed == PIC_COUNTED_POINTS ? table->guide[bin + 1] : 0; point < high;) {
        const int middle = (point + high + 1) / 2;
        if (table->energy[middle] <= energy)
            point = middle;
        else
            high = middle - 1;
    }
    return point;
}

/** The channel in whose share of the total cross section `*pick` falls. If it falls beyond them
 *  all, returns PIC_NO_CHANNEL and takes the total off it. */
PIC_INLINE int pic_pick_channel(const pic_channel_tree *tree, double energy, double *pick)
{
    const int bin = pic_bin_of(energy);
    for (const pic_channel_table *table = tree->tables;;) {
        const int point = pic_point_below(table, bin, energy);
        const int parts = table->parts;
        const double *below = &table->cumulative[(int64_t)point * parts], *above = below + parts;
        const double along =
            (energy - table->energy[point]) / (table->energy[point + 1] - table->energy[point]);

        double sums[PIC_TABLE_PARTS + 1];
        int passed = 0;
        sums[0] = 0;
#pragma GCC unroll 1
        for (int part = 0; part < parts; part++) {
            sums[part + 1] = below[part] + along * (above[part] - below[part]);
            passed += *pick >= sums[part + 1];
        }
        *pick -= sums[passed];
        const int part = table->part[passed];
        if (part >= PIC_NO_CHANNEL)
            return part;
        table = &tree->tables[PIC_NO_CHANNEL - part];
    }
}
