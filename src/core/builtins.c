#include "core/builtins.h"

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

#define SLOPE(function, formula)                                                                   \
    static double function##_slope(double x)                                                       \
    {                                                                                              \
        return formula;                                                                            \
    }
SLOPE(sin, cos(x))
SLOPE(cos, -sin(x))
SLOPE(tan, 1 / (cos(x) * cos(x)))
SLOPE(asin, 1 / sqrt(1 - x * x))
SLOPE(acos, -1 / sqrt(1 - x * x))
SLOPE(atan, 1 / (1 + x * x))
SLOPE(sinh, cosh(x))
SLOPE(cosh, sinh(x))
SLOPE(tanh, 1 / (cosh(x) * cosh(x)))
SLOPE(asinh, 1 / hypot(x, 1))
SLOPE(acosh, 1 / sqrt(x * x - 1))
SLOPE(atanh, 1 / (1 - x * x))
SLOPE(exp, exp(x))
SLOPE(log, 1 / x)
SLOPE(log2, 1 / (x * M_LN2))
SLOPE(log10, 1 / (x * M_LN10))
SLOPE(sqrt, 0.5 / sqrt(x))
SLOPE(fabs, (x > 0) - (x < 0))
SLOPE(erf, M_2_SQRTPI *exp(-x *x))

/* The C library's versions replace muparser's, some of which (asinh, log2) lose digits. */
const pic_function pic_functions[] = {
    {"sin", .of_one = sin, .slope_of_one = sin_slope},
    {"cos", .of_one = cos, .slope_of_one = cos_slope},
    {"tan", .of_one = tan, .slope_of_one = tan_slope},
    {"asin", .of_one = asin, .slope_of_one = asin_slope},
    {"acos", .of_one = acos, .slope_of_one = acos_slope},
    {"atan", .of_one = atan, .slope_of_one = atan_slope},
    {"sinh", .of_one = sinh, .slope_of_one = sinh_slope},
    {"cosh", .of_one = cosh, .slope_of_one = cosh_slope},
    {"tanh", .of_one = tanh, .slope_of_one = tanh_slope},
    {"asinh", .of_one = asinh, .slope_of_one = asinh_slope},
    {"acosh", .of_one = acosh, .slope_of_one = acosh_slope},
    {"atanh", .of_one = atanh, .slope_of_one = atanh_slope},
    {"exp", .of_one = exp, .slope_of_one = exp_slope},
    {"log", .of_one = log, .slope_of_one = log_slope},
    {"ln", .of_one = log, .slope_of_one = log_slope},
    {"log2", .of_one = log2, .slope_of_one = log2_slope},
    {"log10", .of_one = log10, .slope_of_one = log10_slope},
    {"sqrt", .of_one = sqrt, .slope_of_one = sqrt_slope},
    {"abs", .of_one = fabs, .slope_of_one = fabs_slope},
    {"floor", .of_one = floor},
    {"ceil", .of_one = ceil},
    {"rint", .of_one = rint},
    {"erf", .of_one = erf, .slope_of_one = erf_slope},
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
