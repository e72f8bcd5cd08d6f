/* Arithmetic as text again, such as what expr_specialize() has left of a formula. */
#pragma once

#include "base/expr/expr.h"

/* For each slot, `names` has what to call it, or NULL to write out its definition. */
struct text_writer {
    struct strbuf *out;
    const char *const *names;
};

/*
 * Each writes one operand of a product, in brackets if it needs them. They return false for what is
 * long, or is not made of numbers, operators and calls. Some text may be in `out` then.
 */
bool expr_write_text(const struct text_writer *writer, const struct expr *expr);
bool expr_write_text_rounded_up(const struct text_writer *writer, const struct expr *expr);
