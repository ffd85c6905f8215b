/* A multifab: values on the nodes or cells of a domain's boxes, in device memory.
 *
 * Each box also stores ghosts: copies of the values just beyond it, and of the nodes that it shares
 * with a box above. Every call here leaves those filled, unless it says otherwise. */
#pragma once

#include "pic/domain.h"

typedef struct pic_field pic_field;

enum { PIC_MOST_COMPONENTS = 64 };

/** Zeroed, and ready for pic_view_add. Collective. */
PIC_API pic_status pic_field_create(pic_domain *domain, pic_centring centring, int components,
                                    pic_field **field, pic_error *err);
PIC_API void pic_field_destroy(pic_field **field);

/** Sets all components. After a 0 it is ready for pic_view_add. Collective. */
PIC_API pic_status pic_field_set(pic_field *field, double value, pic_error *err);

/** Gives every rank one component on the whole grid, in host memory, with x fastest. `count` must
 * be the number of cells, or of nodes with N + 1 on each axis. Collective. */
PIC_API pic_status pic_field_download(const pic_field *field, int component, double *values,
                                      int64_t count, pic_error *err);

/* The exchanges. All three are collective. The first two fail if adds await their sum. */

/** Gives each ghost its owner's value, after a kernel has written to the owners. */
PIC_API pic_status pic_field_fill_ghosts(pic_field *field, pic_error *err);

/** Zeroes the ghosts, which makes any field ready for pic_view_add. */
PIC_API pic_status pic_field_clear_ghosts(pic_field *field, pic_error *err);

/** Adds the ghosts to their owners, and fills them. Fails on a field that was not ready for
 *  pic_view_add, whose ghosts would count twice. */
PIC_API pic_status pic_field_sum_ghosts(pic_field *field, pic_error *err);

/** One box of a field, as plain data for a kernel. Indices are those of the whole grid, and 0 on
 *  axes past its dimensions. */
typedef struct {
    double *values;               /* device; component 0 at `first` */
    int64_t stride[3];            /* in doubles */
    int64_t component_stride;     /* likewise */
    int first[3], end[3];         /* it stores these indices, up to but without `end` */
    int own_first[3], own_end[3]; /* the same without the ghosts */
    int64_t components;
    int *adds; /* device; the library's. 0: not ready for them, 1: ready, 2: it has some */
} pic_view;

/** Valid for as long as the field is. */
PIC_API pic_status pic_field_view(pic_field *field, int box, pic_view *view, pic_error *err);

#ifdef _OPENMP
#pragma omp declare target
#endif

/** NULL where the box stores no value. */
static inline double *pic_view_at(const pic_view *view, int i, int j, int k, int component)
{
    const int index[3] = {i, j, k};
    int64_t offset = component * view->component_stride;
    bool is_stored = component >= 0 && component < view->components;
    for (int axis = 0; axis < 3; axis++) {
        is_stored = is_stored && index[axis] >= view->first[axis] && index[axis] < view->end[axis];
        offset += ((int64_t)index[axis] - view->first[axis]) * view->stride[axis];
    }
    return is_stored ? view->values + offset : NULL;
}

#ifdef _OPENMP
/** Adds atomically. False, with nothing added, where the box stores no value, or if the field is
 * not ready for adds. */
__attribute__((warn_unused_result)) static inline bool
pic_view_add(const pic_view *view, int i, int j, int k, int component, double amount)
{
    double *value = pic_view_at(view, i, j, k, component);
    int state;
#pragma omp atomic read
    state = *view->adds;
    if (!value || state == 0)
        return false;
    if (state == 1) {
#pragma omp atomic write
        *view->adds = 2;
    }
#pragma omp atomic
    *value += amount;
    return true;
}
#pragma omp end declare target
#endif
