#include "base/expr/to_c.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/expr/function.h"

/* Definitions are written out wherever they are used, so the text can grow exponentially. */
enum { TEXT_LIMIT = 1 << 18, LISTED_LIMIT = 256 };

/* C templates. The next operand replaces each $ as a number, and each @ as a condition. */
static const char *const BINARY_FORMS[OP_COUNT] = {
    [OP_ADD] = "ktune_add(&bad, $, $)",
    [OP_SUBTRACT] = "ktune_subtract(&bad, $, $)",
    [OP_MULTIPLY] = "ktune_multiply(&bad, $, $)",
    [OP_DIVIDE] = "ktune_divide(&bad, $, $)",
    [OP_FLOOR_DIVIDE] = "ktune_floor_div(&bad, $, $)",
    [OP_MODULO] = "ktune_mod(&bad, $, $)",
    [OP_POWER] = "ktune_pow(&bad, $, $)",
    [OP_SHIFT_LEFT] = "ktune_shift(&bad, $, $, 1)",
    [OP_SHIFT_RIGHT] = "ktune_shift(&bad, $, $, 0)",
    [OP_BIT_AND] = "ktune_int(ktune_need_int(&bad, $) & ktune_need_int(&bad, $))",
    [OP_BIT_XOR] = "ktune_int(ktune_need_int(&bad, $) ^ ktune_need_int(&bad, $))",
    [OP_BIT_OR] = "ktune_int(ktune_need_int(&bad, $) | ktune_need_int(&bad, $))",
    [OP_EQUAL] = "(ktune_order($, $) == 0)",
    [OP_NOT_EQUAL] = "(ktune_order($, $) != 0)",
    [OP_LESS] = "(ktune_order($, $) < 0)",
    [OP_LESS_EQUAL] = "(ktune_order($, $) <= 0)",
    [OP_GREATER] = "(ktune_order($, $) > 0)",
    [OP_GREATER_EQUAL] = "(ktune_order($, $) >= 0)",
};

static const char *const UNARY_FORMS[OP_COUNT] = {
    [OP_ADD] = "$",
    [OP_SUBTRACT] = "ktune_multiply(&bad, ktune_int(-1), $)",
    [OP_INVERT] = "ktune_int(~ktune_need_int(&bad, $))",
};

static const struct {
    const char *name;
    size_t count;
    const char *form;
} CALL_FORMS[] = {
    {"abs", 1, "ktune_abs(&bad, $)"},
    {"fabs", 1, "ktune_abs(&bad, ktune_real($.real))"},
    {"float", 1, "ktune_real($.real)"},
    {"int", 1, "ktune_round(&bad, $, 0)"},
    {"trunc", 1, "ktune_round(&bad, $, 0)"},
    {"floor", 1, "ktune_round(&bad, $, -1)"},
    {"ceil", 1, "ktune_round(&bad, $, 1)"},
    {"min", 2, "ktune_min($, $)"},
    {"min", 3, "ktune_min(ktune_min($, $), $)"},
    {"max", 2, "ktune_max($, $)"},
    {"max", 3, "ktune_max(ktune_max($, $), $)"},
    {"pow", 2, "ktune_pow(&bad, $, $)"},
    {"ceil_div", 2, "ktune_ceil_div(&bad, $, $)"},
    {"round_up", 2, "ktune_round_up(&bad, $, $)"},
};

static bool write_form(const struct c_writer *writer, const char *form,
                       const struct expr *const *operands)
{
    for (; form && *form; form++)
        if (*form != '$' && *form != '@')
            strbuf_putc(writer->out, *form);
        else if (!(*form == '$' ? expr_write_c_number : expr_write_c_truth)(writer, *operands++))
            return false;
    return form;
}

/* C has no literal for the least integer. */
void expr_write_c_integer(struct strbuf *out, int64_t integer)
{
    strbuf_printf(out, integer == INT64_MIN ? "(%" PRId64 " - 1)" : "%" PRId64,
                  integer + (integer == INT64_MIN));
}

static bool write_constant(const struct c_writer *writer, struct value value)
{
    if (!value_is_number(value) || value_is_large(value) ||
        (value.kind == VALUE_REAL && !isfinite(value.real)))
        return false;
    strbuf_puts(writer->out, value.kind == VALUE_REAL ? "ktune_real(" : "ktune_int(");
    if (value.kind == VALUE_REAL)
        value_print(writer->out, value);
    else
        expr_write_c_integer(writer->out, value.integer);
    strbuf_putc(writer->out, ')');
    return true;
}

/* Follows names to their definitions. */
static const struct expr *defined_as(const struct expr *expr)
{
    while (expr->kind == NODE_SLOT && expr->name->definition)
        expr = expr->name->definition;
    return expr;
}

static bool calls(const struct expr *expr, const char *name, size_t count)
{
    return expr->kind == NODE_CALL && expr->count == count &&
           strcmp(expr->function->name, name) == 0;
}

/* Whether it always gives a boolean. `and` and `or` give an operand, so it depends on those. */
static bool is_truth(const struct expr *expr)
{
    expr = defined_as(expr);
    bool all = expr->kind == NODE_AND || expr->kind == NODE_OR;
    for (size_t k = 0; all && k < expr->count; k++)
        all = is_truth(expr->operands[k]);
    return all || expr->kind == NODE_CHAIN || expr->kind == NODE_MEMBERSHIP ||
           (expr->kind == NODE_CONSTANT && expr->constant.kind == VALUE_BOOL) ||
           (expr->kind == NODE_UNARY && expr->op == OP_NOT) ||
           (expr->kind == NODE_BINARY && expr->op >= OP_EQUAL);
}

