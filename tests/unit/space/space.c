#include <math.h>

#include "base/table.h"
#include "unit/space/fixture.h"
#include "unit/testing.h"

static void assert_count(struct fixture *fixture, uint64_t count)
{
    assert_int_equal(space_size(fixture->space).count, count);
    fixture_close(fixture);
}

static void assert_refused(const char *text, const char *place, const char *cause)
{
    struct fixture *fixture = fixture_try(text, USUAL_WORK);
    assert_null(fixture->space);
    assert_int_equal(fixture->error.kind, ERROR_INPUT);
    assert_contains(fixture->error.message, place);
    assert_contains(fixture->error.message, cause);
    fixture_close(fixture);
}

static size_t count_distinct_samples(const struct space *space, int draws)
{
    struct table seen = {0};
    struct rng rng = {1};
    while (draws--) {
        uint32_t config[MAX_AXES];
        space_sample(space, &rng, config);
        assert_true(space_contains(space, config));
        table_put(&seen, space_key(space, config), 0);
    }
    size_t count = seen.count;
    table_release(&seen);
    return count;
}

static void no_parameters_make_one_configuration(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open("", USUAL_WORK);
    uint32_t config[1];
    assert_int_equal(space_walk_first(fixture->space, config), WALK_FOUND);
    assert_true(space_contains(fixture->space, config));
    assert_false(space_next(fixture->space, config));
    assert_count(fixture, 1);

    struct error error;
    struct space *space = space_from_rows(NULL, 0, config, 3, &error);
    assert_int_equal(space_size(space).count, 1);
    space_free(space);
}

static void a_vast_space_is_counted_and_indexed(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_digits(15, "P0 % P14 == 0", USUAL_WORK);
    uint32_t config[15];
    space_at(fixture->space, 270000000000000 - 1, config);
    for (size_t axis = 0; axis < 15; axis++)
        assert_int_equal(config[axis], 9);
    assert_true(space_size(fixture->space).total == 1e15);
    assert_count(fixture, 270000000000000);
}

static void a_sum_is_counted_in_few_steps_however_it_is_written(void **state)
{
    (void)state;
    static const char *const sums[] = {
        "P0 + P1 + P2 + P3 + P4 + P5 + P6 + P7 <= 40",
        "P7 + P6 + P5 + P4 + P3 + P2 + P1 + P0 <= 40",
        "40 - P3 - (P7 + P0) - P5 >= P1 + P6 + P2 + P4",
        "sum([P0, P1, P2, P3, P4, P5, P6, P7]) <= 40",
    };
    for (size_t k = 0; k < COUNT_OF(sums); k++)
        assert_count(fixture_digits(8, sums[k], 200000), 33605925);
}

static void a_set_past_64_bits_is_sampled_uniformly(void **state)
{
    (void)state;
    struct strbuf chain = {0};
    strbuf_puts(&chain, "P0 <= P1");
    for (int k = 1; k < 24; k++)
        strbuf_printf(&chain, "\n  - P%d != P%d", k, k + 1);
    struct fixture *fixture = fixture_digits(25, strbuf_text(&chain), USUAL_WORK);
    struct space_size size = space_size(fixture->space);
    assert_true(size.exact && !size.count && fabs(size.valid / (55 * pow(9, 23)) - 1) < 1e-12);
    struct rng rng = {1};
    int lowest = 0;
    for (int k = 0; k < 5500; k++) {
        uint32_t config[25];
        space_sample(fixture->space, &rng, config);
        assert_true(space_contains(fixture->space, config));
        lowest += config[0] == 0;
    }
    assert_in_range(lowest, 880, 1120);
    strbuf_release(&chain);
    fixture_close(fixture);
}

static void rare_points_of_an_uncounted_space_are_sampled(void **state)
{
    (void)state;
    struct fixture *fixture =
        fixture_digits(12, "P0 + P1 + P2 + P3 + P4 + P5 + P6 + P7 + P8 + P9 + P10 + P11 > 114", 0);
    assert_false(space_size(fixture->space).exact);
    assert_in_range(count_distinct_samples(fixture->space, 100), 90, 100);
    uint32_t config[12];
    assert_int_equal(space_walk_first(fixture->space, config), WALK_LOST);
    space_baseline(fixture->space, config);
    assert_true(space_contains(fixture->space, config));
    fixture_close(fixture);
}

