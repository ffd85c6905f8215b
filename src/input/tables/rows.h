/* The numbers in chosen columns of a table's file. */
#pragma once

#include "input/tables/table_file.h"

enum { PIC_MOST_CHOSEN = 6 };

typedef enum {
    PIC_TABLE_OF_FUNCTION,
    PIC_TABLE_OF_CROSS_SECTION, /* nothing is negative */
    PIC_TABLE_OF_FIELD,         /* values may be missing, and are then NaN */
} pic_table_kind;

typedef struct {
    pic_table_kind kind;
    int arguments, count; /* the arguments come first, and then the values */
    /* 0 stands for the row's place, from 0, as an argument, and for zeros as values. */
    int column[PIC_MOST_CHOSEN];
    /* For the description only: what each is taken as, and what multiplies it. */
    const char *use[PIC_MOST_CHOSEN];
    double factor[PIC_MOST_CHOSEN];
} pic_column_choice;

typedef struct {
    int count;
    double *numbers[PIC_MOST_CHOSEN]; /* as in the file */
    int *line;
    int skipped, skipped_inside; /* rows with no value, and those of them between rows that have */
    int skipped_line;            /* the first */
} pic_rows;

/** At least one row, or an error. Free them even after a failure. */
pic_status pic_read_rows(const pic_table_file *file, const pic_column_choice *choice,
                         pic_rows *rows, pic_error *err);
void pic_rows_free(pic_rows *rows);