bool expr_write_c_number(const struct c_writer *writer, const struct expr *expr)
{
    if (writer->out->length > TEXT_LIMIT)
        return false;
    if (expr->kind == NODE_CONSTANT)
        return write_constant(writer, expr->constant);
    if (expr->kind == NODE_SLOT && writer->slots[expr->slot])
        return *writer->slots[expr->slot] &&
               write_form(writer, writer->slots[expr->slot], &expr->name->definition);
    if (expr->kind == NODE_SLOT)
        return expr->name->definition && expr_write_c_number(writer, expr->name->definition);
    if (is_truth(expr))
        return write_form(writer, "ktune_int(@)", &expr);
    if (expr->kind == NODE_UNARY || expr->kind == NODE_BINARY)
        return write_form(writer, (expr->kind == NODE_UNARY ? UNARY_FORMS : BINARY_FORMS)[expr->op],
                          expr->operands);
    for (size_t k = 0; k < COUNT_OF(CALL_FORMS); k++)
        if (calls(expr, CALL_FORMS[k].name, CALL_FORMS[k].count))
            return write_form(writer, CALL_FORMS[k].form, expr->operands);
    return expr->kind == NODE_CHOICE && write_form(writer, "(@ ? $ : $)", expr->operands);
}

static bool write_junction(const struct c_writer *writer, const struct expr *expr)
{
    bool is_chain = expr->kind == NODE_CHAIN;
    for (size_t k = 0; k < expr->count - is_chain; k++) {
        strbuf_puts(writer->out, !k ? "(" : expr->kind == NODE_OR ? " || " : " && ");
        if (is_chain ? !write_form(writer, BINARY_FORMS[expr->links[k]], expr->operands + k)
                     : !expr_write_c_truth(writer, expr->operands[k]))
            return false;
    }
    strbuf_putc(writer->out, ')');
    return true;
}

bool expr_write_c_truth(const struct c_writer *writer, const struct expr *expr)
{
    if (expr->kind == NODE_CONSTANT) {
        strbuf_putc(writer->out, value_truth(expr->constant) ? '1' : '0');
        return true;
    }
    if (expr->kind == NODE_SLOT && !writer->slots[expr->slot] && expr->name->definition)
        return expr_write_c_truth(writer, expr->name->definition);
    if (expr->kind == NODE_AND || expr->kind == NODE_OR || expr->kind == NODE_CHAIN)
        return write_junction(writer, expr);
    if (expr->kind == NODE_BINARY && expr->op >= OP_EQUAL)
        return write_form(writer, BINARY_FORMS[expr->op], expr->operands);
    if (expr->kind == NODE_UNARY && expr->op == OP_NOT)
        return write_form(writer, "(!@)", expr->operands);
    if (expr->kind != NODE_MEMBERSHIP)
        return write_form(writer, "($.real != 0)", &expr);
    strbuf_puts(writer->out, expr->op == OP_NOT_IN ? "(!" : "(");
    bool ok = expr_write_c_membership(writer, expr->operands[0], expr->operands[1]);
    strbuf_putc(writer->out, ')');
    return ok;
}

static bool write_listed(const struct c_writer *writer, const struct expr *item,
                         const struct expr *list)
{
    struct arena arena = {0};
    size_t count;
    const struct expr *const *items = expr_items(&arena, list, &count);
    bool ok = count <= LISTED_LIMIT;
    strbuf_puts(writer->out, "(0");
    for (size_t k = 0; ok && k < count; k++)
        ok = write_form(writer, " || ktune_order($, $) == 0",
                        (const struct expr *[]){item, items[k]});
    strbuf_putc(writer->out, ')');
    arena_release(&arena);
    return ok;
}

bool expr_write_c_membership(const struct c_writer *writer, const struct expr *item,
                             const struct expr *list)
{
    list = defined_as(list);
    const struct expr *const *of = list->operands;
    int64_t constant = 0;
    if (item->kind == NODE_CONSTANT)
        value_as_int(item->constant, &constant);
    if (calls(list, "divisors", 1))
        return write_form(writer, "ktune_divides(&bad, $, $)",
                          (const struct expr *[]){item, of[0]});
    if (calls(list, "range", 1))
        return write_form(writer, "ktune_in_range(&bad, $, ktune_int(0), $, ktune_int(1))",
                          (const struct expr *[]){item, of[0]});
    if (calls(list, "range", 2))
        return write_form(writer, "ktune_in_range(&bad, $, $, $, ktune_int(1))",
                          (const struct expr *[]){item, of[0], of[1]});
    if (calls(list, "range", 3))
        return write_form(writer, "ktune_in_range(&bad, $, $, $, $)",
                          (const struct expr *[]){item, of[0], of[1], of[2]});
    if (calls(list, "pow2", 2) && constant > 0 && (constant & (constant - 1)) == 0)
        return write_form(writer, "(ktune_order($, $) <= 0 && ktune_order($, $) <= 0)",
                          (const struct expr *[]){of[0], item, item, of[1]});
    return write_listed(writer, item, list);
}

const struct expr *const *expr_items(struct arena *arena, const struct expr *expr, size_t *count)
{
    const struct expr *list = defined_as(expr);
    if (list->kind == NODE_LIST) {
        *count = list->count;
        return list->operands;
    }
    if (list->kind != NODE_CONSTANT || list->constant.kind != VALUE_LIST) {
        *count = 1;
        return arena_copy(arena, &expr, sizeof expr);
    }
    *count = list->constant.list->count;
    const struct expr **items = arena_alloc(arena, *count, sizeof *items);
    for (size_t k = 0; k < *count; k++)
        items[k] = expr_constant(arena, list->constant.list->items[k]);
    return items;
}
