#include "fixture.h"

static const char *repeated(struct fixture *fixture, const char *before, const char *middle,
                            const char *after, size_t count)
{
    char *text = arena_alloc(&fixture->arena, 1,
                             count * (strlen(before) + strlen(after)) + strlen(middle) + 1);
    char *end = text;
    for (size_t k = 0; k < 2 * count + 1; k++)
        end = stpcpy(end, k < count ? before : k == count ? middle : after);
    return text;
}

static void deep_text_of_any_shape_is_refused(void **state)
{
    static const char *const SHAPES[][3] = {
        {"(", "1", ")"},
        {"[", "1", "]"},
        {"abs(", "1", ")"},
        {"x[", "1", "]"},
        {"-", "i", ""},
        {"not ", "i", ""},
        {"!", "i", ""},
        {"", "i", " + 1"},
        {"", "i", " ** 1"},
        {"", "x", "[:]"},
        {"", "point", ".x"},
        {"1 if i else ", "0", ""},
        {"", "[1", " for k in x"},
        {"", "[1 for k in x", " if k"},
    };
    struct fixture *fixture = *state;
    for (size_t k = 0; k < COUNT_OF(SHAPES); k++) {
        const char *text = repeated(fixture, SHAPES[k][0], SHAPES[k][1], SHAPES[k][2], 100000);
        assert_null(
            expr_parse(&fixture->arena, text, &fixture->scope, &fixture->offset, &fixture->error));
        assert_contains(fixture->error.message, "nested too deeply");
    }
}

static void text_at_the_limits_and_long_flat_text_work(void **state)
{
    const struct example examples[] = {
        {repeated(*state, "(", "i", ")", EXPR_NESTING_LIMIT), "3"},
        {repeated(*state, "", "i", " + 1", EXPR_HEIGHT_LIMIT - 1), "502"},
        {repeated(*state, "i and ", "7", "", 5000), "7"},
        {repeated(*state, "i <= ", "7", "", 5000), "True"},
    };
    EXPECT_VALUES(*state, examples);
}

static void oversized_values_are_refused_in_little_memory(void **state)
{
    static const struct example EXAMPLES[] = {
        {"range(10 ** 12)", "2^24"},
        {"range(2 ** 24 + 1)", "2^24"},
        {"range(-9223372036854775808, 9223372036854775807)", "2^24"},
        {"sum(k for k in range(10 ** 12))", "2^24"},
        {"[0, 1] * (2 ** 23 + 1)", "2^24"},
        {"[0, 1, 2, 3] * 2 ** 62", "2^24"},
        {"'ab' * 10 ** 12", "2^24"},
        {"[0 for j in range(10 ** 6) for k in range(10 ** 6)]", "2^24"},
        {"[[[[0] * 999] * 999] * 999] * 999", "too large"},
        {"str([[[0] * 999] * 999] * 999)", "too large"},
        {"[[[0] * 999] * 999] * 999 == []", "too large"},
    };
    struct fixture *fixture = *state;
    EXPECT_FAILURES(fixture, EXAMPLES, ERROR_INPUT);
    assert_in_range(fixture->arena.held, 0, 4 << 20);
}

static void long_loops_hold_no_memory(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(fixture_value(fixture, "sum([k % 7 for k in range(2 ** 24)])").integer,
                     50331645);
    /* Together these lists would pass the limit on memory. */
    assert_int_equal(fixture_value(fixture, "sum(len([k] * 4096) for k in range(20000))").integer,
                     4096 * 20000);
    assert_in_range(fixture->arena.held, 0, 1 << 16);
}

static bool eval_within(struct fixture *fixture, const struct expr *expr, const struct value *slots,
                        struct value *value)
{
    return expr_eval_within(expr, slots, 100000, &fixture->arena, value, &fixture->error);
}

static void a_loop_over_an_array_may_be_as_long_as_the_array(void **state)
{
    struct fixture *fixture = *state;
    fixture->array.count = VALUE_LIST_LIMIT + 2;
    struct value sum;
    const struct expr *expr = fixture_parse(fixture, "sum(x[k] for k in range(len(x)))");
    assert_succeeds(eval_within(fixture, expr, fixture->slots, &sum), fixture->error);
    assert_true(sum.real == (0x1p24 + 2) * (0x1p24 + 1) / 4);
    static const struct example AS_A_LIST[] = {{"list(x)", "2^24"}};
    EXPECT_FAILURES(fixture, AS_A_LIST, ERROR_INPUT);
}

