/* Reads a table of cross sections as a process's keys would ask for it. */
#pragma once

#include <math.h>
#include <stdlib.h>

#include "core/energy_table.h"
#include "input/tables/curve.h"

/** A column of 0 is left to the file. */
static inline pic_status read_cross_section(const char *path, int column, double scale,
                                            pic_energy_table *out, pic_error *err)
{
    static pic_warnings warnings;
    char *description = NULL;
    const pic_curve_options options = {.prefix = "process.p",
                                       .is_cross_section = true,
                                       .values = {.is_number = column > 0, .number = column},
                                       .argument_scale = NAN,
                                       .scale = scale,
                                       .report = {"process.p.table", &warnings, &description}};
    pic_curve curve;
    warnings.count = 0;
    const pic_status status = pic_curve_read(path, &options, &curve, err);
    *out = (pic_energy_table){curve.count, curve.argument, curve.value};
    free(description);
    return status;
}
