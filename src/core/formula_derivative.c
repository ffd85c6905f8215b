/* muparser cannot differentiate, so a formula that it has accepted is parsed again here, with its
 * precedences, into a list of operations. */
#include "core/formula_derivative.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/builtins.h"
#include "core/words.h"
#include "pic/dual.h"

typedef enum {
    NUMBER,
    VARIABLE,
    ARITHMETIC, /* `which` is a pic_atomic_operation */
    POWER,
    LOGIC, /* `which` counts through the symbols in parse_binary */
    CHOICE,
    FUNCTION,
    SIGN,
    TABLE,
} operation_kind;

typedef struct {
    operation_kind kind;
    int which, operand[3];
    pic_dependence dependence;
    const pic_function *function;
    const pic_table *table;
    pic_dual result;
} operation;

/* Each operation follows its operands. The first is the number 0. */
typedef struct {
    pic_frame_derivative frame;
    double own_share;
    int count;
    operation operations[];
} program;

typedef struct {
    program *program;
    const pic_derivative_rules *rules;
    bool is_cylindrical;
    const char *cursor;
    pic_token next;
} parser;

static pic_dual dual(double value, double derivative)
{
    return (pic_dual){value, 1, {derivative}};
}

/* Takes the next token if it is one of these. Returns its place among them, or -1. */
static int take(parser *p, const char *symbols)
{
    const int place = p->next.kind == PIC_TOKEN_SYMBOL ? pic_word_place(symbols, p->next.text) : -1;
    if (place >= 0)
        p->next = pic_next_token(&p->cursor);
    return place;
}

static bool has_jump(const pic_table *table)
{
    const int last = table->count[0] - 1;
    bool jumps = table->period > 0 && table->values[0] != table->values[last];
    for (int k = 0; k < last; k++)
        jumps |= table->axis[0][k] == table->axis[0][k + 1];
    return jumps;
}

static int append(parser *p, operation op)
{
    const bool is_stepped = op.kind == LOGIC || op.kind == SIGN ||
                            (op.kind == TABLE && has_jump(op.table)) ||
                            (op.kind == FUNCTION && !op.function->derivative_of_one &&
                             strcmp(op.function->name, "atan2") != 0);
    for (int k = 0; k < 3; k++) {
        pic_dependence of = p->program->operations[op.operand[k]].dependence;
        if (of && (is_stepped || (op.kind == CHOICE && k == 0)))
            of = PIC_JUMPS;
        if (of > op.dependence)
            op.dependence = of;
    }
    p->program->operations[p->program->count] = op;
    return p->program->count++;
}

static int parse_choice(parser *p);

static int parse_call(parser *p, const char *name)
{
    const int extreme = pic_word_place("min max", name);
    const pic_function *function = pic_find_function(name);
    operation op = {.kind = !function               ? TABLE
                            : !strcmp(name, "if")   ? CHOICE
                            : !strcmp(name, "pow")  ? POWER
                            : !strcmp(name, "sign") ? SIGN
                                                    : FUNCTION,
                    .operand = {parse_choice(p)},
                    .function = function,
                    .table =
                        function ? NULL : p->rules->find(p->rules->context, name).constant->table};
    for (int k = 1; take(p, ",") == 0; k++) {
        const int other = parse_choice(p);
        if (function && extreme >= 0)
            op.operand[0] = append(p, (operation){.kind = ARITHMETIC,
                                                  PIC_ATOMIC_MINIMUM + extreme,
                                                  {op.operand[0], other}});
        else
            op.operand[k] = other;
    }
    take(p, ")");
    return function && extreme >= 0 ? op.operand[0] : append(p, op);
}

static int parse_name(parser *p, const char *name)
{
    const pic_frame_derivative *frame = &p->rules->frame;
    const int in_rz = !p->is_cylindrical   ? -1
                      : !strcmp(name, "r") ? 0
                      : !strcmp(name, "z") ? 1
                                           : -1;
    const int variable = in_rz >= 0 ? in_rz : pic_find_variable(name);
    if (variable >= 0) {
        const bool moves = variable < 3 ? frame->stretch != 0 || frame->shift[variable] != 0
                                        : frame->time_stretch != 0;
        return append(p, (operation){.kind = VARIABLE,
                                     variable,
                                     .dependence = moves ? PIC_SMOOTH : PIC_UNAFFECTED});
    }
    pic_sloped_constant found = {
        .constant = pic_find_constant(name, pic_built_in_constants, PIC_BUILT_IN_CONSTANT_COUNT)};
    found = found.constant ? found : p->rules->find(p->rules->context, name);
    return append(p, (operation){.dependence = found.dependence,
                                 .result = dual(found.constant->value, found.derivative)});
}

static int parse_value(parser *p)
{
    if (take(p, "(") == 0) {
        const int inner = parse_choice(p);
        take(p, ")");
        return inner;
    }
    const pic_token token = p->next;
    p->next = pic_next_token(&p->cursor);
    if (token.kind == PIC_TOKEN_NUMBER)
        return append(p, (operation){.result = dual(strtod(token.start, NULL), 0)});
    return take(p, "(") == 0 ? parse_call(p, token.text) : parse_name(p, token.text);
}

/* A power binds more tightly than a sign before it, and groups from the right. */
static int parse_signed(parser *p)
{
    const int sign = take(p, "+ -");
    if (sign >= 0)
        return append(p,
                      (operation){.kind = ARITHMETIC, PIC_ATOMIC_ADD + sign, {0, parse_signed(p)}});
    const int base = parse_value(p);
    return take(p, "^ **") < 0
               ? base
               : append(p, (operation){.kind = POWER, .operand = {base, parse_signed(p)}});
}

