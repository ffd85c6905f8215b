/* What the user is told of a table's file: how it was read, and what was in doubt. */
#pragma once

#include "input/tables/rows.h"

typedef struct {
    const char *key; /* that names the file */
    pic_warnings *warnings;
    char **description; /* for free(), or NULL; lines are added to it */
} pic_table_report;

/** Describes each column's heading, use and range, and warns of lines that were passed over. */
pic_status pic_report_table(const pic_table_report *report, const pic_table_file *file,
                            const pic_column_choice *choice, const pic_rows *rows, pic_error *err);

/** What multiplies a column: `given`, from `key`, or if that is NaN its heading's `unit`, or if
 *  that is 0 then 1. Warns if the two differ by more than the factor `tolerance`. */
double pic_choose_unit(const pic_table_report *report, const char *key, double given, double unit,
                       double tolerance);
