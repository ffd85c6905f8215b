/* Means of the columns of history.csv, which goes back past any restart, over its late rows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { PIC_BLOCKS_IN_QUARTER = 4, PIC_BLOCKS = 3 * PIC_BLOCKS_IN_QUARTER };

/** Quarters and blocks are counted back from `last_step`. All of these are in steps. */
typedef struct {
    int64_t last_step;
    int64_t row_interval; /* rows off its multiples are left out */
    int64_t quarter, block;
} pic_history_windows;

/** One column, or its square. */
typedef struct {
    double quarter[2];        /* means of the quarter before the last, and of the last */
    double noise;             /* of their difference, if the rows were independent */
    double largest;           /* magnitude in those two */
    double peak;              /* magnitude in the whole history */
    double block[PIC_BLOCKS]; /* means, in order of time; NaN without rows */
} pic_means;

/** Starts zeroed. */
typedef struct {
    int width;
    char **names;
    struct pic_history_column *columns;
} pic_history_sums;

/** False if the file is empty, or if either quarter has fewer than `least_rows`. */
bool pic_history_sums_read(pic_history_sums *sums, FILE *file, pic_history_windows windows,
                           int least_rows);
void pic_history_sums_free(pic_history_sums *sums);

/** Of the sum of the columns whose names match a shell pattern. */
pic_means pic_history_means(const pic_history_sums *sums, const char *pattern, bool squared);
