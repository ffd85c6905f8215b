/* Which columns of a map of the magnetic field hold its coordinates and its components. */
#pragma once

#include "input/tables/rows.h"

typedef struct {
    int dims;
    bool is_cylindrical;
    int named; /* the count of `names`; 0 to go by the file */
    pic_column_name names[PIC_MOST_CHOSEN];
    double length, field;    /* the file's units, in m and T; NaN if left out */
    pic_table_report report; /* its key, with _columns, _length or _field, names the others */
} pic_map_options;

/** Chooses the coordinates and then three components, in the order x, y, z or r, theta, z. A
 *  component that the file lacks has the column 0. The factors give m and T. */
pic_status pic_choose_map_columns(const pic_table_file *file, const pic_map_options *options,
                                  pic_column_choice *choice, pic_error *err);
