/* Ranges among the problem's values, and the `dispatch` section. */
#include "loading.h"

#include "spec/range.h"

#define SET(...)                                                                                   \
    &(struct spec_overrides)                                                                       \
    {                                                                                              \
        (const char *[]){__VA_ARGS__}, .set_count = COUNT_OF(((const char *[]){__VA_ARGS__}))      \
    }

static void a_range_lists_a_round_value_near_its_middle(void **state)
{
    (void)state;
    assert_problems("problem: {m: {from: 16, to: 8192, step: 8}}", NULL, "m=512");
    assert_problems("problem: {m: {from: 1, to: 1e6}}", NULL, "m=1024");
    assert_problems("problem: {m: {from: 100, to: 10000, step: 100}}", NULL, "m=1000");
    assert_problems("problem: {m: {from: 1, to: 9, step: 2}}", NULL, "m=3");
    assert_problems("problem: {m: {from: 7, to: 7}}", NULL, "m=7");
    assert_problems("problem: {m: {from: 7, to: 100, step: 1000}}", NULL, "m=7");
    assert_problems("problem: {m: {from: 2**48, to: 2**48}}", NULL, "m=281474976710656");
}

static void ranges_and_other_values_use_each_other(void **state)
{
    (void)state;
    assert_problems("problem: {n: m + 1, m: {from: k, to: 4 * k}, k: [2, 8]}", NULL,
                    "n=5 m=4 k=2; n=17 m=16 k=8");
    assert_problems("problem: {m: {from: 1, to: device.max_block}}", NULL, "m=16");
    assert_problems("problem: {m: [2, 64], n: {from: 4, to: m}}", NULL, "m=64 n=16");
    /* The typical value of m leaves n empty. */
    assert_problems("problem: {m: {from: 1, to: 9, step: 4}, n: {from: 9, to: m}}", NULL,
                    "m=9 n=9");
}

static size_t variants_of(const char *text, const struct spec_overrides *overrides)
{
    struct error error;
    struct spec *spec = try_load(text, overrides, &error);
    assert_succeeds(spec, error);
    size_t variants = spec->dispatch.variants;
    spec_free(spec);
    return variants;
}

static void a_key_a_range_or_an_option_asks_for_a_dispatch(void **state)
{
    (void)state;
    static const char RANGED[] = "problem: {m: {from: 1, to: 9}}", PLAIN[] = "problem: {m: 4}";
    const struct spec_overrides three = {.variants = "3"};
    assert_int_equal(variants_of(PLAIN, NULL), 0);
    assert_int_equal(variants_of(PLAIN, &three), 3);
    assert_int_equal(variants_of(PLAIN, SET("m={from: 8, to: 64}")), 8);
    assert_int_equal(variants_of(RANGED, NULL), 8);
    assert_int_equal(variants_of(RANGED, SET("m=100")), 0);
    assert_int_equal(variants_of("dispatch:", NULL), 8);
    assert_int_equal(variants_of("dispatch:", &three), 3);
    assert_int_equal(variants_of("dispatch: {}", NULL), 8);
    assert_int_equal(variants_of("dispatch: {variants: 64}", NULL), 64);
    assert_int_equal(variants_of("dispatch: {variants: 1}", &three), 3);
    assert_problems(RANGED, SET("m=100"), "m=100");
    assert_problems(PLAIN, SET("m={from: 8, to: 128}"), "m=32");

    size_t variants;
    struct error error;
    assert_true(spec_variants_from_options(&(struct spec_overrides){0}, &variants, &error));
    assert_int_equal(variants, 8);
    assert_true(spec_variants_from_options(&three, &variants, &error));
    assert_int_equal(variants, 3);
    assert_false(
        spec_variants_from_options(&(struct spec_overrides){.variants = "0"}, &variants, &error));
    assert_string_equal(error.message, "--variants: 'variants' must be at least 1");
}

