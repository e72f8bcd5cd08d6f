/* Any text is refused with a place, or evaluates the same before and after it is specialized. */
#include <stdlib.h>
#include <string.h>

#include "../target.h"
#include "base/expr/expr.h"

enum { STEPS = 100000 };

static void check(bool invariant)
{
    if (!invariant)
        abort();
}

static struct value half_index(const struct value_array *array, size_t index, struct arena *scratch)
{
    (void)scratch;
    check(index < array->count);
    return value_real((double)index / 2);
}

static const char *printed(struct arena *arena, struct value value)
{
    struct strbuf out = {0};
    value_print_literal(&out, value);
    const char *text = arena_strdup(arena, strbuf_text(&out));
    strbuf_release(&out);
    return text;
}

static void check_terms(struct arena *arena, const struct expr *expr, const struct value *slots,
                        bool truth)
{
    size_t count;
    const struct expr *const *terms = expr_split(arena, expr, &count);
    struct value value = value_bool(true);
    struct error error;
    for (size_t k = 0; k < count && value_truth(value); k++)
        if (!expr_eval_within(terms[k], slots, STEPS, arena, &value, &error))
            return;
    check(value_truth(value) == truth);
}

static void check_evaluation(struct arena *arena, const struct expr *expr,
                             const struct value *slots, const bool *varying)
{
    struct value plain, special;
    struct error error;
    if (!expr_eval_within(expr, slots, STEPS, arena, &plain, &error)) {
        check(error.message[0] != '\0');
        return;
    }
    json_decref(value_to_json(plain));
    check_terms(arena, expr, slots, value_truth(plain));
    const struct expr *specialized = expr_specialize_within(arena, expr, slots, varying, STEPS);
    check(expr_eval(specialized, slots, arena, &special, &error));
    check(strcmp(printed(arena, plain), printed(arena, special)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct expr_name names[] = {{"i", NULL}, {"n", NULL}, {"a", NULL},           {"x", NULL},
                                {"p", NULL}, {"d", NULL}, {"device.name", NULL}, {"u", NULL}};
    const struct expr_scope scope = {names, COUNT_OF(names)};
    const struct value_array array = {12, half_index};
    const struct value_list point = {2, (struct value[]){value_int(1), value_real(-2)},
                                     (const char *[]){"x", "y"}};
    const struct value slots[COUNT_OF(names)] = {
        value_int(3),
        value_int(64),
        value_real(2.5),
        {VALUE_ARRAY, .array = &array},
        {VALUE_LIST, .list = &point},
        {.kind = VALUE_UNSET},
        value_text("GPU \u00e9"),
    };
    const bool varying[COUNT_OF(names)] = {true};
    struct arena arena = {0};
    struct error error;
    size_t offset = 0;
    names[5].definition =
        expr_parse(&arena, "[k * i for k in range(n // 16)]", &scope, &offset, &error);
    const char *text = arena_strndup(&arena, (const char *)data, size);
    const struct expr *expr = expr_parse(&arena, text, &scope, &offset, &error);
    if (expr)
        check_evaluation(&arena, expr, slots, varying);
    else
        check(offset <= strlen(text) && error.message[0] != '\0');
    arena_release(&arena);
    return 0;
}