static void the_baseline_is_the_defaults_or_else_the_first(void **state)
{
    (void)state;
    for (uint32_t limit = 2; limit <= 3; limit++) {
        char *text = xasprintf("parameters: {A: {values: [1, 2, 3], default: 3}, B: [5, 6]}\n"
                               "constraints: [1 < A <= %u]",
                               limit);
        struct fixture *fixture = fixture_open(text, USUAL_WORK);
        uint32_t config[2];
        space_baseline(fixture->space, config);
        assert_memory_equal(config, ((uint32_t[]){limit - 1, 0}), sizeof config);
        fixture_close(fixture);
        free(text);
    }
}

static void when_holds_a_parameter_at_its_default(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open("parameters:\n"
                                           "  PAD: {values: [1, 2, 3], default: 2, when: SHARED}\n"
                                           "  SHARED: [false, true]",
                                           USUAL_WORK);
    assert_true(space_contains(fixture->space, (uint32_t[]){1, 0}));
    assert_false(space_contains(fixture->space, (uint32_t[]){0, 0}));
    assert_count(fixture, 4);
}

static void an_empty_space_names_the_constraint_that_empties_it(void **state)
{
    (void)state;
    assert_refused("parameters: {A: [1, 2, 3], B: [1, 2]}\nconstraints:\n"
                   "  - A > 1\n  - A < B\n  - A + B > 100\n  - B > 0",
                   "space.yaml:4:5:", "'A < B'");
    assert_refused("problem: {n: 1}\nconstraints:\n  - n > 1", "space.yaml:3:5:", "'n > 1'");
}

static void a_failing_constraint_is_reported_with_its_values(void **state)
{
    (void)state;
    assert_refused("parameters: {A: [0, 1, 2]}\nconstraints:\n  - A >= 0\n  - 0 < [1, 2][A]",
                   "space.yaml:4:5:", "with A=2");
    assert_refused("parameters: {A: [0, 1, 2]}\nconstraints:\n  - 0 < [1, 2][A]\n  - A < 2",
                   "space.yaml:3:5:", "with A=2");
}

static void an_earlier_constraint_guards_a_later_one(void **state)
{
    (void)state;
    /* The guard is tested last here, as it waits for B. */
    assert_count(fixture_open("parameters: {A: [0, 1, 2], B: [1, 2]}\n"
                              "constraints:\n  - A < B\n  - 0 < [1, 2][A]",
                              USUAL_WORK),
                 3);
}

static void equal_partial_sums_do_not_hide_an_overflow(void **state)
{
    (void)state;
    assert_refused("parameters: {A: [0, 2**62], B: [0, 2**62], C: [0, 2**62]}\n"
                   "constraints:\n  - A == B\n  - A + C - B >= 0",
                   "space.yaml:4:5:", "with A=4611686018427387904");
}

static void derived_values_that_multiply_out_are_still_counted(void **state)
{
    (void)state;
    struct strbuf text = {0};
    strbuf_puts(&text, "parameters: {A: [1, 2, 3], B: [1, 2]}\nderived:\n  D0: A - B\n");
    for (int k = 0; k < 16; k++)
        strbuf_printf(&text, "  D%d: D%d + D%d\n", k + 1, k, k);
    strbuf_puts(&text, "constraints: [D16 > 0]");
    assert_count(fixture_open(strbuf_text(&text), USUAL_WORK), 3);
    strbuf_release(&text);
}

