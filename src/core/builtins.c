#include "core/builtins.h"

#include <math.h>
#include <string.h>

const char *const pic_variable_names[] = {"x", "y", "z", "t", "E"};

const pic_constant pic_built_in_constants[] = {
    {"pi", PIC_PI, NULL},   {"q_e", PIC_Q_E, NULL},   {"m_e", PIC_M_E, NULL},
    {"k_B", PIC_K_B, NULL}, {"eps0", PIC_EPS0, NULL}, {"amu", PIC_AMU, NULL},
    {"c", PIC_C, NULL},
};

static double sign(double x)
{
    return (x > 0) - (x < 0);
}

/* The name in formulas, the C function, and its derivative at x. */
#define SMOOTH_FUNCTIONS(ROW)                                                                      \
    ROW(sin, sin, cos(x))                                                                          \
    ROW(cos, cos, -sin(x))                                                                         \
    ROW(tan, tan, 1 / (cos(x) * cos(x)))                                                           \
    ROW(asin, asin, 1 / sqrt(1 - x * x))                                                           \
    ROW(acos, acos, -1 / sqrt(1 - x * x))                                                          \
    ROW(atan, atan, 1 / (1 + x * x))                                                               \
    ROW(sinh, sinh, cosh(x))                                                                       \
    ROW(cosh, cosh, sinh(x))                                                                       \
    ROW(tanh, tanh, 1 / (cosh(x) * cosh(x)))                                                       \
    ROW(asinh, asinh, 1 / hypot(x, 1))                                                             \
    ROW(acosh, acosh, 1 / sqrt(x * x - 1))                                                         \
    ROW(atanh, atanh, 1 / (1 - x * x))                                                             \
    ROW(exp, exp, exp(x))                                                                          \
    ROW(log, log, 1 / x)                                                                           \
    ROW(ln, log, 1 / x)                                                                            \
    ROW(log2, log2, 1 / (x * M_LN2))                                                               \
    ROW(log10, log10, 1 / (x * M_LN10))                                                            \
    ROW(sqrt, sqrt, 0.5 / sqrt(x))                                                                 \
    ROW(abs, fabs, sign(x))                                                                        \
    ROW(erf, erf, exp(-(x * x)) * M_2_SQRTPI)

#define DERIVATIVE(name, function, formula)                                                        \
    static double name##_derivative(double x)                                                      \
    {                                                                                              \
        return formula;                                                                            \
    }
SMOOTH_FUNCTIONS(DERIVATIVE)

#define ENTRY(name, function, formula) {#name, PIC_OP_FUNCTION, 1, function, name##_derivative},
const pic_function pic_functions[] = {
    SMOOTH_FUNCTIONS(ENTRY) /* and the rest: */
    {"floor", PIC_OP_FUNCTION, 1, .value = floor},
    {"ceil", PIC_OP_FUNCTION, 1, .value = ceil},
    {"rint", PIC_OP_FUNCTION, 1, .value = rint},
    {"pow", PIC_OP_POWER, .arguments = 2},
    {"fmod", PIC_OP_FMOD, .arguments = 2},
    {"atan2", PIC_OP_ATAN2, .arguments = 2},
    {"if", PIC_OP_IF, .arguments = 3},
    {"sign", PIC_OP_FUNCTION, 1, .value = sign},
    {"min", PIC_OP_MIN, .arguments = 0},
    {"max", PIC_OP_MAX, .arguments = 0},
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
