#include "loading.h"

static const char TEXT[] = "problem: [{n: 1, m: 7}, {n: 2, m: 7}]\n"
                           "parameters:\n"
                           "  BLOCK: {values: [8, 16], default: 16, define: false, when: n > 1}\n"
                           "derived: {twice: 2 * n}\n"
                           "search: {searcher: random, evaluations: 9, patience: 4}\n";

static void assert_set_gives(const char *set, const char *wanted)
{
    const char *sets[] = {"n=3", set};
    assert_problems(TEXT, &(struct spec_overrides){sets, .set_count = 2}, wanted);
}

static void set_takes_what_a_spec_would_or_a_bare_list(void **state)
{
    (void)state;
    assert_set_gives("BLOCK=32", "n=3 m=7 BLOCK=[32]");
    assert_set_gives("BLOCK=32,16", "n=3 m=7 BLOCK=[32, 16]*1");
    assert_set_gives("BLOCK = [32, 64]", "n=3 m=7 BLOCK=[32, 64]");
    assert_set_gives("BLOCK=range(1, n)", "n=3 m=7 BLOCK=[1, 2]");
    assert_set_gives("BLOCK=min(1, 2),4", "n=3 m=7 BLOCK=[1, 4]");
    assert_set_gives("BLOCK=[2**k for k in (1, 2)]", "n=3 m=7 BLOCK=[2, 4]");
    assert_set_gives("BLOCK=float,unsigned int,-DX=1",
                     "n=3 m=7 BLOCK=['float', 'unsigned int', '-DX=1']");
    assert_set_gives("BLOCK={values: [1, 2], default: 2}", "n=3 m=7 BLOCK=[1, 2]*1");
    assert_set_gives("m=1e3,n", "n=3 m=1000 BLOCK=[8, 16]*1; n=3 m=3 BLOCK=[8, 16]*1");
}

static void the_last_set_of_a_name_wins(void **state)
{
    (void)state;
    assert_set_gives("n=5", "n=5 m=7 BLOCK=[8, 16]*1");
}

static void a_set_parameter_keeps_its_other_keys(void **state)
{
    (void)state;
    const char *set = "BLOCK=4";
    struct error error;
    struct spec *spec = try_load(TEXT, &(struct spec_overrides){&set, .set_count = 1}, &error);
    assert_succeeds(spec, error);
    assert_false(spec->parameters[0].define);
    assert_string_equal(spec->parameters[0].when.text, "n > 1");
    spec_free(spec);
}

static void options_replace_their_keys_and_leave_the_rest(void **state)
{
    (void)state;
    struct spec_overrides overrides = {.searcher = "local",
                                       .evaluations = "5%",
                                       .time = "1h30m",
                                       .seed = "18446744073709551615",
                                       .timeout = "2s"};
    struct error error;
    struct spec *spec = try_load(TEXT, &overrides, &error);
    assert_succeeds(spec, error);
    assert_string_equal(spec->search.searcher, "local");
    assert_string_equal(spec->search.searcher_place.file, "--searcher");
    assert_true(spec->search.evaluations_are_share);
    assert_gives(spec, &spec->search.evaluations, "0.05");
    assert_gives(spec, &spec->search.patience, "4");
    assert_true(spec->search.seconds == 5400 && spec->timing.timeout == 2);
    assert_true(spec->search.has_seed && spec->search.seed == UINT64_MAX);
    spec_free(spec);
}

static void errors_name_the_option(void **state)
{
    (void)state;
    static const struct {
        const char *set, *start, *part;
    } SETS[] = {
        {"BLOK=1", "--set BLOK: ", "did you mean 'BLOCK'"},
        {"twice=1", "--set twice: ", "is a derived value"},
        {"n", "--set n: ", "expected NAME=VALUE"},
        {"n=", "--set n: ", "missing"},
        {"n=2**64", "--set n: ", "overflow"},
        {"n=1,000", "--set n: ", "1_000"},
        {"n=BLOCK * 2", "--set n: ", "is a parameter"},
        {"BLOCK=[1, 2", "--set BLOCK: ", "closing ]"},
        {"BLOCK={values: [1], default: 2}", "--set BLOCK: ", "not among"},
    };
    for (size_t k = 0; k < COUNT_OF(SETS); k++)
        assert_fails(TEXT, &(struct spec_overrides){&SETS[k].set, .set_count = 1}, SETS[k].start,
                     SETS[k].part);
    assert_fails(TEXT, &(struct spec_overrides){.evaluations = "0"}, "--evaluations: ", "least 1");
    assert_fails(TEXT, &(struct spec_overrides){.time = "soon"}, "--time: ", "duration");
    assert_fails(TEXT, &(struct spec_overrides){.seed = "-1"}, "--seed: ", "least 0");
    assert_fails(TEXT, &(struct spec_overrides){.timeout = "0"}, "--timeout: ", "more than zero");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(set_takes_what_a_spec_would_or_a_bare_list),
        cmocka_unit_test(the_last_set_of_a_name_wins),
        cmocka_unit_test(a_set_parameter_keeps_its_other_keys),
        cmocka_unit_test(options_replace_their_keys_and_leave_the_rest),
        cmocka_unit_test(errors_name_the_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
