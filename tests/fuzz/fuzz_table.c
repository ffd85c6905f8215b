/* Reads columns 2 and 3 of a table of cross sections. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

static void check_interpolation(const pic_cross_section *table)
{
    for (int i = 1; i < table->count; i++) {
        const double *energy = table->energy + i - 1, *sigma = table->sigma + i - 1;
        const double middle = energy[0] + 0.5 * (energy[1] - energy[0]);
        if (middle <= energy[0] || middle >= energy[1])
            continue;
        const double found = pic_cross_section_at(table, middle, true);
        REQUIRE(found >= fmin(sigma[0], sigma[1]) && found <= fmax(sigma[0], sigma[1]));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = write_scratch_file("table.dat", data, size);
    for (int column = 2; column <= 3; column++) {
        pic_error err = {0};
        pic_cross_section table;
        const double scale = column == 2 ? 1e-20 : 1e4;
        check_outcome(pic_cross_section_read(path, column, scale, &table, &err), &err);
        if (err.status == PIC_OK) {
            check_table(&table);
            check_interpolation(&table);
        } else {
            REQUIRE(strstr(err.message, path) == err.message);
            REQUIRE(table.count == 0 && !table.energy && !table.sigma);
        }
        pic_cross_section_free(&table);
    }
    return 0;
}
