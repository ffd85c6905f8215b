/* Functions of energy as tables: cross sections, rate coefficients and yields. */
#pragma once

#include "core/expression.h"

/** Linear between its points, and holding its first and last values outside them. */
typedef struct {
    int count;
    double *energy; /* eV, never falling; an energy given twice is a jump */
    double *sigma;  /* the values, in m^2 for a cross section; finite and not negative */
} pic_energy_table;

void pic_energy_table_free(pic_energy_table *table);

/** Adds a point to a table that started zeroed and has grown only through this call. */
pic_status pic_energy_table_append(pic_energy_table *table, double energy, double sigma,
                                   pic_error *err);

/** The limit from below (`from_above` false) or from above; they differ only at a jump. */
static inline double pic_energy_table_at(const pic_energy_table *table, double energy,
                                         bool from_above)
{
    if (table->count == 0)
        return 0;
    int next = 0; /* the first point on the far side of `energy` */
    for (int end = table->count; next < end;) {
        const int middle = next + (end - next) / 2;
        if (from_above ? table->energy[middle] <= energy : table->energy[middle] < energy)
            next = middle + 1;
        else
            end = middle;
    }
    if (next == 0)
        return table->sigma[0];
    if (next == table->count)
        return table->sigma[next - 1];
    if (energy == table->energy[next])
        return table->sigma[next];
    const double *e = table->energy + next - 1, *sigma = table->sigma + next - 1;
    return sigma[0] + (energy - e[0]) / (e[1] - e[0]) * (sigma[1] - sigma[0]);
}

/** Appends `table` from `threshold` up to the empty `out`, with a jump from 0 at the threshold. */
pic_status pic_energy_table_cut(const pic_energy_table *table, double threshold,
                                pic_energy_table *out, pic_error *err);

/** Formulas are tabulated over this range, in eV. */
#define PIC_LOWEST_ENERGY 1e-12
#define PIC_HIGHEST_ENERGY 1e7

/** Tabulates `scale` times a formula of E from `threshold` up, finely enough that interpolation is
 *  right to about 1e-4. It is never evaluated at 0 or below the threshold. Messages give the
 *  formula's origin and then `subject`, which may be empty. It does nothing after a failure. */
pic_status pic_energy_table_tabulate(const pic_expression *formula, const char *subject,
                                     double threshold, double scale, pic_energy_table *out,
                                     pic_error *err);
