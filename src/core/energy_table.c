#include "core/energy_table.h"

#include <stdlib.h>

void pic_energy_table_free(pic_energy_table *table)
{
    if (!table)
        return;
    free(table->energy);
    free(table->sigma);
    *table = (pic_energy_table){0};
}

static pic_status resize(double **array, size_t count, pic_error *err)
{
    double *resized = realloc(*array, count * sizeof *resized);
    if (!resized)
        return pic_fail(err, PIC_ERR_MEMORY, "out of host memory for a cross section of %zu points",
                        count);
    *array = resized;
    return PIC_OK;
}

pic_status pic_energy_table_append(pic_energy_table *table, double energy, double sigma,
                                   pic_error *err)
{
    const size_t count = (size_t)table->count;
    const bool full = (count & (count - 1)) == 0; /* the capacity is the next power of two */
    if (full) {
        PIC_TRY(resize(&table->energy, count ? 2 * count : 1, err));
        PIC_TRY(resize(&table->sigma, count ? 2 * count : 1, err));
    }
    table->energy[count] = energy;
    table->sigma[count] = sigma;
    table->count++;
    return PIC_OK;
}

pic_status pic_energy_table_cut(const pic_energy_table *table, double threshold,
                                pic_energy_table *out, pic_error *err)
{
    if (threshold > 0)
        PIC_TRY(pic_energy_table_append(out, threshold, 0, err));
    PIC_TRY(
        pic_energy_table_append(out, threshold, pic_energy_table_at(table, threshold, true), err));
    for (int k = 0; k < table->count; k++)
        if (table->energy[k] > threshold)
            PIC_TRY(pic_energy_table_append(out, table->energy[k], table->sigma[k], err));
    return PIC_OK;
}
