/* Problems, and the values of parameters. */
#include "loading.h"

static void assert_values(const char *written, const char *wanted)
{
    char *text = xasprintf("problem: {n: 12, rows: 2}\narguments: {x: {type: int, size: 1}}\n"
                           "parameters:\n  BLOCK: 1\n  A: %s",
                           written);
    char *whole = xasprintf("n=12 rows=2 BLOCK=[1] A=%s", wanted);
    assert_problems(text, NULL, whole);
    free(text);
    free(whole);
}

static void values_are_one_value_a_list_or_an_expression(void **state)
{
    (void)state;
    assert_values("4", "[4]");
    assert_values("[0x20, 2**6, 1_000, -1, 0.5,]", "[32, 64, 1000, -1, 0.5]");
    assert_values("[min(32, 48), \"max(1, n)\"]", "[32, 12]");
    assert_values("divisors(n)", "[1, 2, 3, 4, 6, 12]");
    assert_values("[2**k for k in range(3)]", "[1, 2, 4]");
    assert_values("\"[2**k for k in range(3)]\"", "[1, 2, 4]");
    assert_values("[1] + pow2(8, 16)", "[1, 8, 16]");
    assert_values("[false, TRUE]", "[false, true]");
    assert_values("[n, n-1, -n, device.max_block]", "[12, 11, -12, 256]");
    assert_values("{values: [1, 2, 4], default: n / 3}", "[1, 2, 4]*2");
}

static void a_repeated_value_counts_once(void **state)
{
    (void)state;
    assert_values("[4, 2, 4, 2.0, 2.0, a, 'a', 1, true]", "[4, 2, 2.0, 'a', 1]");
}

static void words_are_text(void **state)
{
    (void)state;
    assert_values("[float, half]", "['float', 'half']");
    assert_values("[min, max, and, pi, inf, yes, no]",
                  "['min', 'max', 'and', 'pi', 'inf', 'yes', 'no']");
    assert_values("[i, j, x]", "['i', 'j', 'x']");
    assert_values("[unsigned int, long long]", "['unsigned int', 'long long']");
    assert_values("[row-major, level-1, std::plus]", "['row-major', 'level-1', 'std::plus']");
    assert_values("['-O2', -O3, -DN=4, --fast, '']", "['-O2', '-O3', '-DN=4', '--fast', '']");
    assert_values("['n', 't', 'BLOCK', 'true']", "['n', 't', 'BLOCK', 'true']");
    assert_values("['2x2', '+', 'float*', '__align__(8)']",
                  "['2x2', '+', 'float*', '__align__(8)']");
    assert_values("[\"'n * 2'\", '32, 8']", "['n * 2', '32, 8']");
    assert_values("{values: [float, half], default: half}", "['float', 'half']*1");
}

