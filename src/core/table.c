#include "core/table.h"

#include <math.h>

pic_table *pic_table_create(int dims, const int count[3], pic_error *err)
{
    size_t points = 0, values = 1;
    for (int axis = 0; axis < dims; axis++) {
        points += count[axis];
        values *= count[axis];
    }
    pic_table *table = pic_alloc(1, sizeof *table + (points + values) * sizeof(double), err);
    if (!table)
        return NULL;
    *table = (pic_table){.dims = dims, .values = (double *)(table + 1)};
    for (int axis = 0; axis < dims; axis++) {
        table->count[axis] = count[axis];
        table->axis[axis] = table->values;
        table->values += count[axis];
    }
    return table;
}

int pic_interval_of(const double *points, int count, double x)
{
    int low = 0;
    for (int high = count - 2; low < high;) {
        const int middle = (low + high + 1) / 2;
        if (points[middle] <= x)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Along the axes up to `axis`, in the slice that starts at `values`. */
static double interpolate(const pic_table *table, const double *arguments, int axis,
                          const double *values)
{
    if (axis < 0)
        return *values;
    const double *points = table->axis[axis];
    double x = arguments[axis];
    if (axis == 0 && table->period > 0)
        x -= table->period * floor((x - points[0]) / table->period);
    size_t stride = 1;
    for (int below = 0; below < axis; below++)
        stride *= table->count[below];

    const int k = pic_interval_of(points, table->count[axis], x);
    const double low = interpolate(table, arguments, axis - 1, values + k * stride);
    if (table->count[axis] == 1 || x < points[k])
        return low;
    const double high = interpolate(table, arguments, axis - 1, values + (k + 1) * stride);
    return x >= points[k + 1] ? high
                              : low + (high - low) * (x - points[k]) / (points[k + 1] - points[k]);
}

double pic_table_at(const pic_table *table, const double *arguments)
{
    return interpolate(table, arguments, table->dims - 1, table->values);
}
