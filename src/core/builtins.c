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

#define DERIVATIVE(function, formula)                                                              \
    static double function##_derivative(double x)                                                  \
    {                                                                                              \
        return formula;                                                                            \
    }
DERIVATIVE(sin, cos(x))
DERIVATIVE(cos, -sin(x))
DERIVATIVE(tan, 1 / (cos(x) * cos(x)))
DERIVATIVE(asin, 1 / sqrt(1 - x * x))
DERIVATIVE(acos, -1 / sqrt(1 - x * x))
DERIVATIVE(atan, 1 / (1 + x * x))
DERIVATIVE(sinh, cosh(x))
DERIVATIVE(cosh, sinh(x))
DERIVATIVE(tanh, 1 / (cosh(x) * cosh(x)))
DERIVATIVE(asinh, 1 / hypot(x, 1))
DERIVATIVE(acosh, 1 / sqrt(x * x - 1))
DERIVATIVE(atanh, 1 / (1 - x * x))
DERIVATIVE(exp, exp(x))
DERIVATIVE(log, 1 / x)
DERIVATIVE(log2, 1 / (x * M_LN2))
DERIVATIVE(log10, 1 / (x * M_LN10))
DERIVATIVE(sqrt, 0.5 / sqrt(x))
DERIVATIVE(fabs, (x > 0) - (x < 0))
DERIVATIVE(erf, M_2_SQRTPI *exp(-x *x))

/* The C library's versions replace muparser's, some of which (asinh, log2) lose digits. */
const pic_function pic_functions[] = {
    {"sin", .of_one = sin, .derivative_of_one = sin_derivative},
    {"cos", .of_one = cos, .derivative_of_one = cos_derivative},
    {"tan", .of_one = tan, .derivative_of_one = tan_derivative},
    {"asin", .of_one = asin, .derivative_of_one = asin_derivative},
    {"acos", .of_one = acos, .derivative_of_one = acos_derivative},
    {"atan", .of_one = atan, .derivative_of_one = atan_derivative},
    {"sinh", .of_one = sinh, .derivative_of_one = sinh_derivative},
    {"cosh", .of_one = cosh, .derivative_of_one = cosh_derivative},
    {"tanh", .of_one = tanh, .derivative_of_one = tanh_derivative},
    {"asinh", .of_one = asinh, .derivative_of_one = asinh_derivative},
    {"acosh", .of_one = acosh, .derivative_of_one = acosh_derivative},
    {"atanh", .of_one = atanh, .derivative_of_one = atanh_derivative},
    {"exp", .of_one = exp, .derivative_of_one = exp_derivative},
    {"log", .of_one = log, .derivative_of_one = log_derivative},
    {"ln", .of_one = log, .derivative_of_one = log_derivative},
    {"log2", .of_one = log2, .derivative_of_one = log2_derivative},
    {"log10", .of_one = log10, .derivative_of_one = log10_derivative},
    {"sqrt", .of_one = sqrt, .derivative_of_one = sqrt_derivative},
    {"abs", .of_one = fabs, .derivative_of_one = fabs_derivative},
    {"floor", .of_one = floor},
    {"ceil", .of_one = ceil},
    {"rint", .of_one = rint},
    {"erf", .of_one = erf, .derivative_of_one = erf_derivative},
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
