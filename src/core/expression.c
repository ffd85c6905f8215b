/* A formula is checked token by token and respelled; muparser then parses and evaluates it.
 *
 * The respelling keeps muparser's optimiser, which its C API cannot turn off, from changing
 * results. It truncates constant operands of && and || to integers, so those become operators of
 * our own. It expands (x - a)/b, which then misses 0 at x = a, so variables become functions. */
#include "core/expression.h"

#include <math.h>
#include <muParserDLL.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/builtins.h"
#include "core/text.h"
#include "core/words.h"

struct pic_expression {
    char *origin;
    unsigned variables;
    double value;                                     /* if it uses no variable */
    muParserHandle_t parser;                          /* otherwise */
    const pic_table *table;                           /* or this, of the position */
    double (*function)(void *state, pic_point point); /* or this */
    void *state;
    char *text;
    bool is_cylindrical;
    double *arguments; /* what the parser reads as the variables */
};

static double both(double a, double b)
{
    return a != 0 && b != 0;
}

static double either(double a, double b)
{
    return a != 0 || b != 0;
}

static double read_argument(void *argument)
{
    return *(double *)argument;
}

static double read_table(void *table, double argument)
{
    return pic_table_at(table, &argument);
}

static bool is_either(const char *token, const char *a, const char *b)
{
    return strcmp(token, a) == 0 || strcmp(token, b) == 0;
}

bool pic_expression_next_name(const char **cursor, char name[PIC_NAME_SIZE])
{
    for (pic_token next = pic_next_token(cursor); next.kind != PIC_TOKEN_END;
         next = pic_next_token(cursor)) {
        if (next.kind == PIC_TOKEN_NAME && next.length < PIC_NAME_SIZE) {
            strcpy(name, next.text);
            return true;
        }
    }
    return false;
}

/* What stands between one pair of parentheses. */
typedef struct {
    bool is_call;        /* they hold a function's arguments */
    bool has_compared;   /* since the last separator */
    int open_conditions; /* each ? that awaits its : */
} level;

typedef struct {
    const char *text;
    unsigned allowed;
    const pic_constant *constants;
    int constant_count;
    pic_expression *expression;
    pic_error *err;
    int depth;
    level levels[PIC_NESTING_LIMIT + 1];
    char spelled[3 * PIC_EXPRESSION_LIMIT + 1], *spelled_end;
} compiler;

