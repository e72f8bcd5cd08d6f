#include "choose/estimate.h"

#include <math.h>

#include "base/characters.h"
#include "base/expr/to_c.h"

/* Far more than any expression with a form in C takes. */
enum { STEP_LIMIT = 1 << 20 };

const char *estimate_name(struct arena *arena, const char *name)
{
    if (is_identifier(name) && *name != '_' && !expr_is_keyword(name))
        return arena_strdup(arena, name);
    struct strbuf escaped = {0};
    strbuf_putc(&escaped, '_');
    for (; *name; name++)
        if (is_word_part(*name) && *name != '_')
            strbuf_putc(&escaped, *name);
        else
            strbuf_printf(&escaped, "_%02x", (unsigned char)*name);
    return arena_take_text(arena, &escaped);
}

const struct expr *estimate_parse(struct arena *arena, const char *text,
                                  const struct config *problem, struct error *error)
{
    struct expr_name *names = arena_alloc(arena, problem->count, sizeof *names);
    const char **in_c = arena_alloc(arena, problem->count, sizeof *in_c);
    for (size_t k = 0; k < problem->count; k++) {
        names[k].name = estimate_name(arena, problem->items[k].name);
        in_c[k] = "value";
    }
    const struct expr_scope scope = {names, problem->count};
    const struct expr *estimate =
        expr_parse(arena, text, arena_copy(arena, &scope, sizeof scope), NULL, error);
    if (!estimate)
        return NULL;
    struct strbuf code = {0};
    bool has_form = expr_write_c_number(&(struct c_writer){&code, in_c}, estimate);
    strbuf_release(&code);
    if (!has_form)
        error_format(error, ERROR_INPUT, "an estimate must be plain arithmetic");
    return has_form ? estimate : NULL;
}

double estimate_at(const struct expr *estimate, const struct config *problem)
{
    struct arena scratch = {0};
    struct value few[16], result;
    struct value *slots = problem->count <= COUNT_OF(few)
                              ? few
                              : arena_alloc(&scratch, problem->count, sizeof *slots);
    for (size_t k = 0; k < problem->count; k++)
        slots[k] = problem->items[k].value;
    struct error ignored;
    double cost;
    if (!expr_eval_within(estimate, slots, STEP_LIMIT, &scratch, &result, &ignored) ||
        !value_as_real(result, &cost) || !isfinite(cost))
        cost = INFINITY;
    arena_release(&scratch);
    return cost;
}