static void bad_forms_are_refused(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"problem: {m: »{from: 1}}", "a range needs 'to'"},
        {"problem: {m: »{}}", "a range needs 'from'"},
        {"problem: {m: {from: 1, to: 9, »stp: 2}}", "did you mean 'step'"},
        {"problem: {m: {from: 1, to: »[2, 3]}}", "expected an expression"},
        {"problem: {m: »{from: 0, to: 9}}", "'from' must be at least 1, but is 0"},
        {"problem: {m: »{from: 1, to: 9, step: -1}}", "'step' must be at least 1, but is -1"},
        {"problem: {m: »{from: 1, to: 9.5}}", "'to' must be an integer, but is 9.5"},
        {"problem: {m: »{from: true, to: 9}}", "'from' must be an integer"},
        {"problem: {m: »{from: 1, to: range(3)}}", "'to' must be an integer"},
        {"problem: {m: »{from: 1, to: 2**62}}", "'to' must be at most 2^48"},
        {"problem: {m: »{from: 9, to: 8}}", "the range of 'm' is empty: it goes from 9 to 8"},
        {"problem: {m: {from: 1, to: 8}, n: »{from: 9, to: m}}", "the range of 'n' is empty"},
        {"problem: {m: »{from: 1, to: m}}", "'m' depends on itself"},
        {"problem: {m: [1, »{from: 4, to: 9}]}", "a list of values cannot hold a range"},
        {"problem: {m: {from: 1, to: »A}}\nparameters: {A: 1}", "'A' is a parameter"},
        {"dispatch: »4", "a map of keys for 'dispatch'"},
        {"dispatch: {variants: »0}", "must be at least 1"},
        {"dispatch: {variants: »65}", "must be at most 64"},
        {"problem: {m: 4}\ndispatch: {variants: »m}", "cannot use names"},
        {"parameters: {A: 1}\ndispatch: {weight: »A}", "'A' is a parameter"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

/* The last value of the first range, and the first of any other. */
static int64_t choose_ends(void *context, size_t position, struct problem_range range)
{
    return position == *(size_t *)context ? range.to : range.from;
}

static void a_chooser_gets_the_last_value_and_the_first_maps_position(void **state)
{
    (void)state;
    struct spec *spec = load("problem: [{m: 1, n: 2}, {n: {from: 3, to: m}, m: {from: 4, to: 21, "
                             "step: 4}}, {m: {from: 1, to: 2}, n: {from: 3, to: m}}]\n"
                             "dispatch: {weight: m - n}");
    struct arena arena = {0};
    const struct problem *problems;
    size_t count;
    double weight;
    struct error error;
    assert_succeeds(problem_list_chosen(&arena, spec, NULL, choose_ends, &(size_t){0}, &problems,
                                        &count, &error),
                    error);
    assert_int_equal(count, 2);
    assert_succeeds(problem_weight(&problems[1], &weight, &error), error);
    assert_true(weight == 20 - 3);
    assert_false(problem_weight(&problems[0], &weight, &error));
    assert_contains(error.message, ":2:20: a weight must be finite and not negative");
    arena_release(&arena);
    spec_free(spec);
}

static bool includes(const struct spec *spec, const char *text)
{
    json_auto_t *values = json_loads(text, 0, NULL);
    return problem_is_in_ranges(spec, NULL, values);
}

static void ranges_tell_which_problems_they_include(void **state)
{
    (void)state;
    struct spec *spec = load("problem: {m: {from: 4, to: 21, step: 4}, n: [m, 1]}");
    assert_true(includes(spec, "{\"m\": 4, \"n\": 1}"));
    assert_true(includes(spec, "{\"n\": 20, \"m\": 20}"));
    static const char *const OTHERS[] = {
        "{\"m\": 0, \"n\": 1}", "{\"m\": 24, \"n\": 1}",          "{\"m\": 6, \"n\": 1}",
        "{\"m\": 8, \"n\": 4}", "{\"m\": 8.0, \"n\": 1}",         "{\"m\": 8, \"k\": 1}",
        "{\"m\": 8}",           "{\"m\": 8, \"n\": 1, \"k\": 1}",
    };
    for (size_t k = 0; k < COUNT_OF(OTHERS); k++)
        require(!includes(spec, OTHERS[k]), "it includes %s", OTHERS[k]);
    struct error error;
    assert_false(range_require_none(spec, &error));
    assert_contains(error.message, "'m' is a range");
    spec_free(spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_lists_a_round_value_near_its_middle),
        cmocka_unit_test(ranges_and_other_values_use_each_other),
        cmocka_unit_test(a_key_a_range_or_an_option_asks_for_a_dispatch),
        cmocka_unit_test(bad_forms_are_refused),
        cmocka_unit_test(a_chooser_gets_the_last_value_and_the_first_maps_position),
        cmocka_unit_test(ranges_tell_which_problems_they_include),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
