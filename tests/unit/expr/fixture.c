#include "fixture.h"

static struct value half_index(const struct value_array *array, size_t index, struct arena *scratch)
{
    (void)scratch;
    require(index < array->count, "read item %zu of %zu", index, array->count);
    return value_real((double)index / 2);
}

int fixture_setup(void **state)
{
    static const struct value COORDINATES[] = {{VALUE_INT, .integer = 1}, {VALUE_REAL, .real = -2}};
    static const char *const AXES[] = {"x", "y"};
    static const struct value_list POINT = {2, COORDINATES, AXES};
    static const char *const NAMES[] = {"i",     "n",           "a",     "x",
                                        "point", "device.name", "twice", "unset"};
    struct fixture *fixture = *state = xmalloc(sizeof *fixture);
    *fixture = (struct fixture){
        .scope = {fixture->names, SLOT_COUNT},
        .array = {8, half_index},
        .slots = {value_int(3),
                  value_int(64),
                  value_real(2.5),
                  {VALUE_ARRAY, .array = &fixture->array},
                  {VALUE_LIST, .list = &POINT},
                  value_text("Test GPU")},
    };
    for (size_t k = 0; k < SLOT_COUNT; k++)
        fixture->names[k].name = NAMES[k];
    fixture->names[SLOT_TWICE].definition = fixture_parse(fixture, "2 * i");
    return 0;
}

int fixture_teardown(void **state)
{
    struct fixture *fixture = *state;
    arena_release(&fixture->arena);
    free(fixture);
    return 0;
}

const struct expr *fixture_parse(struct fixture *fixture, const char *text)
{
    const struct expr *expr =
        expr_parse(&fixture->arena, text, &fixture->scope, &fixture->offset, &fixture->error);
    require(expr, "%s: %s", text, fixture->error.message);
    return expr;
}

struct value fixture_eval(struct fixture *fixture, const struct expr *expr)
{
    struct value value;
    assert_succeeds(expr_eval(expr, fixture->slots, &fixture->arena, &value, &fixture->error),
                    fixture->error);
    return value;
}

struct value fixture_value(struct fixture *fixture, const char *text)
{
    return fixture_eval(fixture, fixture_parse(fixture, text));
}

const char *fixture_print(struct fixture *fixture, struct value value)
{
    struct strbuf out = {0};
    value_print_literal(&out, value);
    const char *text = arena_strdup(&fixture->arena, strbuf_text(&out));
    strbuf_release(&out);
    return text;
}

void fixture_expect_values(struct fixture *fixture, const struct example *examples, size_t count)
{
    const bool varying[SLOT_COUNT] = {[SLOT_I] = true};
    for (const struct example *example = examples; example < examples + count; example++) {
        const struct expr *plain = fixture_parse(fixture, example->text);
        const struct expr *forms[] = {
            plain, expr_specialize(&fixture->arena, plain, fixture->slots, varying)};
        for (size_t k = 0; k < COUNT_OF(forms); k++) {
            struct value value;
            const char *got = fixture->error.message;
            if (expr_eval(forms[k], fixture->slots, &fixture->arena, &value, &fixture->error))
                got = fixture_print(fixture, value);
            require(strcmp(got, example->outcome) == 0, "%s gives %s, not %s", example->text, got,
                    example->outcome);
        }
    }
}

void fixture_expect_failures(struct fixture *fixture, const struct example *examples, size_t count,
                             enum error_kind kind)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        struct value value;
        require(!expr_eval(fixture_parse(fixture, example->text), fixture->slots, &fixture->arena,
                           &value, &fixture->error),
                "%s does not fail", example->text);
        require(fixture->error.kind == kind && strstr(fixture->error.message, example->outcome),
                "%s fails with: %s", example->text, fixture->error.message);
    }
}
