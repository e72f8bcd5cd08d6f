#include "fixture.h"

static void a_name_hides_a_builtin_except_in_a_call(void **state)
{
    struct fixture *fixture = *state;
    fixture->names[SLOT_N].name = "e";
    fixture->names[SLOT_X].name = "sum";
    static const struct example EXAMPLES[] = {
        {"[e, floor(math.e)]", "[64, 2]"},
        {"sum(sum) + sum[1]", "14.5"},
        {"[max(max, 2) for max in [1, 3]]", "[2, 3]"},
    };
    EXPECT_VALUES(fixture, EXAMPLES);
}

static void keywords_are_told_from_other_builtins(void **state)
{
    (void)state;
    assert_true(expr_is_keyword("in") && expr_is_keyword("True") && expr_is_builtin("for"));
    assert_true(expr_is_builtin("pow2") && expr_is_builtin("pi"));
    assert_false(expr_is_keyword("sum") || expr_is_keyword("+") || expr_is_keyword(""));
    assert_false(expr_is_builtin("BLOCK"));
}

static void a_definition_stands_in_only_for_an_unset_slot(void **state)
{
    struct fixture *fixture = *state;
    const struct expr *expr = fixture_parse(fixture, "[unset + twice for i in [100]][0]");
    fixture->names[SLOT_UNSET].definition = fixture_parse(fixture, "sum(k for k in [twice, 1])");
    assert_int_equal(fixture_eval(fixture, expr).integer, 13);
    fixture->slots[SLOT_TWICE] = value_int(0);
    assert_int_equal(fixture_eval(fixture, expr).integer, 1);
}

static unsigned marked(const struct expr *expr, void (*mark)(const struct expr *, bool *))
{
    bool used[SLOT_COUNT] = {0};
    mark(expr, used);
    unsigned bits = 0;
    for (unsigned k = 0; k < SLOT_COUNT; k++)
        bits |= (unsigned)used[k] << k;
    return bits;
}

static void marking_finds_names_and_not_variables(void **state)
{
    const struct expr *expr = fixture_parse(*state, "[a + twice for a in x]");
    unsigned direct = 1 << SLOT_TWICE | 1 << SLOT_X;
    assert_int_equal(marked(expr, expr_mark_names), direct);
    assert_int_equal(marked(expr, expr_mark_names_transitively), direct | 1 << SLOT_I);
}

static const struct expr *specialized(struct fixture *fixture, const char *text)
{
    const bool varying[SLOT_COUNT] = {[SLOT_I] = true};
    return expr_specialize(&fixture->arena, fixture_parse(fixture, text), fixture->slots, varying);
}

static void specializing_leaves_only_what_varies(void **state)
{
    struct fixture *fixture = *state;
    const struct expr *expr =
        specialized(fixture, "x[i] / sum(k * a for k in x) + twice if n else unset");
    assert_int_equal(marked(expr, expr_mark_names_transitively), 1 << SLOT_I | 1 << SLOT_TWICE);
    fixture->slots[SLOT_I] = value_int(7);
    assert_true(fixture_eval(fixture, expr).real == 14.1);
}

static void a_fixed_part_that_fails_does_so_only_when_reached(void **state)
{
    struct fixture *fixture = *state;
    const struct expr *expr = specialized(fixture, "i or n // 0");
    assert_int_equal(fixture_eval(fixture, expr).integer, 3);
    fixture->slots[SLOT_I] = value_int(0);
    struct value value;
    assert_false(expr_eval(expr, fixture->slots, &fixture->arena, &value, &fixture->error));
    assert_int_equal(fixture->error.kind, ERROR_ZERO_DIVISION);
}

static void specializing_makes_no_list_of_a_long_range(void **state)
{
    struct fixture *fixture = *state;
    const struct expr *expr = specialized(fixture, "any(k == i for k in range(2 ** 24))");
    assert_true(value_truth(fixture_eval(fixture, expr)));
    assert_in_range(fixture->arena.held, 0, 1 << 16);
}

static void arithmetic_allocates_nothing(void **state)
{
    struct fixture *fixture = *state;
    const struct expr *expr =
        fixture_parse(fixture, "a * x[i] + min(twice, n) ** 2 + sum(x) + (i in [1, -3])");
    struct arena scratch = {0};
    struct value value;
    assert_succeeds(expr_eval(expr, fixture->slots, &scratch, &value, &fixture->error),
                    fixture->error);
    assert_true(value.real == 53.75);
    assert_int_equal(scratch.held, 0);
}

static void splitting_gives_each_condition_that_must_hold(void **state)
{
    struct fixture *fixture = *state;
    size_t count;
    const struct expr *const *terms = expr_split(
        &fixture->arena, fixture_parse(fixture, "n and (1 < i < a && (0 or 7))"), &count);
    const struct expr *all = expr_list(&fixture->arena, terms, count);
    assert_string_equal(fixture_print(fixture, fixture_eval(fixture, all)), "[64, True, False, 7]");
    assert_int_equal(marked(terms[1], expr_mark_names), 1 << SLOT_I);
    expr_split(&fixture->arena, fixture_parse(fixture, "i and n or a"), &count);
    assert_int_equal(count, 1);
}

static void an_expression_outlives_its_text(void **state)
{
    struct fixture *fixture = *state;
    char *text = xstrdup("['a' + w for w in ['b'] if 0 < point.x < 2]");
    const struct expr *expr = fixture_parse(fixture, text);
    memset(text, '?', strlen(text));
    free(text);
    assert_string_equal(fixture_print(fixture, fixture_eval(fixture, expr)), "['ab']");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_name_hides_a_builtin_except_in_a_call),
        fixture_test(keywords_are_told_from_other_builtins),
        fixture_test(a_definition_stands_in_only_for_an_unset_slot),
        fixture_test(marking_finds_names_and_not_variables),
        fixture_test(specializing_leaves_only_what_varies),
        fixture_test(a_fixed_part_that_fails_does_so_only_when_reached),
        fixture_test(specializing_makes_no_list_of_a_long_range),
        fixture_test(arithmetic_allocates_nothing),
        fixture_test(splitting_gives_each_condition_that_must_hold),
        fixture_test(an_expression_outlives_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