static void an_uncounted_space_with_nothing_in_reach_says_so(void **state)
{
    (void)state;
    static const char FORM[] = "parameters:\n  A: {values: range(5000), default: %d}\n"
                               "  B: {values: range(5000), default: 17}\n"
                               "constraints:\n  - A * 5000 + B == 4321 * 5000 + 17";
    for (int given = 0; given < 2; given++) {
        char *text = xasprintf(FORM, given ? 4321 : 0);
        struct fixture *fixture = fixture_try(text, 0);
        if (given)
            assert_int_equal(count_distinct_samples(fixture->space, 3), 1);
        else
            assert_contains(fixture->error.message, "make its values the defaults");
        fixture_close(fixture);
        free(text);
    }
}

static void division_by_zero_rejects(void **state)
{
    (void)state;
    assert_count(fixture_open("parameters: {A: [0, 1, 2]}\nconstraints: [4 % A == 0]", USUAL_WORK),
                 2);
}

static bool reads(const struct space *space, const char *text, uint32_t *config)
{
    json_t *json = json_loads(text, 0, NULL);
    assert_non_null(json);
    struct config *values = json_is_object(json) ? config_from_json(json) : NULL;
    bool found = space_from_config(space, values, config);
    config_release(values);
    json_decref(json);
    return found;
}

static void stored_values_match_by_value_and_name(void **state)
{
    (void)state;
    struct fixture *fixture =
        fixture_open("parameters:\n  T: [half, float, 1.5]\n  N: range(100000, 0, -1)", USUAL_WORK);
    uint32_t config[2];
    json_t *real = json_pack("{s:f, s:s}", "N", 7.0, "T", "float");
    assert_false(reads(fixture->space, "{\"N\": 7.0, \"T\": \"float\"}", config));
    assert_true(space_from_foreign_json(fixture->space, real, config));
    json_decref(real);
    assert_memory_equal(config, ((uint32_t[]){1, 99993}), sizeof config);
    assert_true(reads(fixture->space, "{\"N\": true, \"T\": 1.5}", config));
    assert_memory_equal(config, ((uint32_t[]){2, 99999}), sizeof config);
    static const char *const strangers[] = {
        "{\"N\": 0, \"T\": 1.5}", "{\"N\": \"7\", \"T\": 1.5}",       "{\"N\": null, \"T\": 1.5}",
        "{\"N\": 7, \"U\": 1.5}", "{\"N\": 7, \"T\": 1.5, \"U\": 1}", "[7, 1.5]"};
    for (size_t k = 0; k < COUNT_OF(strangers); k++)
        assert_false(reads(fixture->space, strangers[k], config));
    fixture_close(fixture);
}

static void bad_rows_are_refused(void **state)
{
    (void)state;
    struct value values[] = {value_int(1), value_int(2)};
    struct axis axis = {"A", values, 2, 0};
    struct error error;
    assert_null(space_from_rows(&axis, 1, NULL, 0, &error));
    assert_contains(error.message, "empty");
    assert_null(space_from_rows(&axis, 1, (uint32_t[]){1, 2}, 2, &error));
    assert_contains(error.message, "row 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_parameters_make_one_configuration),
        cmocka_unit_test(a_vast_space_is_counted_and_indexed),
        cmocka_unit_test(a_sum_is_counted_in_few_steps_however_it_is_written),
        cmocka_unit_test(a_set_past_64_bits_is_sampled_uniformly),
        cmocka_unit_test(rare_points_of_an_uncounted_space_are_sampled),
        cmocka_unit_test(the_baseline_is_the_defaults_or_else_the_first),
        cmocka_unit_test(when_holds_a_parameter_at_its_default),
        cmocka_unit_test(an_empty_space_names_the_constraint_that_empties_it),
        cmocka_unit_test(a_failing_constraint_is_reported_with_its_values),
        cmocka_unit_test(an_earlier_constraint_guards_a_later_one),
        cmocka_unit_test(equal_partial_sums_do_not_hide_an_overflow),
        cmocka_unit_test(derived_values_that_multiply_out_are_still_counted),
        cmocka_unit_test(an_uncounted_space_with_nothing_in_reach_says_so),
        cmocka_unit_test(division_by_zero_rejects),
        cmocka_unit_test(stored_values_match_by_value_and_name),
        cmocka_unit_test(bad_rows_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