static void a_slip_is_never_taken_for_text(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"parameters: {BLOCK: 1, A: [»BLOK*2]}", "did you mean 'BLOCK'"},
        {"parameters: {BLOCK: 1, A: [\"»BLOK*2\"]}", "did you mean 'BLOCK'"},
        {"parameters: {BLOCK: 1, A: [»BLOK-1]}", "did you mean 'BLOCK'"},
        {"problem: {n: 1}\nparameters: {A: [n-»whatever]}", "quote it if it is text"},
        {"parameters: {A: [»whatever - 1]}", "unknown name"},
        {"parameters: {A: [»device.max_blok]}", "device.max_block"},
        {"parameters: {A: [32 »64]}", "quote it"},
        {"parameters: {A: \"»rnage(4)\"}", "range"},
        {"parameters: {A: \"[1, 2»\"}", "quote it twice"},
        {"problem:\n  n: 65»,536", "a number takes no comma"},
        {"parameters: {A: 1}\nconstraints:\n  - A > 1», A < 9", "a list takes brackets"},
        {"parameters: {B: 1, A: [»B]}", "'B' is a parameter, and has no value in 'parameters'"},
        {"derived: {tile: 1}\nparameters: {A: [»tile]}", "write (tile) for its value"},
        {"problem: {n: 1}\nparameters: {A: »'n'}", "drop the quotes"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void unusable_values_are_refused(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"problem: {n: »2**64}", "overflow"},
        {"problem: {n: »1 // 0}", "zero"},
        {"problem: {n: »[]}", "'n' has no values"},
        {"parameters: {A: »range(0)}", "'A' has no values"},
        {"parameters: {A: »range(10**12)}", "list"},
        {"parameters: {A: »[[1, 2], [3, 4]]}", "is a list"},
        {"parameters: {A: »[1, float('inf')]}", "not finite"},
        {"parameters: {A: »[\"a\\rb\"]}", "control character"},
        {"parameters: {A: {values: [1, 2], default: »3}}", "not among its values"},
        {"problem: {a: »range(100), b: range(100)}", "at most 4096 problems"},
        {"problem: [{a: 1, b: 1}, »{a: 1}]", "lacks 'b'"},
        {"problem: [{size: 1}, {»sizes: 1}]", "did you mean 'size'"},
        {"problem: {a: »b + 1, b: a}", "a -> b -> a"},
        {"problem: »[]", "an empty list"},
        {"problem: [{a: 1}, »2]", "a map of problem values"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void lists_multiply_out_with_the_first_slowest(void **state)
{
    (void)state;
    assert_problems("problem: {m: [1, 2], kind: [dense, sparse]}", NULL,
                    "m=1 kind='dense'; m=1 kind='sparse'; m=2 kind='dense'; m=2 kind='sparse'");
    assert_problems("", NULL, "");
}

static void problem_values_use_each_other_in_any_order(void **state)
{
    (void)state;
    assert_problems("problem: {k: divisors(n), n: [2, 3]}\nparameters: {A: k}", NULL,
                    "k=1 n=2 A=[1]; k=2 n=2 A=[2]; k=1 n=3 A=[1]; k=3 n=3 A=[3]");
}

static void a_list_of_problems_drops_repeats(void **state)
{
    (void)state;
    assert_problems("problem: [{a: 1, b: [2, 3]}, {b: 3, a: 1}, {b: a, a: 5}]", NULL,
                    "a=1 b=2; a=1 b=3; a=5 b=5");
}

static void the_device_is_needed_only_where_it_is_named(void **state)
{
    (void)state;
    static const char TEXT[] =
        "problem: {a: [device.name, device.vendor, device.backend, device.arch]}\n"
        "parameters: {A: [device.compute_units, device.subgroup_size, device.shared_memory]}";
    assert_problems(TEXT, NULL,
                    "a='Test GPU' A=[4, 32, 49152]; a='Acme' A=[4, 32, 49152]; "
                    "a='opencl' A=[4, 32, 49152]; a='sm_90' A=[4, 32, 49152]");
    struct spec *with = load(TEXT), *without = load("problem: {n: 2, kind: dense}");
    struct arena arena = {0};
    const struct problem *problems;
    size_t count;
    struct error error;
    assert_true(with->uses_device && !without->uses_device);
    assert_false(problem_list(&arena, with, NULL, &problems, &count, &error));
    assert_succeeds(problem_list(&arena, without, NULL, &problems, &count, &error), error);
    json_t *got = problem_to_json(problems), *wanted = json_pack("{siss}", "n", 2, "kind", "dense");
    assert_true(json_equal(got, wanted));
    json_decref(got);
    json_decref(wanted);
    arena_release(&arena);
    spec_free(with);
    spec_free(without);
}

static void a_formula_of_the_wrong_kind_names_its_place(void **state)
{
    (void)state;
    struct spec *spec = load("constraints: [1e3, 2.5, \"'a'\", 1 / 0]");
    struct arena arena = {0};
    struct error error;
    int64_t integer;
    double real;
    bool truth;
    assert_succeeds(formula_int(&spec->constraints[0], NULL, &arena, &integer, &error), error);
    assert_int_equal(integer, 1000);
    assert_false(formula_int(&spec->constraints[1], NULL, &arena, &integer, &error));
    assert_contains(error.message, ":1:20: expected an integer, but this gives 2.5");
    assert_false(formula_real(&spec->constraints[2], NULL, &arena, &real, &error));
    assert_contains(error.message, "expected a number, but this gives the text 'a'");
    assert_false(formula_truth(&spec->constraints[3], NULL, &arena, &truth, &error));
    assert_int_equal(error.kind, ERROR_ZERO_DIVISION);
    arena_release(&arena);
    spec_free(spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_one_value_a_list_or_an_expression),
        cmocka_unit_test(a_repeated_value_counts_once),
        cmocka_unit_test(words_are_text),
        cmocka_unit_test(a_slip_is_never_taken_for_text),
        cmocka_unit_test(unusable_values_are_refused),
        cmocka_unit_test(lists_multiply_out_with_the_first_slowest),
        cmocka_unit_test(problem_values_use_each_other_in_any_order),
        cmocka_unit_test(a_list_of_problems_drops_repeats),
        cmocka_unit_test(the_device_is_needed_only_where_it_is_named),
        cmocka_unit_test(a_formula_of_the_wrong_kind_names_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
