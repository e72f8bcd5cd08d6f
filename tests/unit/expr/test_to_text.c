#include "base/expr/to_text.h"
#include "fixture.h"

/* With `i` and `n` left to vary. NULL if it is refused. */
static const char *written(struct fixture *fixture, const char *text, bool rounded_up)
{
    static const char *const NAMES[SLOT_COUNT] = {[SLOT_I] = "i", [SLOT_N] = "n"};
    static const bool VARYING[SLOT_COUNT] = {[SLOT_I] = true, [SLOT_N] = true};
    const struct expr *expr =
        expr_specialize(&fixture->arena, fixture_parse(fixture, text), fixture->slots, VARYING);
    struct strbuf out = {0};
    bool ok = (rounded_up ? expr_write_text_rounded_up
                          : expr_write_text)(&(struct text_writer){&out, NAMES}, expr);
    const char *result = arena_take_text(&fixture->arena, &out);
    return ok ? result : NULL;
}

static void brackets_stay_only_where_they_matter(void **state)
{
    static const struct example EXAMPLES[] = {
        {"((n) - (i - 1)) - (2 * i)", "(n - (i - 1) - 2 * i)"},
        {"n // (twice * 2) % (1 + 2)", "(n // (2 * i * 2) % 3)"},
        {"(-2) ** i + (n ** i) ** 2 + -i ** 2", "((-2) ** i + (n ** i) ** 2 + -i ** 2)"},
        {"(1 < i <= n) == (not (i or n) and a)", "((1 < i <= n) == (not (i or n) and 2.5))"},
        {"(i if n else 1) if (1 if i else n) else min(n, ~i)",
         "((i if n else 1) if (1 if i else n) else min(n, ~i))"},
        {"n if a > 2 else x[i]", "n"},
    };
    for (size_t k = 0; k < COUNT_OF(EXAMPLES); k++) {
        const char *text = written(*state, EXAMPLES[k].text, false);
        require(text, "%s", EXAMPLES[k].text);
        assert_string_equal(text, EXAMPLES[k].outcome);
        assert_true(
            value_same(fixture_value(*state, text), fixture_value(*state, EXAMPLES[k].text)));
    }
}

static void only_what_may_have_a_fraction_is_rounded_up(void **state)
{
    assert_string_equal(written(*state, "(n + 1) / twice", true), "ceil_div(n + 1, 2 * i)");
    assert_string_equal(written(*state, "n // 4", true), "(n // 4)");
    assert_string_equal(written(*state, "n * a", true), "ceil(n * 2.5)");
}

static void only_arithmetic_is_written(void **state)
{
    static const char *const TEXTS[] = {"x[i]", "[n, i]", "n + inf", "n == 'a'",
                                        "sum(k for k in range(n))"};
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++)
        assert_null(written(*state, TEXTS[k], false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(brackets_stay_only_where_they_matter),
        fixture_test(only_what_may_have_a_fraction_is_rounded_up),
        fixture_test(only_arithmetic_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