__attribute__((format(printf, 2, 3))) static pic_status refuse(const compiler *c,
                                                               const char *format, ...)
{
    enum { SHOWN = 100 };
    char cause[PIC_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return pic_fail(c->err, PIC_ERR_INPUT, "%s: in \"%.*s%s\", %s", c->expression->origin, SHOWN,
                    c->text, strlen(c->text) > SHOWN ? "..." : "", cause);
}

static void spell(compiler *c, const char *text)
{
    c->spelled_end = stpcpy(c->spelled_end, text);
}

static const char *variable_name(const compiler *c, int variable)
{
    static const char *const cylindrical[3] = {"r", "z", ""};
    return c->allowed & PIC_VAR_CYLINDRICAL && variable < 3 ? cylindrical[variable]
                                                            : pic_variable_names[variable];
}

static pic_status add_variable(compiler *c, const char *name)
{
    int variable = 0;
    while (variable < PIC_VARIABLE_COUNT && strcmp(name, variable_name(c, variable)) != 0)
        variable++;
    if (variable == PIC_VARIABLE_COUNT || !(c->allowed & 1u << variable)) {
        char allowed[32] = "";
        for (int i = 0; i < PIC_VARIABLE_COUNT; i++)
            if (c->allowed & 1u << i)
                strcat(strcat(allowed, allowed[0] ? ", " : ""), variable_name(c, i));
        return refuse(c, "the variable %s is not allowed here (allowed: %s)", name,
                      allowed[0] ? allowed : "none");
    }
    pic_expression *expression = c->expression;
    expression->variables |= 1u << variable;
    mupDefineFunUserData0(expression->parser, name, read_argument, &expression->arguments[variable],
                          false);
    spell(c, name);
    spell(c, "()");
    return PIC_OK;
}

static pic_status add_function(compiler *c, const char *name)
{
    const pic_function *function = pic_find_function(name);
    if (!function) {
        pic_suggestion suggestion = {.typed = name};
        for (int i = 0; pic_functions[i].name; i++)
            pic_suggest(&suggestion, pic_functions[i].name);
        return refuse(c, "%s is an unknown function%s", name, suggestion.hint);
    }
    if (function->of_one)
        mupDefineFun1(c->expression->parser, name, function->of_one, true);
    if (function->of_two)
        mupDefineFun2(c->expression->parser, name, function->of_two, true);
    if (function->of_three)
        mupDefineFun3(c->expression->parser, name, function->of_three, true);
    spell(c, name);
    return PIC_OK;
}

static pic_status refuse_name(const compiler *c, const char *name)
{
    if (pic_find_function(name))
        return refuse(c, "the function %s needs its arguments in parentheses", name);
    pic_suggestion suggestion = {.typed = name};
    for (int i = 0; i < c->constant_count; i++)
        pic_suggest(&suggestion, c->constants[i].name);
    for (int i = 0; i < PIC_BUILT_IN_CONSTANT_COUNT; i++)
        pic_suggest(&suggestion, pic_built_in_constants[i].name);
    for (int i = 0; i < PIC_VARIABLE_COUNT; i++)
        if (c->allowed & 1u << i)
            pic_suggest(&suggestion, variable_name(c, i));
    return refuse(c, "%s is an unknown name%s", name, suggestion.hint);
}

static pic_status add_name(compiler *c, const char *name, bool is_called)
{
    if (pic_find_variable(name) >= 0 || strcmp(name, variable_name(c, 0)) == 0)
        return add_variable(c, name);
    const pic_constant *constant =
        pic_find_constant(name, pic_built_in_constants, PIC_BUILT_IN_CONSTANT_COUNT);
    if (!constant)
        constant = pic_find_constant(name, c->constants, c->constant_count);
    if (!constant)
        return is_called ? add_function(c, name) : refuse_name(c, name);
    if (constant->table && !is_called)
        return refuse(c, "the table %s needs its argument in parentheses", name);
    if (constant->table)
        mupDefineFunUserData1(c->expression->parser, name, read_table, (void *)constant->table,
                              false);
    else
        mupDefineConst(c->expression->parser, name, constant->value);
    spell(c, name);
    return PIC_OK;
}

static bool is_function(const compiler *c, const char *name)
{
    const pic_constant *constant = pic_find_constant(name, c->constants, c->constant_count);
    return pic_find_function(name) || (constant && constant->table);
}

static pic_status open_level(compiler *c, bool is_call)
{
    if (c->depth == PIC_NESTING_LIMIT)
        return refuse(c, "parentheses are nested deeper than the limit of %d", PIC_NESTING_LIMIT);
    c->levels[++c->depth] = (level){.is_call = is_call};
    return PIC_OK;
}

/* At a comma, a ) or the formula's end. */
static pic_status end_operand(compiler *c)
{
    level *here = &c->levels[c->depth];
    here->has_compared = false;
    return here->open_conditions ? refuse(c, "the syntax is wrong: a ? has no :") : PIC_OK;
}

static pic_status check_symbol(compiler *c, const char *symbol, const pic_token *last)
{
    level *here = &c->levels[c->depth];
    if (strcmp(symbol, "(") == 0)
        return open_level(c, last->kind == PIC_TOKEN_NAME);
    if (strcmp(symbol, ")") == 0) {
        PIC_TRY(end_operand(c));
        return c->depth-- ? PIC_OK : refuse(c, "a ) closes nothing");
    }
    if (strcmp(symbol, ",") == 0)
        return here->is_call ? end_operand(c)
                             : refuse(c, "there is a comma outside a function's parentheses; a "
                                         "decimal comma should be a point");
    if (strcmp(symbol, "=") == 0)
        return refuse(c, "= is not an operator; compare with ==, and give each key its own line");

    if (pic_word_place("< > <= >= == !=", symbol) >= 0) {
        if (here->has_compared)
            return refuse(c, "comparisons cannot be chained; write a < b and b < c");
        here->has_compared = true;
    } else if (pic_word_place("and && or || ? :", symbol) >= 0) {
        here->has_compared = false;
        here->open_conditions += (*symbol == '?') - (*symbol == ':');
        if (here->open_conditions < 0)
            return refuse(c, "the syntax is wrong: a : has no ?");
    } else if (pic_word_place("+ - * / ^ **", symbol) < 0) {
        return refuse(c, "the character %s is not allowed", symbol);
    }
    return PIC_OK;
}

static pic_status add_symbol(compiler *c, const char *symbol, const pic_token *last,
                             bool after_value)
{
    PIC_TRY(check_symbol(c, symbol, last));
    /* Respelled without blanks, two operators in a row could join into a third. */
    if (!after_value && !strchr("(+-", *symbol))
        return refuse(c, "the syntax is wrong: a value is missing before %s", symbol);
    spell(c, is_either(symbol, "and", "&&")  ? "&"
             : is_either(symbol, "or", "||") ? "|"
             : strcmp(symbol, "**") == 0     ? "^"
                                             : symbol);
    return PIC_OK;
}

static pic_status respell(compiler *c)
{
    const char *cursor = c->text;
    pic_token last = {.kind = PIC_TOKEN_END};
    bool after_value = false;
    for (pic_token next = pic_next_token(&cursor); next.kind != PIC_TOKEN_END;
         next = pic_next_token(&cursor)) {
        const bool starts_value = next.kind != PIC_TOKEN_SYMBOL || next.text[0] == '(';
        if (after_value && starts_value)
            return refuse(c, "an operator or a comma is missing between %s and %s", last.text,
                          next.text);
        if (next.kind == PIC_TOKEN_NUMBER)
            c->spelled_end = mempcpy(c->spelled_end, next.start, next.length);
        else if (next.kind == PIC_TOKEN_NAME)
            PIC_TRY(add_name(c, next.text, cursor[strspn(cursor, PIC_BLANKS)] == '('));
        else
            PIC_TRY(add_symbol(c, next.text, &last, after_value));
        after_value =
            next.kind == PIC_TOKEN_SYMBOL ? next.text[0] == ')' : !is_function(c, next.text);
        last = next;
    }
    if (c->depth > 0)
        return refuse(c, "a ( is never closed");
    return after_value ? end_operand(c) : refuse(c, "a value is missing at the end");
}

static pic_status refuse_syntax(const compiler *c)
{
    const char *culprit = mupGetErrorToken(c->expression->parser);
    if (pic_number_length(culprit) > 0)
        return refuse(c, "a number is too large");
    /* Positions count in the respelled text, so they would mislead. */
    const char *message = mupGetErrorMsg(c->expression->parser);
    const char *position = strstr(message, " found at position");
    position = position ? position : strstr(message, " at expression position");
    position = position ? position : strstr(message, " at position");
    position = position ? position : strstr(message, " (position");
    return refuse(c, "the syntax is wrong: %.*s",
                  (int)(position ? (size_t)(position - message) : strlen(message)), message);
}

static pic_status compile(compiler *c)
{
    enum { OR_PRECEDENCE = 1, AND_PRECEDENCE = 2 }; /* those of muparser's || and && */
    pic_expression *expression = c->expression;
    if (strlen(c->text) > PIC_EXPRESSION_LIMIT)
        return refuse(c, "the formula is longer than the limit of %d characters",
                      PIC_EXPRESSION_LIMIT);

    /* Most values are plain numbers, and making a parser costs far more than reading one. */
    if (*c->text && !c->text[pic_number_length(c->text)]) {
        expression->value = strtod(c->text, NULL);
        return isfinite(expression->value) ? PIC_OK : refuse(c, "a number is too large");
    }

    muParserHandle_t parser = expression->parser = mupCreate(muBASETYPE_FLOAT);
    mupClearConst(parser);
    mupDefineOprt(parser, "|", either, OR_PRECEDENCE, muOPRT_ASCT_LEFT, true);
    mupDefineOprt(parser, "&", both, AND_PRECEDENCE, muOPRT_ASCT_LEFT, true);
    c->spelled_end = c->spelled;
    PIC_TRY(respell(c));
    mupSetExpr(parser, c->spelled);
    if (mupError(parser))
        return refuse_syntax(c);
    expression->value = mupEval(parser);
    if (mupError(parser))
        return refuse_syntax(c);

    if (expression->variables)
        return PIC_OK;
    mupRelease(parser);
    expression->parser = NULL;
    if (!isfinite(expression->value))
        return refuse(c, "the result is not a finite number");
    return PIC_OK;
}

pic_status pic_expression_create(const char *text, const char *origin, unsigned allowed,
                                 const pic_constant *constants, int constant_count,
                                 pic_expression **out, pic_error *err)
{
    *out = pic_alloc(1, sizeof **out, err);
    pic_expression *expression = *out;
    if (!expression)
        return err->status;
    expression->origin = strdup(origin);
    expression->text = strndup(text, PIC_EXPRESSION_LIMIT);
    expression->is_cylindrical = allowed & PIC_VAR_CYLINDRICAL;
    expression->arguments = calloc(PIC_VARIABLE_COUNT, sizeof *expression->arguments);

    const pic_status status = expression->origin && expression->text && expression->arguments
                                  ? compile(&(compiler){.text = text,
                                                        .allowed = allowed,
                                                        .constants = constants,
                                                        .constant_count = constant_count,
                                                        .expression = expression,
                                                        .err = err})
                                  : pic_fail(err, PIC_ERR_MEMORY, "%s: out of host memory", origin);
    if (status != PIC_OK)
        pic_expression_destroy(out);
    return status;
}

pic_expression *pic_expression_of_table(const pic_table *table, const char *origin, pic_error *err)
{
    pic_expression *expression;
    if (pic_expression_create("0", origin, 0, NULL, 0, &expression, err) != PIC_OK || !expression)
        return NULL;
    expression->table = table;
    expression->variables = (1U << table->dims) - 1;
    return expression;
}

pic_expression *pic_expression_of_function(double (*function)(void *state, pic_point point),
                                           void *state, const pic_expression *like, pic_error *err)
{
    pic_expression *expression;
    if (pic_expression_create("0", PIC_TEXT(PIC_MESSAGE_SIZE, "%s (its derivative)", like->origin),
                              0, NULL, 0, &expression, err) != PIC_OK ||
        !expression) {
        free(state);
        return NULL;
    }
    expression->function = function;
    expression->state = state;
    expression->variables = like->variables;
    return expression;
}

const char *pic_expression_text(const pic_expression *expression, bool *is_cylindrical)
{
    *is_cylindrical = expression->is_cylindrical;
    return expression->text;
}

void pic_expression_destroy(pic_expression **expression)
{
    if (!expression || !*expression)
        return;
    if ((*expression)->parser)
        mupRelease((*expression)->parser);
    free((*expression)->arguments);
    free((*expression)->state);
    free((*expression)->text);
    free((*expression)->origin);
    free(*expression);
    *expression = NULL;
}

double pic_expression_at(const pic_expression *expression, pic_point point)
{
    if (expression->table)
        return pic_table_at(expression->table, point.position);
    if (expression->function)
        return expression->function(expression->state, point);
    if (!expression->parser)
        return expression->value;
    const double arguments[] = {point.position[0], point.position[1], point.position[2], point.time,
                                point.energy};
    memcpy(expression->arguments, arguments, sizeof arguments);
    return mupEval(expression->parser);
}

unsigned pic_expression_variables(const pic_expression *expression)
{
    return expression->variables;
}

const char *pic_expression_origin(const pic_expression *expression)
{
    return expression->origin;
}
