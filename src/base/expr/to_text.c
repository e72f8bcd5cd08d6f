#include "base/expr/to_text.h"

#include <math.h>
#include <string.h>

#include "base/expr/function.h"
#include "base/expr/level.h"

/* Definitions are written out wherever they are used, so the text can grow exponentially. */
enum { TEXT_LIMIT = 1000 };

static bool write_at(const struct text_writer *writer, const struct expr *expr, enum level lowest);

static const struct expr *defined_as(const struct text_writer *writer, const struct expr *expr)
{
    while (expr->kind == NODE_SLOT && !writer->names[expr->slot] && expr->name->definition)
        expr = expr->name->definition;
    return expr;
}

static enum level level_of(const struct expr *expr)
{
    double real = 0;
    switch (expr->kind) {
    case NODE_CONSTANT:
        return value_as_real(expr->constant, &real) && signbit(real) ? LEVEL_SIGN : LEVEL_POWER + 1;
    case NODE_UNARY:
        return expr->op == OP_NOT ? LEVEL_NOT : LEVEL_SIGN;
    case NODE_BINARY:
    case NODE_CHAIN:
    case NODE_AND:
    case NODE_OR:
        return LEVELS[expr->op];
    case NODE_CHOICE:
        return LEVEL_NONE;
    default:
        return LEVEL_POWER + 1;
    }
}

static bool write_call(const struct text_writer *writer, const char *name,
                       const struct expr *const *arguments, size_t count)
{
    bool ok = true;
    strbuf_printf(writer->out, "%s(", name);
    for (size_t k = 0; ok && k < count; k++) {
        strbuf_puts(writer->out, k ? ", " : "");
        ok = write_at(writer, arguments[k], LEVEL_NONE);
    }
    strbuf_putc(writer->out, ')');
    return ok;
}

static bool write_operators(const struct text_writer *writer, const struct expr *expr)
{
    enum level level = level_of(expr);
    bool groups_left = level > LEVEL_COMPARISON && level < LEVEL_POWER;
    bool ok = write_at(writer, expr->operands[0], level + !groups_left);
    for (size_t k = 1; ok && k < expr->count; k++) {
        enum op op = expr->kind == NODE_CHAIN ? expr->links[k - 1] : expr->op;
        strbuf_printf(writer->out, " %s ", operator_symbol(op));
        ok = write_at(writer, expr->operands[k], level + 1);
    }
    return ok;
}

static bool write_choice(const struct text_writer *writer, const struct expr *expr)
{
    bool ok = write_at(writer, expr->operands[1], LEVEL_OR);
    strbuf_puts(writer->out, " if ");
    ok = ok && write_at(writer, expr->operands[0], LEVEL_OR);
    strbuf_puts(writer->out, " else ");
    return ok && write_at(writer, expr->operands[2], LEVEL_NONE);
}

static bool write_bare(const struct text_writer *writer, const struct expr *expr)
{
    switch (expr->kind) {
    case NODE_CONSTANT:
        value_print(writer->out, expr->constant);
        return value_is_number(expr->constant) &&
               (expr->constant.kind != VALUE_REAL || isfinite(expr->constant.real));
    case NODE_SLOT:
        strbuf_puts(writer->out, writer->names[expr->slot] ? writer->names[expr->slot] : "");
        return writer->names[expr->slot];
    case NODE_UNARY:
        strbuf_printf(writer->out, expr->op == OP_NOT ? "%s " : "%s", operator_symbol(expr->op));
        return write_at(writer, expr->operands[0], level_of(expr));
    case NODE_BINARY:
    case NODE_CHAIN:
    case NODE_AND:
    case NODE_OR:
        return write_operators(writer, expr);
    case NODE_CHOICE:
        return write_choice(writer, expr);
    case NODE_CALL:
        return write_call(writer, expr->function->name, expr->operands, expr->count);
    default:
        return false;
    }
}

/* In brackets, unless it binds at least as tightly as `lowest`. */
static bool write_at(const struct text_writer *writer, const struct expr *expr, enum level lowest)
{
    expr = defined_as(writer, expr);
    bool has_brackets = level_of(expr) < lowest;
    strbuf_puts(writer->out, has_brackets ? "(" : "");
    bool ok = writer->out->length < TEXT_LIMIT && write_bare(writer, expr);
    strbuf_puts(writer->out, has_brackets ? ")" : "");
    return ok;
}

bool expr_write_text(const struct text_writer *writer, const struct expr *expr)
{
    return write_at(writer, expr, LEVEL_PRODUCT + 1);
}

bool expr_write_text_rounded_up(const struct text_writer *writer, const struct expr *expr)
{
    expr = defined_as(writer, expr);
    if (expr->kind == NODE_BINARY && expr->op == OP_DIVIDE)
        return write_call(writer, "ceil_div", expr->operands, 2);
    bool is_whole = (expr->kind == NODE_CONSTANT && expr->constant.kind == VALUE_INT) ||
                    (expr->kind == NODE_BINARY && expr->op == OP_FLOOR_DIVIDE) ||
                    (expr->kind == NODE_CALL && strncmp(expr->function->name, "ceil", 4) == 0);
    return is_whole ? expr_write_text(writer, expr) : write_call(writer, "ceil", &expr, 1);
}
