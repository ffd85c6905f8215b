/* A field holds values on the nodes or cells of a domain's boxes, in device memory.
 *
 * Each value is owned by one box. A box also stores ghosts, which are copies of values that other
 * boxes own: one layer around the box, and the nodes on its upper faces. Every function here leaves
 * the ghosts up to date, unless its comment says otherwise. */
#pragma once

#include "pic/domain.h"

typedef struct pic_field pic_field;

enum { PIC_MOST_COMPONENTS = 64 };

/** Creates a field of zeros, which is ready for pic_view_add. Collective. */
PIC_API pic_status pic_field_create(pic_domain *domain, pic_centring centring, int components,
                                    pic_field **field, pic_error *err);
PIC_API void pic_field_destroy(pic_field **field);

/** Sets every value of every component. A value of 0 also makes the field ready for pic_view_add.
 *  Collective. */
PIC_API pic_status pic_field_set(pic_field *field, double value, pic_error *err);

/** Copies one component on the whole grid to host memory on every rank, with x varying fastest.
 *  `count` must be the number of cells or of nodes. An axis of N cells has N + 1 nodes.
 *  Collective. */
PIC_API pic_status pic_field_download(const pic_field *field, int component, double *values,
                                      int64_t count, pic_error *err);

/* The next three functions update the ghosts, and are collective. The first two fail if
 * pic_view_add has added to the field and pic_field_sum_ghosts has not been called since. */

/** Copies each owned value to its ghosts. Call this after a kernel has written to owned values. */
PIC_API pic_status pic_field_fill_ghosts(pic_field *field, pic_error *err);

/** Zeroes the ghosts, which makes any field ready for pic_view_add. */
PIC_API pic_status pic_field_clear_ghosts(pic_field *field, pic_error *err);

/** Adds each ghost to the owned value, and then copies the sum back to the ghosts. It fails if the
 *  field was not ready for pic_view_add, because the ghosts' earlier values would then count
 *  twice. */
PIC_API pic_status pic_field_sum_ghosts(pic_field *field, pic_error *err);

/** One box of a field, as plain data for a kernel. Indices are those of the whole grid, and 0 on
 *  any axis that the grid does not have. */
typedef struct {
    double *values;               /* device pointer to component 0 at the index `first` */
    int64_t stride[3];            /* doubles from one index to the next */
    int64_t component_stride;     /* doubles from one component to the next */
    int first[3], end[3];         /* the stored indices: first <= index < end */
    int own_first[3], own_end[3]; /* the owned indices, which exclude the ghosts */
    int64_t components;
    int *adds; /* private, on the device. 0: not ready for pic_view_add, 1: ready, 2: added to */
} pic_view;

/** Gives the view of one of this rank's boxes. It is valid until the field is destroyed. */
PIC_API pic_status pic_field_view(pic_field *field, int box, pic_view *view, pic_error *err);

#ifdef _OPENMP
#pragma omp declare target
#endif

/** Returns the address of a value, or NULL if the box does not store that value. */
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
/** Adds to a value atomically. It adds nothing and returns false if the box does not store that
 *  value, or if the field is not ready; see pic_field_clear_ghosts. */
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
