/* The names that every formula knows. */
#pragma once

#include "core/expression.h"

enum { PIC_VARIABLE_COUNT = 5, PIC_BUILT_IN_CONSTANT_COUNT = 7 };

/** In the order of the PIC_VAR bits. */
extern const char *const pic_variable_names[PIC_VARIABLE_COUNT];

extern const pic_constant pic_built_in_constants[PIC_BUILT_IN_CONSTANT_COUNT];

/** A function with none of the three pointers is muparser's own. */
typedef struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
    double (*of_three)(double, double, double);
    double (*derivative_of_one)(double); /* NULL for one that steps */
} pic_function;

/** Ends with a zeroed row. */
extern const pic_function pic_functions[];

/* Each gives -1 or NULL for a name that is not one. */
int pic_find_variable(const char *name);
const pic_function *pic_find_function(const char *name);
const pic_constant *pic_find_constant(const char *name, const pic_constant *constants, int count);
