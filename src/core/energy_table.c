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

pic_status pic_energy_table_append(pic_energy_table *table, double energy, double sigma,
                                   pic_error *err)
{
    double *energies = pic_grow(table->energy, table->count, sizeof *energies, err);
    double *sigmas = pic_grow(table->sigma, table->count, sizeof *sigmas, err);
    table->energy = energies ? energies : table->energy;
    table->sigma = sigmas ? sigmas : table->sigma;
    if (!energies || !sigmas)
        return err->status;
    energies[table->count] = energy;
    sigmas[table->count++] = sigma;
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
