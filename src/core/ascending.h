/* The order of doubles, for qsort. */
#pragma once

static inline int pic_ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}
