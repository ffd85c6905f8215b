/* The exact derivative of a formula with respect to one parameter, by the chain rule. */
#pragma once

#include "core/expression.h"

/** How a constant or a formula responds to the parameter. */
typedef enum {
    PIC_UNAFFECTED,
    PIC_SMOOTH, /* kinks are allowed, and get the mean of their one-sided derivatives */
    PIC_JUMPS,  /* through a comparison, a rounding, or a table with a jump */
} pic_dependence;

typedef struct {
    pic_dependence dependence;
    double derivative;
} pic_constant_derivative;

/** How the parameter moves the nodes and the steps, at which derivatives are taken. */
typedef struct {
    double origin[3], shift[3];   /* m, and its derivative */
    double stretch, time_stretch; /* the derivatives of ln(size) and ln(dt) */
} pic_frame_derivative;

typedef struct {
    pic_constant_derivative (*find)(const void *context, const char *name); /* the deck's */
    const void *context;
    pic_frame_derivative frame;
    double own_share; /* this times the formula's value is added to its derivative */
} pic_derivative_rules;

/** The derivative, as a formula with the same variables and origin. NULL on failure. */
pic_expression *pic_expression_derivative(const pic_expression *of,
                                          const pic_derivative_rules *rules,
                                          pic_dependence *dependence, pic_error *err);
