/* Works out the least and the most that each part can be, and so knows that none needs a check. */
#include <math.h>
#include <string.h>

#include "base/expr/function.h"
#include "base/expr/to_c.h"

/* Below this, a double holds every integer, so it is all the same which of the two types is used.
 */
static const double EXACT_LIMIT = 0x1p52, REAL_LIMIT = 1e300;

enum { TEXT_LIMIT = 1 << 16, LOCAL_LIMIT = 2048 };

struct plain {
    const char *text; /* NULL if there is no such form */
    bool is_double;   /* in C; else it is a long long */
    bool is_real;     /* always, when evaluated; else it may be an integer */
    double least, most;
};

struct plain_writer {
    struct arena *arena;
    struct plain_c *shared;
    const struct plain *defined; /* for the slots after those of `shared` */
};

static struct plain write_number(const struct plain_writer *writer, const struct expr *expr);

static struct plain within_limits(struct plain plain)
{
    double limit = plain.is_real ? REAL_LIMIT : EXACT_LIMIT;
    return plain.text && plain.least >= -limit && plain.most <= limit &&
                   strlen(plain.text) < TEXT_LIMIT
               ? plain
               : (struct plain){0};
}

/* As a local constant, so that what stands in several places is written and worked out once. */
static struct plain named(const struct plain_writer *writer, struct plain plain)
{
    struct plain_c *shared = writer->shared;
    if (!plain.text || !strchr(plain.text, '('))
        return plain;
    size_t k = 0;
    while (k < shared->local_count && strcmp(shared->locals[k].text, plain.text) != 0)
        k++;
    if (k == LOCAL_LIMIT)
        return (struct plain){0};
    if (k == shared->local_count) {
        struct plain_c_local local = {plain.is_double ? "double" : "long long",
                                      arena_printf(writer->arena, "ktune_%zu", k), plain.text};
        ARENA_PUSH(writer->arena, shared->locals, shared->local_count, local);
    }
    plain.text = shared->locals[k].name;
    return plain;
}

static struct plain write_constant(const struct plain_writer *writer, struct value value)
{
    struct strbuf text = {0};
    double real;
    if (!value_is_number(value) || value_is_large(value) || !value_as_real(value, &real))
        return (struct plain){0};
    bool is_real = value.kind == VALUE_REAL;
    value_print(&text, is_real ? value : value_int(value.integer));
    strbuf_puts(&text, is_real ? "" : "LL");
    return (struct plain){arena_take_text(writer->arena, &text), is_real, is_real, real, real};
}

static const char *as_double(const struct plain_writer *writer, struct plain plain)
{
    return plain.is_double ? plain.text : arena_printf(writer->arena, "(double)%s", plain.text);
}

/* `form` has a $ for each operand, in turn. Both get the type of the wider. */
static const char *combine(const struct plain_writer *writer, const char *form, struct plain a,
                           struct plain b)
{
    bool is_double = a.is_double || b.is_double;
    const char *texts[] = {is_double ? as_double(writer, a) : a.text,
                           is_double ? as_double(writer, b) : b.text};
    struct strbuf text = {0};
    for (size_t next = 0; *form; form++)
        if (*form == '$')
            strbuf_puts(&text, texts[next++ % 2]);
        else
            strbuf_putc(&text, *form);
    return arena_take_text(writer->arena, &text);
}

/* It is one of the two, each time. */
static struct plain either(const char *text, struct plain a, struct plain b)
{
    return (struct plain){text, a.is_double || b.is_double, a.is_real && b.is_real,
                          fmin(a.least, b.least), fmax(a.most, b.most)};
}

static struct plain spanning(const char *text, bool is_double, bool is_real, const double ends[4])
{
    return (struct plain){text, is_double, is_real,
                          fmin(fmin(ends[0], ends[1]), fmin(ends[2], ends[3])),
                          fmax(fmax(ends[0], ends[1]), fmax(ends[2], ends[3]))};
}

