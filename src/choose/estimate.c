#include "choose/estimate.h"

#include <math.h>

#include "base/characters.h"
#include "base/expr/to_c.h"

enum {
    DEFINITION_LIMIT = 16,
    STEP_LIMIT = 1 << 20, /* far more than any expression with a form in C takes */
};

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

static const struct expr *parse_part(struct arena *arena, const char *text, struct expr_scope scope,
                                     const char *const *in_c, struct error *error)
{
    const struct expr *part =
        expr_parse(arena, text, arena_copy(arena, &scope, sizeof scope), NULL, error);
    if (!part)
        return NULL;
    struct strbuf code = {0};
    bool has_form = expr_write_c_number(&(struct c_writer){&code, in_c}, part);
    strbuf_release(&code);
    if (!has_form)
        error_format(error, ERROR_INPUT, "an estimate must be plain arithmetic");
    return has_form ? part : NULL;
}

const struct cost_estimate *estimate_parse(struct arena *arena, const char *text,
                                           const struct config *problem, struct error *error)
{
    size_t most = problem->count + DEFINITION_LIMIT;
    struct expr_name *names = arena_alloc(arena, most, sizeof *names);
    const char **in_c = arena_alloc(arena, most, sizeof *in_c);
    for (size_t k = 0; k < most; k++) {
        names[k].name = k < problem->count ? estimate_name(arena, problem->items[k].name) : NULL;
        in_c[k] = "value";
    }
    struct cost_estimate *estimate = arena_alloc(arena, 1, sizeof *estimate);
    for (struct expr_scope scope = {names, problem->count};; scope.count++) {
        size_t length = strcspn(text, ";"), start = 0;
        if (text[length]) {
            start = word_length(text);
            if (!start || strncmp(text + start, " = ", 3) != 0 || scope.count == most) {
                error_format(error, ERROR_INPUT,
                             "an estimate starts with up to %d definitions, as in 'name = 1; '",
                             DEFINITION_LIMIT);
                return NULL;
            }
            names[scope.count].name = arena_strndup(arena, text, start);
            start += 3;
        }
        const struct expr *part = parse_part(
            arena, arena_strndup(arena, text + start, length - start), scope, in_c, error);
        if (!part)
            return NULL;
        ARENA_PUSH(arena, estimate->parts, estimate->part_count, part);
        if (!text[length])
            return estimate;
        text += length + 1 + strspn(text + length + 1, " ");
    }
}

double estimate_at(const struct cost_estimate *estimate, const struct config *problem)
{
    struct arena scratch = {0};
    struct value few[24];
    size_t count = problem->count + estimate->part_count;
    struct value *slots =
        count <= COUNT_OF(few) ? few : arena_alloc(&scratch, count, sizeof *slots);
    for (size_t k = 0; k < problem->count; k++)
        slots[k] = problem->items[k].value;
    struct error ignored;
    struct value result = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < estimate->part_count; k++) {
        ok = expr_eval_within(estimate->parts[k], slots, STEP_LIMIT, &scratch, &result, &ignored) &&
             value_is_number(result);
        slots[problem->count + k] = result;
    }
    double cost;
    if (!ok || !value_as_real(result, &cost) || !isfinite(cost))
        cost = INFINITY;
    arena_release(&scratch);
    return cost;
}
