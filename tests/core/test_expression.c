#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "core/expression.h"

enum { ALL = PIC_VAR_POSITION | PIC_VAR_TIME | PIC_VAR_ENERGY };
static const pic_constant constants[] = {{"freq", 13.56e6, NULL}, {"V", 450, NULL}};

static double value_at(const char *text, pic_point point)
{
    pic_error err = {0};
    pic_expression *expression;
    if (pic_expression_create(text, "a.in:1: key", ALL, constants, 2, &expression, &err) != PIC_OK)
        fail_msg("%s", err.message);
    const double value = pic_expression_at(expression, point);
    pic_expression_destroy(&expression);
    return value;
}

static void expect(const char *text, double expected)
{
    const double value = value_at(text, (pic_point){{0.5, 2, 3}, 4, 5});
    if (value != expected)
        fail_msg("%.100s gives %.17g, not %.17g", text, value, expected);
}

static void expect_error(const char *text, unsigned allowed, const char *cause)
{
    pic_error err = {0};
    pic_expression *expression;
    assert_int_equal(
        pic_expression_create(text, "a.in:1: key", allowed, constants, 2, &expression, &err),
        PIC_ERR_INPUT);
    assert_null(expression);
    if (strstr(err.message, "a.in:1: key: ") != err.message || !strstr(err.message, cause))
        fail_msg("expected '%s', got '%s'", cause, err.message);
}

static void constants_have_full_precision(void **state)
{
    (void)state;
    expect("pi", PIC_PI);
    expect("q_e/m_e", PIC_Q_E / PIC_M_E);
    expect("k_B*eps0*amu*c", PIC_K_B * PIC_EPS0 * PIC_AMU * PIC_C);
    expect("1/(400*freq)", 1 / (400 * 13.56e6));
    expect("0.1234567890123456789", 0.1234567890123456789);
    expect(".5 + 5. + 1E+2", 105.5);
    expect_error("_pi", ALL, "_pi is an unknown name; did you mean pi?");
}

static void operators_follow_mathematics(void **state)
{
    (void)state;
    expect("-2^2", -4);
    expect("-y^2", -4);
    expect("2^3^2", 512);
    expect("2**3**2", 512);
    expect("y ** -1", 0.5);
    expect("2^-1*4", 2);
    expect("1 - -2 * 3", 7);
    expect("8/2/2 - 1 - 1", 0);
    expect("x < 1 and y > 1", 1);
    expect("1 or 1 and 0", 1);
    expect("0 and 0 || 1", 1);
    expect("x > 1 or -y >= -2", 1);
    expect("x < 1 and y > 3 ? 10 : 20", 20);
    expect("(x < 1) == (y != 3)", 1);
}

static void functions_match_the_c_library(void **state)
{
    (void)state;
    expect("log(exp(1))", 1);
    expect("log10(1000) + log2(8)", 6);
    expect("pow(y, 10)", 1024);
    expect("floor(-x) + 10*ceil (x)", 9);
    expect("erf(x)", erf(0.5));
    expect("fmod(7, z)", 1);
    expect("asinh(1e-20)", 1e-20);
    expect("min(z, y, t) + max(1, E) + sign(-3)", 6);
    expect("if(x < 1, V, sqrt(-1))", 450);
    expect("if(0.5, 1, 2) + if(0, 10, 20)", 21);
}

static void nothing_is_rearranged(void **state)
{
    (void)state;
    expect("0.5 && 1", 1);
    expect("0.5 or 0", 1);
    expect("1e20 and 1e-20", 1);
    expect("(x < 1 ? 1 : 2) + 3", 4);
    assert_true(value_at("(x - 0.007)/0.003", (pic_point){.position = {0.007}}) == 0);
    assert_true(value_at("x*1e200*1e200", (pic_point){.position = {1e-300}}) ==
                1e-300 * 1e200 * 1e200);
    for (int i = 1; i < 100; i++) {
        const double x = 0.01 * i;
        assert_true(value_at("(x - 0.3)/0.7", (pic_point){.position = {x}}) == (x - 0.3) / 0.7);
    }
}

static void branches_follow_each_point(void **state)
{
    (void)state;
    pic_error err = {0};
    pic_expression *expression;
    assert_int_equal(pic_expression_create("(x < 2 ? x < 1 ? x + 10 : 7 : 0 ? y : -x) * 2", "", ALL,
                                           NULL, 0, &expression, &err),
                     PIC_OK);
    const double cases[][2] = {{0, 20}, {3, -6}, {1, 14}, {0.5, 21}, {2, -4}};
    for (int k = 0; k < 5; k++)
        assert_true(pic_expression_at(expression, (pic_point){.position = {cases[k][0]}}) ==
                    cases[k][1]);
    pic_expression_destroy(&expression);
}

static void nan_compares_as_in_c(void **state)
{
    (void)state;
    expect("(log(-x) < 1) + (log(-x) >= 1) + (log(-x) == log(-x)) + 10*(log(-x) != 1)", 10);
    expect("log(-x) ? 1 : 2", 1);
    assert_true(isnan(value_at("if(log(x - 1), 1, 2)", (pic_point){0})));
}

