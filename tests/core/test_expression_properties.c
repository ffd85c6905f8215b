/* Random trees, written with as few parentheses as the manual allows, against their own values. */
#include "scratch_folder.h"

#include "core/expression.h"

static const pic_constant constants[] = {
    {"e5", 0.375, NULL}, {"sum", -3, NULL}, {"_e", 1e-3, NULL}};
static const pic_point point = {{0.5, -2, 3}, 1e-3, 15};

/* From the loosest binding to the tightest. */
enum { CHOICE, OR, AND, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM };

typedef struct {
    uint64_t seed;
    draft text;
    bool met_nan; /* in which case min, max and sign have no one right answer */
} writer;

static double write_tree(writer *w, int depth, int least_binding);

static void token(writer *w, const char *text)
{
    add(&w->text, "%s%s", text, PICK(&w->seed, "", "", " ", "\t "));
}

static double write_leaf(writer *w)
{
    const pic_constant names[] = {{"x", 0.5, NULL},  {"y", -2, NULL}, {"z", 3, NULL},
                                  {"t", 1e-3, NULL}, {"E", 15, NULL}, {"pi", PIC_PI, NULL},
                                  constants[0],      constants[1],    constants[2]};
    if (one_in(&w->seed, 2)) {
        const pic_constant *name = &names[draw_below(&w->seed, COUNT(names))];
        token(w, name->name);
        return name->value;
    }
    char digits[32];
    const double value = draw_magnitude(&w->seed, 0.1, 10);
    snprintf(digits, sizeof digits, one_in(&w->seed, 2) ? "%.17g" : "%.16E", value);
    const char *number = PICK(&w->seed, digits, digits, "0", "1", "2.", ".5", "3e0");
    token(w, number);
    return strtod(number, NULL);
}

static double write_call(writer *w, int depth)
{
    static const struct {
        const char *name;
        double (*of_one)(double), (*of_two)(double, double);
    } functions[] = {
        {"sin", sin, NULL},   {"exp", exp, NULL},     {"ln", log, NULL},   {"sqrt", sqrt, NULL},
        {"abs", fabs, NULL},  {"floor", floor, NULL}, {"erf", erf, NULL},  {"pow", NULL, pow},
        {"fmod", NULL, fmod}, {"min", NULL, fmin},    {"max", NULL, fmax}, {"if", NULL, NULL},
    };
    const int k = draw_below(&w->seed, COUNT(functions));
    const int count = functions[k].of_one ? 1 : functions[k].of_two ? 2 : 3;
    double a[3];
    token(w, functions[k].name);
    for (int i = 0; i < count; i++) {
        token(w, i ? "," : "(");
        a[i] = write_tree(w, depth, CHOICE);
    }
    token(w, ")");
    if (count == 3)
        return a[0] != 0 ? a[1] : a[2];
    return count == 1 ? functions[k].of_one(a[0]) : functions[k].of_two(a[0], a[1]);
}

static double apply(const char *symbol, double a, double b)
{
    const struct {
        const char *symbol;
        double value;
    } results[] = {
        {"+", a + b},      {"-", a - b},     {"*", a * b},     {"/", a / b},
        {"<", a < b},      {">", a > b},     {"<=", a <= b},   {">=", a >= b},
        {"==", a == b},    {"!=", a != b},   {"&&", a && b},   {"||", a || b},
        {" and ", a && b}, {" or ", a || b}, {"^", pow(a, b)}, {"**", pow(a, b)},
    };
    for (int i = 0; i < COUNT(results); i++)
        if (strcmp(symbol, results[i].symbol) == 0)
            return results[i].value;
    abort();
}

static double write_binary(writer *w, int depth, int binding)
{
    uint64_t *seed = &w->seed;
    const char *symbol = binding == OR           ? PICK(seed, " or ", "||")
                         : binding == AND        ? PICK(seed, " and ", "&&")
                         : binding == COMPARISON ? PICK(seed, "<", ">", "<=", ">=", "==", "!=")
                         : binding == SUM        ? PICK(seed, "+", "-")
                         : binding == PRODUCT    ? PICK(seed, "*", "/")
                                                 : PICK(seed, "^", "**");
    /* Powers group to the right and may have a sign there; comparisons do not group. */
    const double a = write_tree(w, depth, binding + (binding == POWER || binding == COMPARISON));
    token(w, symbol);
    return apply(symbol, a, write_tree(w, depth, binding == POWER ? SIGN : binding + 1));
}

static double write_node(writer *w, int depth, int binding)
{
    if (binding == ATOM)
        return depth < 0 ? write_leaf(w) : write_call(w, depth);
    if (binding == SIGN) {
        const bool negates = !one_in(&w->seed, 4);
        token(w, negates ? "-" : "+");
        return (negates ? -1 : 1) * write_tree(w, depth, POWER);
    }
    if (binding != CHOICE)
        return write_binary(w, depth, binding);
    const double condition = write_tree(w, depth, OR);
    token(w, "?");
    const double if_true = write_tree(w, depth, CHOICE);
    token(w, ":");
    const double if_false = write_tree(w, depth, CHOICE);
    return condition != 0 ? if_true : if_false;
}

static double write_tree(writer *w, int depth, int least_binding)
{
    if (one_in(&w->seed, 8))
        depth = 0;
    const int binding = depth == 0            ? ATOM
                        : one_in(&w->seed, 2) ? SUM + draw_below(&w->seed, ATOM + 1 - SUM)
                                              : draw_below(&w->seed, ATOM + 1);
    const bool is_enclosed = binding < least_binding || one_in(&w->seed, 10);
    token(w, is_enclosed ? "(" : "");
    const double value = write_node(w, depth - 1, binding);
    token(w, is_enclosed ? ")" : "");
    w->met_nan |= isnan(value);
    return value;
}

TEST(formulas_give_the_value_of_their_tree_exactly)
{
    enum { TREES = 3000, ALL = PIC_VAR_POSITION | PIC_VAR_TIME | PIC_VAR_ENERGY };
    int compared = 0;
    for (int trial = 0; trial < TREES; trial++) {
        writer w = {.seed = trial};
        const double expected = write_tree(&w, 1 + trial % 4, CHOICE);
        if (w.met_nan || !isfinite(expected))
            continue;
        pic_error err = {0};
        pic_expression *formula;
        if (pic_expression_create(w.text.bytes, "", ALL, constants, COUNT(constants), &formula,
                                  &err))
            fail_msg("%s", err.message);
        const double found = pic_expression_at(formula, point);
        pic_expression_destroy(&formula);
        if (found != expected)
            fail_msg("%s gives %.17g, not %.17g", w.text.bytes, found, expected);
        compared++;
    }
    assert_true(compared > TREES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_give_the_value_of_their_tree_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
