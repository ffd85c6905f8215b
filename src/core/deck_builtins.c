#include "core/deck_builtins.h"

#include <math.h>
#include <string.h>

const char *const pic_variable_names[] = {"x", "y", "z", "t", "E"};

const pic_constant pic_built_in_constants[] = {
    {"pi", PIC_PI, NULL},   {"q_e", PIC_Q_E, NULL},   {"m_e", PIC_M_E, NULL},
    {"k_B", PIC_K_B, NULL}, {"eps0", PIC_EPS0, NULL}, {"amu", PIC_AMU, NULL},
    {"c", PIC_C, NULL},
};

static double choose(double condition, double if_true, double if_false)
{
    return isnan(condition) ? condition : condition != 0 ? if_true : if_false;
}

/* The C library's versions replace muparser's, some of which (asinh, log2) lose digits. */
const pic_function pic_functions[] = {
    {"sin", .of_one = sin},
    {"cos", .of_one = cos},
    {"tan", .of_one = tan},
    {"asin", .of_one = asin},
    {"acos", .of_one = acos},
    {"atan", .of_one = atan},
    {"sinh", .of_one = sinh},
    {"cosh", .of_one = cosh},
    {"tanh", .of_one = tanh},
    {"asinh", .of_one = asinh},
    {"acosh", .of_one = acosh},
    {"atanh", .of_one = atanh},
    {"exp", .of_one = exp},
    {"log", .of_one = log},
    {"ln", .of_one = log},
    {"log2", .of_one = log2},
    {"log10", .of_one = log10},
    {"sqrt", .of_one = sqrt},
    {"abs", .of_one = fabs},
    {"floor", .of_one = floor},
    {"ceil", .of_one = ceil},
    {"rint", .of_one = rint},
    {"erf", .of_one = erf},
    {"pow", .of_two = pow},
    {"fmod", .of_two = fmod},
    {"atan2", .of_two = atan2},
    {"if", .of_three = choose},
    {.name = "sign"},
    {.name = "min"},
    {.name = "max"},
    {0},
};

int pic_find_variable(const char *name)
{
    for (int i = 0; i < PIC_VARIABLE_COUNT; i++)
        if (strcmp(name, pic_variable_names[i]) == 0)
            return i;
    return -1;
}

const pic_function *pic_find_function(const char *name)
{
    for (const pic_function *function = pic_functions; function->name; function++)
        if (strcmp(name, function->name) == 0)
            return function;
    return NULL;
}

const pic_constant *pic_find_constant(const char *name, const pic_constant *constants, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(name, constants[i].name) == 0)
            return &constants[i];
    return NULL;
}

const char *pic_expression_reserved(const char *name)
{
    if (pic_find_variable(name) >= 0)
        return "a variable";
    if (pic_find_function(name))
        return "a function";
    if (pic_find_constant(name, pic_built_in_constants, PIC_BUILT_IN_CONSTANT_COUNT))
        return "a built-in constant";
    return strcmp(name, "and") == 0 || strcmp(name, "or") == 0 ? "an operator" : NULL;
}