static void variables_are_tracked_and_restricted(void **state)
{
    (void)state;
    expect("x + 10*y + 100*z + 1000*t + 1e4*E", 54320.5);
    pic_error err = {0};
    pic_expression *expression;
    assert_int_equal(pic_expression_create("1E3/z + t", "here", ALL, NULL, 0, &expression, &err),
                     PIC_OK);
    assert_int_equal(pic_expression_variables(expression), PIC_VAR_Z | PIC_VAR_TIME);
    assert_string_equal(pic_expression_origin(expression), "here");
    assert_true(isinf(pic_expression_at(expression, (pic_point){0})));
    assert_true(pic_expression_at(expression, (pic_point){{0, 0, 10}, 1, 0}) == 101);
    pic_expression_destroy(&expression);
    assert_null(expression);

    expect_error("x*t", PIC_VAR_POSITION, "the variable t is not allowed here (allowed: x, y, z)");
    expect_error("2*E", 0, "the variable E is not allowed here (allowed: none)");
}

static void mistakes_are_explained(void **state)
{
    (void)state;
    expect_error("2*frq", ALL, "in \"2*frq\", frq is an unknown name; did you mean freq?");
    expect_error("v", ALL, "did you mean V?");
    expect_error("sqr(2)", ALL, "sqr is an unknown function; did you mean sqrt?");
    expect_error("sin x", ALL, "needs its arguments in parentheses");
    expect_error("x=3", ALL, "compare with ==");
    expect_error("x < = 3", ALL, "= is not an operator");
    expect_error("1,5", ALL, "a decimal comma should be a point");
    expect_error("2*(1,5)", ALL, "a decimal comma should be a point");
    expect_error("0.5 and and 1", ALL, "a value is missing before and");
    expect_error("x || || y", ALL, "a value is missing before ||");
    expect_error("max(0 ? 1, 2 : 3)", ALL, "a ? has no :");
    expect_error("1 ? (2 : 3)", ALL, "a : has no ?");
    expect_error("0 < x < 1", ALL, "comparisons cannot be chained");
    expect_error("2x", ALL, "missing between 2 and x");
    expect_error("1.2.3", ALL, "missing between 1.2 and .3");
    expect_error("V(2)", ALL, "missing between V and (");
    expect_error("(1 + 2", ALL, "a ( is never closed");
    expect_error("1 + 2)", ALL, "a ) closes nothing");
    expect_error("1 +", ALL, "a value is missing");
    expect_error("", ALL, "a value is missing");
    expect_error("2 * * 3", ALL, "the syntax is wrong");
    expect_error("pow(2)", ALL, "Too few parameters");
    expect_error("sin(1, 2)", ALL, "Too many parameters for function \"sin\"");
    expect_error("if(1, 2, 3, 4, 5)", ALL, "Too many parameters");
    expect_error("max()", ALL, "a value is missing before )");
    expect_error("--x", ALL, "a value is missing before -");
    expect_error("1 ? 2", ALL, "the syntax is wrong");
    expect_error("5 % 2", ALL, "the character % is not allowed");
    expect_error("1 & 2", ALL, "the character & is not allowed");
    expect_error("\u22121", ALL, "the character \u2212 is not allowed");
}

static void numbers_must_be_finite(void **state)
{
    (void)state;
    expect_error("1/0", ALL, "not a finite number");
    expect_error("sqrt(-1)", ALL, "not a finite number");
    expect_error("x*1e999", ALL, "a number is too large");
    expect_error("1e999", ALL, "a number is too large");
    expect_error("nan", ALL, "unknown name");
}

static void length_is_limited(void **state)
{
    (void)state;
    char text[PIC_EXPRESSION_LIMIT + 2] = "+x";
    for (int i = 2; i < PIC_EXPRESSION_LIMIT; i++)
        text[i] = text[i - 2];
    expect(text, 0.5 * PIC_EXPRESSION_LIMIT / 2);
    strcat(text, " ");
    expect_error(text, ALL, "longer than the limit of 8000 characters");
}

/* These recurse the deepest, and make the most operations from a character. */
static void the_longest_chains_are_parsed(void **state)
{
    (void)state;
    const char *const links[] = {"1^", "1^-", "0?0:", "1?"};
    for (int k = 0; k < 4; k++) {
        char text[PIC_EXPRESSION_LIMIT + 1], *end = text;
        while (end + strlen(links[k]) < text + PIC_EXPRESSION_LIMIT)
            end = stpcpy(end, links[k]);
        strcpy(end, "1");
        if (k < 3)
            expect(text, 1);
        else
            expect_error(text, ALL, "a ? has no :");
    }
}

static void nesting_is_limited(void **state)
{
    (void)state;
    enum { DEPTH = PIC_NESTING_LIMIT + 1 };
    char text[2 * DEPTH + 2] = "";
    memset(text, '(', DEPTH);
    text[DEPTH] = 'y';
    memset(text + DEPTH + 1, ')', DEPTH);
    expect_error(text, ALL, "nested deeper than the limit of 1000");
    text[2 * DEPTH] = '\0';
    expect(text + 1, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_have_full_precision),
        cmocka_unit_test(operators_follow_mathematics),
        cmocka_unit_test(functions_match_the_c_library),
        cmocka_unit_test(nothing_is_rearranged),
        cmocka_unit_test(branches_follow_each_point),
        cmocka_unit_test(nan_compares_as_in_c),
        cmocka_unit_test(variables_are_tracked_and_restricted),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(numbers_must_be_finite),
        cmocka_unit_test(length_is_limited),
        cmocka_unit_test(the_longest_chains_are_parsed),
        cmocka_unit_test(nesting_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