static void endless_work_runs_out_of_steps(void **state)
{
    static const char *const TEXTS[] = {
        "sum(1 for j in range(10 ** 6) for k in range(10 ** 6))",
        "any(-1 in range(10 ** 6) for k in range(10 ** 6))",
        "divisors(9223372036854775783)",
        "sum([[0] * 9] * 999, [])",
        "sum(1e300 % 1e-300 for k in range(999))",
    };
    struct fixture *fixture = *state;
    struct value value;
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++) {
        assert_false(
            eval_within(fixture, fixture_parse(fixture, TEXTS[k]), fixture->slots, &value));
        assert_contains(fixture->error.message, "too many steps");
    }
}

/* Each name but the first is defined by `text`, in which `d` is the name before it. */
struct chain {
    const struct expr *last;
    struct value *slots;
    bool *flags;
};

static struct chain make_chain(struct fixture *fixture, const char *text, size_t count)
{
    struct expr_name *names = arena_alloc(&fixture->arena, count, sizeof *names);
    struct chain chain = {
        .slots = arena_alloc(&fixture->arena, count, sizeof *chain.slots),
        .flags = arena_alloc(&fixture->arena, count, sizeof *chain.flags),
    };
    chain.slots[0] = value_int(0);
    for (size_t k = 0; k < count; k++) {
        names[k] = (struct expr_name){"d", chain.last};
        fixture->scope = (struct expr_scope){names, k + 1};
        chain.last = fixture_parse(fixture, text);
        names[k].name = "earlier";
    }
    return chain;
}

static void a_long_chain_of_definitions_is_refused_and_can_be_marked(void **state)
{
    struct fixture *fixture = *state;
    struct value value;
    struct chain chain = make_chain(fixture, "d + 1", 900);
    assert_succeeds(eval_within(fixture, chain.last, chain.slots, &value), fixture->error);
    assert_int_equal(value.integer, 900);

    chain = make_chain(fixture, "d + 1", 3000);
    chain.flags[0] = true;
    const struct expr *specialized =
        expr_specialize(&fixture->arena, chain.last, chain.slots, chain.flags);
    assert_false(eval_within(fixture, specialized, chain.slots, &value));
    assert_contains(fixture->error.message, "nested too deeply");

    chain.flags[0] = false;
    expr_mark_names_transitively(chain.last, chain.flags);
    assert_true(chain.flags[0]);
}

static void definitions_that_double_run_out_of_steps_and_specialize_at_once(void **state)
{
    struct fixture *fixture = *state;
    struct value value;
    struct chain chain = make_chain(fixture, "d + d", 100);
    assert_succeeds(
        eval_within(fixture, expr_specialize(&fixture->arena, chain.last, chain.slots, chain.flags),
                    chain.slots, &value),
        fixture->error);
    assert_int_equal(value.integer, 0);
    chain.flags[0] = true;
    assert_false(eval_within(fixture,
                             expr_specialize(&fixture->arena, chain.last, chain.slots, chain.flags),
                             chain.slots, &value));
    assert_contains(fixture->error.message, "too many steps");
}

static void lists_cannot_be_nested_past_the_limit_through_names(void **state)
{
    struct fixture *fixture = *state;
    struct value value;
    struct chain chain = make_chain(fixture, "[d]", EXPR_NESTING_LIMIT + 1);
    assert_false(eval_within(fixture, chain.last, chain.slots, &value));
    assert_contains(fixture->error.message, "lists are nested too deeply");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(deep_text_of_any_shape_is_refused),
        fixture_test(text_at_the_limits_and_long_flat_text_work),
        fixture_test(oversized_values_are_refused_in_little_memory),
        fixture_test(long_loops_hold_no_memory),
        fixture_test(a_loop_over_an_array_may_be_as_long_as_the_array),
        fixture_test(endless_work_runs_out_of_steps),
        fixture_test(a_long_chain_of_definitions_is_refused_and_can_be_marked),
        fixture_test(definitions_that_double_run_out_of_steps_and_specialize_at_once),
        fixture_test(lists_cannot_be_nested_past_the_limit_through_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
