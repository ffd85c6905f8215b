/* The names that every formula knows. */
#pragma once

#include "core/formula.h"

enum { PIC_BUILT_IN_CONSTANT_COUNT = 7 };

/** In the order of the PIC_VAR bits. */
extern const char *const pic_variable_names[PIC_VARIABLE_COUNT];

extern const pic_constant pic_built_in_constants[PIC_BUILT_IN_CONSTANT_COUNT];

/** Ends with a zeroed row. */
extern const pic_function pic_functions[];

/* Each gives -1 or NULL for a name that is not one. */
int pic_find_variable(const char *name);
const pic_function *pic_find_function(const char *name);
const pic_constant *pic_find_constant(const char *name, const pic_constant *constants, int count);