/* Of integers, of which the first is not negative and the second is positive. */
static struct plain write_division(const struct plain_writer *writer, const char *form,
                                   struct plain a, struct plain b, double least, double most)
{
    return a.is_double || b.is_double || a.least < 0 || b.least < 1
               ? (struct plain){0}
               : (struct plain){combine(writer, form, a, b), .least = least, .most = most};
}

static struct plain write_binary(const struct plain_writer *writer, enum op op, struct plain a,
                                 struct plain b)
{
    static const char *const COMPARISONS[OP_COUNT] = {
        [OP_EQUAL] = "($ == $)",      [OP_NOT_EQUAL] = "($ != $)", [OP_LESS] = "($ < $)",
        [OP_LESS_EQUAL] = "($ <= $)", [OP_GREATER] = "($ > $)",    [OP_GREATER_EQUAL] = "($ >= $)",
    };
    bool is_double = a.is_double || b.is_double, is_real = a.is_real || b.is_real;
    switch (op) {
    case OP_ADD:
        return (struct plain){combine(writer, "($ + $)", a, b), is_double, is_real,
                              a.least + b.least, a.most + b.most};
    case OP_SUBTRACT:
        return (struct plain){combine(writer, "($ - $)", a, b), is_double, is_real,
                              a.least - b.most, a.most - b.least};
    case OP_MULTIPLY:
        return spanning(
            combine(writer, is_double ? "ktune_rounded($ * $)" : "($ * $)", a, b), is_double,
            is_real,
            (double[]){a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
    case OP_DIVIDE:
        a = (struct plain){as_double(writer, a), true, a.is_real, a.least, a.most};
        return b.least <= 0 ? (struct plain){0}
                            : spanning(combine(writer, "ktune_rounded($ / $)", a, b), true, true,
                                       (double[]){a.least / b.least, a.least / b.most,
                                                  a.most / b.least, a.most / b.most});
    case OP_FLOOR_DIVIDE:
        return write_division(writer, "ktune_div_down($, $)", a, b, floor(a.least / b.most),
                              a.most / b.least);
    case OP_MODULO:
        return write_division(writer, "($ % $)", a, b, 0, b.most);
    default:
        return (struct plain){COMPARISONS[op] ? combine(writer, COMPARISONS[op], a, b) : NULL,
                              .most = 1};
    }
}

static struct plain write_rounding(const struct plain_writer *writer, const char *name,
                                   struct plain x)
{
    bool is_up = strcmp(name, "ceil") == 0;
    if (!is_up && strcmp(name, "floor") != 0 && strcmp(name, "int") != 0)
        return (struct plain){0};
    if (!x.is_double)
        return x;
    const char *text =
        arena_printf(writer->arena, is_up ? "ktune_ceil(%s)" : "(long long)%s", x.text);
    return (struct plain){x.least >= 0 ? text : NULL, .least = floor(x.least),
                          .most = ceil(x.most)};
}

/* A quotient of such small numbers is rounded to an integer only if it is one. */
static struct plain write_ceil_div(const struct plain_writer *writer, struct plain a,
                                   struct plain b)
{
    if (!a.is_double && !b.is_double)
        return write_division(writer, "ktune_div_up($, $)", a, b, ceil(a.least / b.most),
                              ceil(a.most / b.least));
    struct plain quotient = write_binary(writer, OP_DIVIDE, a, b);
    return quotient.text && fmax(a.most, b.most) <= EXACT_LIMIT
               ? write_rounding(writer, "ceil", quotient)
               : (struct plain){0};
}

/* min() or max(). */
static struct plain write_extreme(const struct plain_writer *writer, const struct expr *call,
                                  bool is_max)
{
    double (*extreme)(double, double) = is_max ? fmax : fmin;
    struct plain a = write_number(writer, call->operands[0]);
    for (size_t k = 1; k < call->count; k++) {
        a = named(writer, a);
        struct plain b = named(writer, write_number(writer, call->operands[k]));
        if (!a.text || !b.text)
            return (struct plain){0};
        a = (struct plain){combine(writer, is_max ? "($ > $ ? $ : $)" : "($ < $ ? $ : $)", a, b),
                           a.is_double || b.is_double, a.is_real && b.is_real,
                           extreme(a.least, b.least), extreme(a.most, b.most)};
    }
    return a;
}

static struct plain write_call(const struct plain_writer *writer, const char *name, struct plain a,
                               struct plain b)
{

    if (strcmp(name, "ceil_div") == 0)
        return write_ceil_div(writer, a, b);
    struct plain steps = strcmp(name, "round_up") == 0 && !b.is_double
                             ? within_limits(write_ceil_div(writer, a, b))
                             : (struct plain){0};
    return steps.text ? write_binary(writer, OP_MULTIPLY, steps, b) : steps;
}

/* No part can fail or has an effect, so all are evaluated, which spares the branches. */
static const char *write_truth(const struct plain_writer *writer, const struct expr *expr)
{
    if (expr->kind != NODE_AND && expr->kind != NODE_OR) {
        struct plain plain = write_number(writer, expr);
        bool is_comparison = expr->kind == NODE_BINARY && expr->op >= OP_EQUAL;
        return !plain.text || is_comparison ? plain.text
                                            : arena_printf(writer->arena, "(%s != 0)", plain.text);
    }
    const char *text = write_truth(writer, expr->operands[0]);
    for (size_t k = 1; text && k < expr->count; k++) {
        const char *next = write_truth(writer, expr->operands[k]);
        text = next ? arena_printf(writer->arena, "((int)%s %c %s)", text,
                                   expr->kind == NODE_AND ? '&' : '|', next)
                    : NULL;
    }
    return text;
}

static struct plain write_node(const struct plain_writer *writer, const struct expr *expr)
{
    if (expr->kind == NODE_CONSTANT)
        return write_constant(writer, expr->constant);
    const struct plain_c *shared = writer->shared;
    if (expr->kind == NODE_SLOT && expr->slot >= shared->slot_count)
        return writer->defined[expr->slot - shared->slot_count];
    if (expr->kind == NODE_SLOT)
        return (struct plain){shared->slots[expr->slot], .least = 1, .most = (double)shared->most};
    bool is_max = expr->kind == NODE_CALL && strcmp(expr->function->name, "max") == 0;
    if (expr->count > 1 &&
        (is_max || (expr->kind == NODE_CALL && strcmp(expr->function->name, "min") == 0)))
        return write_extreme(writer, expr, is_max);
    if (expr->kind == NODE_CALL && expr->count == 1) {
        struct plain x = write_number(writer, expr->operands[0]);
        return x.text ? write_rounding(writer, expr->function->name, x) : x;
    }
    bool is_choice = expr->kind == NODE_CHOICE;
    if (!is_choice && expr->kind != NODE_BINARY && !(expr->kind == NODE_CALL && expr->count == 2))
        return (struct plain){0};
    struct plain a = write_number(writer, expr->operands[is_choice]),
                 b = write_number(writer, expr->operands[is_choice + 1]);
    if (!a.text || !b.text)
        return (struct plain){0};
    if (!is_choice)
        return expr->kind == NODE_CALL ? write_call(writer, expr->function->name, a, b)
                                       : write_binary(writer, expr->op, a, b);
    const char *condition = write_truth(writer, expr->operands[0]);
    return either(condition ? arena_printf(writer->arena, "(%s ? %s)", condition,
                                           combine(writer, "$ : $", a, b))
                            : NULL,
                  a, b);
}

static struct plain write_number(const struct plain_writer *writer, const struct expr *expr)
{
    struct plain plain = within_limits(write_node(writer, expr));
    return expr->kind == NODE_CALL ? named(writer, plain) : plain;
}

const char *expr_plain_c(struct plain_c *shared, const struct expr *const *parts, size_t count)
{
    struct plain *defined = arena_alloc(shared->arena, count, sizeof *defined);
    const struct plain_writer writer = {shared->arena, shared, defined};
    for (size_t k = 0; k < count; k++) {
        defined[k] = write_number(&writer, parts[k]);
        if (k + 1 < count)
            defined[k] = named(&writer, defined[k]);
        if (!defined[k].text)
            return NULL;
    }
    return as_double(&writer, defined[count - 1]);
}