static int parse_binary(parser *p, int level)
{
    static const struct {
        const char *symbols;
        operation_kind kind;
        int first;
    } levels[] = {{"or ||", LOGIC, 0},
                  {"and &&", LOGIC, 2},
                  {"< > <= >= == !=", LOGIC, 4},
                  {"+ -", ARITHMETIC, PIC_ATOMIC_ADD},
                  {"* /", ARITHMETIC, PIC_ATOMIC_MULTIPLY}};
    if (level == sizeof levels / sizeof *levels)
        return parse_signed(p);
    int left = parse_binary(p, level + 1);
    for (int place; (place = take(p, levels[level].symbols)) >= 0;)
        left = append(p, (operation){.kind = levels[level].kind,
                                     levels[level].first + place,
                                     {left, parse_binary(p, level + 1)}});
    return left;
}

static int parse_choice(parser *p)
{
    const int condition = parse_binary(p, 0);
    if (take(p, "?") < 0)
        return condition;
    const int if_true = parse_choice(p);
    take(p, ":");
    return append(p, (operation){.kind = CHOICE, .operand = {condition, if_true, parse_choice(p)}});
}

/* The chain rule, which gives 0 for an unchanged argument even where the function is vertical. */
static double times(double slope, double derivative)
{
    return slope == 0 ? 0 : slope * derivative;
}

static double table_derivative(const pic_table *table, double x)
{
    const double *points = table->axis[0];
    double sum = 0;
    for (int side = 0; side < 2; side++) { /* just below x, and just above */
        double near = nextafter(x, side ? INFINITY : -INFINITY);
        if (table->period > 0)
            near -= table->period * floor((near - points[0]) / table->period);
        const int k = pic_interval_of(points, table->count[0], near);
        if (near >= points[0] && near < points[table->count[0] - 1])
            sum += (table->values[k + 1] - table->values[k]) / (points[k + 1] - points[k]);
    }
    return sum / 2;
}

static pic_dual apply_function(const pic_function *f, pic_dual a, pic_dual b)
{
    if (f->of_one)
        return dual(f->of_one(a.value),
                    f->derivative_of_one ? times(*a.slope, f->derivative_of_one(a.value)) : 0);
    const double square = a.value * a.value + b.value * b.value; /* for atan2; fmod has no slope */
    return dual(f->of_two(a.value, b.value),
                times(*a.slope, b.value / square) - times(*b.slope, a.value / square));
}

static pic_dual apply(const program *code, const operation *op, const pic_point *point)
{
    const pic_dual a = code->operations[op->operand[0]].result;
    const pic_dual b = code->operations[op->operand[1]].result;
    const double x = a.value, y = b.value;
    const pic_frame_derivative *frame = &code->frame;
    switch (op->kind) {
    case VARIABLE:
        if (op->which >= 3)
            return op->which == 3 ? dual(point->time, point->time * frame->time_stretch)
                                  : dual(point->energy, 0);
        return dual(point->position[op->which],
                    frame->shift[op->which] +
                        (point->position[op->which] - frame->origin[op->which]) * frame->stretch);
    case ARITHMETIC:
        if (op->which >= PIC_ATOMIC_MINIMUM && x == y)
            return dual(x, (*a.slope + *b.slope) / 2);
        return pic_dual_combine(a, op->which, b);
    case POWER:
        return dual(pow(x, y), times(*a.slope, times(y, pow(x, y - 1))) +
                                   times(*b.slope, times(pow(x, y), log(x))));
    case LOGIC: {
        const bool either = x != 0 || y != 0, both = x != 0 && y != 0;
        const bool results[] = {either,  either, both,   both,   (x < y),
                                (x > y), x <= y, x >= y, x == y, x != y};
        return dual(results[op->which], 0);
    }
    case CHOICE:
        return x != 0 ? b : code->operations[op->operand[2]].result;
    case FUNCTION:
        return apply_function(op->function, a, b);
    case SIGN:
        return dual((x > 0) - (x < 0), 0);
    case TABLE:
        return dual(pic_table_at(op->table, &x), times(*a.slope, table_derivative(op->table, x)));
    default:
        return op->result;
    }
}

static double evaluate(void *state, pic_point point)
{
    program *code = state;
    const operation *last = &code->operations[code->count - 1];
    if (!last->dependence && code->own_share == 0)
        return 0;
    for (operation *op = code->operations; op <= last; op++) {
        op->result = apply(code, op, &point);
        if (!op->dependence) /* where 0 times infinity would give NaN */
            *op->result.slope = 0;
    }
    return *last->result.slope + times(code->own_share, last->result.value);
}

pic_expression *pic_expression_derivative(const pic_expression *of,
                                          const pic_derivative_rules *rules,
                                          pic_dependence *dependence, pic_error *err)
{
    parser p = {.rules = rules};
    p.cursor = pic_expression_text(of, &p.is_cylindrical);
    p.program = pic_alloc(1, sizeof(program) + (strlen(p.cursor) + 1) * sizeof(operation), err);
    *dependence = PIC_UNAFFECTED;
    if (!p.program)
        return NULL;
    p.program->frame = rules->frame;
    p.program->own_share = rules->own_share;
    append(&p, (operation){.result = dual(0, 0)});
    p.next = pic_next_token(&p.cursor);
    *dependence = p.program->operations[parse_choice(&p)].dependence;
    return pic_expression_of_function(evaluate, p.program, of, err);
}
