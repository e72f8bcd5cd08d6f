#include "loading.h"

static const char TEXT[] = "name: one\n"
                           "problem: {n: 8}\n"
                           "parameters: {A: [1, 2], B: [3]}\n"
                           "derived: {half: n // 2, quarter: half // 2, limit: 9}\n"
                           "constraints: [A < limit]\n"
                           "arguments:\n"
                           "  x: {type: float, size: quarter, fill: random}\n"
                           "  s: {type: {struct: {p: int, q: float}}, value: [1, 2]}\n"
                           "  a: {type: int, value: 1}\n"
                           "  b: {type: int, value: 1}\n"
                           "kernels:\n"
                           "  k:\n"
                           "    source: k.cl\n"
                           "    options: -O2\n"
                           "    include: here\n"
                           "    defines: {P: 1, Q: \"'a b'\"}\n"
                           "    threads: n / A\n"
                           "steps: [{set: {a: 2, b: a}, timed: false}, {launch: k}]\n"
                           "validators: [{argument: x, expression: i, rtol: 0.1}]\n"
                           "metrics: {rate: n / time_ms}\n"
                           "search: {seed: 1}\n"
                           "timing: {timeout: 90s}\n";

struct edit {
    const char *old, *new;
};

static struct hash digest_after(struct edit edit, const struct spec_overrides *overrides)
{
    const char *at = strstr(TEXT, edit.old);
    require(at, "the spec lacks %s", edit.old);
    char *text = xasprintf("%.*s%s%s", (int)(at - TEXT), TEXT, edit.new, at + strlen(edit.old));
    struct error error;
    struct spec *spec = try_load(text, overrides, &error);
    assert_succeeds(spec, error);
    struct hash digest = spec->digest;
    spec_free(spec);
    free(text);
    return digest;
}

static const struct edit NOTHING = {"", ""};

/* Databases hold this. If it changes, every stored measurement is orphaned. */
static void the_digest_of_a_known_spec_never_changes(void **state)
{
    (void)state;
    char hex[HASH_HEX_SIZE];
    hash_to_hex(digest_after(NOTHING, NULL), hex);
    assert_string_equal(hex, "1cc9f6375e74719128c229034934fb5a");
}

static void nor_does_that_of_a_spec_without_kernels(void **state)
{
    static const char BARE[] = "parameters: {P: [1,2]}\n";
    (void)state;
    struct error error;
    struct spec *spec =
        load_bytes(BARE, strlen(BARE), &(struct spec_overrides){.needs_no_kernel = true}, &error);
    assert_succeeds(spec, error);
    assert_int_equal(spec->kernel_count, 0);
    assert_true(hash_equal(spec->digest,
                           (struct hash){.low = 0xcf271ce4e559bffe, .high = 0x2cfbbe02d04b86c8}));
    spec_free(spec);
}

static void what_is_observed_counts_in_any_order(void **state)
{
    (void)state;
    static const struct edit NONE = {"name: one", "observe: []"},
                             ONE = {"name: one", "observe: energy"},
                             BOTH = {"name: one", "observe: [energy, 'counter:a.sum']"},
                             TURNED = {"name: one", "observe: ['counter:a.sum', energy]"};
    assert_true(hash_equal(digest_after(NONE, NULL), digest_after(NOTHING, NULL)));
    assert_false(hash_equal(digest_after(ONE, NULL), digest_after(NOTHING, NULL)));
    assert_false(hash_equal(digest_after(ONE, NULL), digest_after(BOTH, NULL)));
    assert_true(hash_equal(digest_after(BOTH, NULL), digest_after(TURNED, NULL)));
}

static void what_no_measurement_depends_on_does_not_count(void **state)
{
    (void)state;
    static const struct edit EDITS[] = {
        {"name: one", "# a remark"},
        {"n: 8", "n: [4, 16]"},
        {"n: 8", "n: {from: 4, to: 16}"},
        {"name: one", "dispatch: {variants: 2, weight: limit}"},
        {"A: [1, 2], B: [3]", "B: {values: [4, 5], default: 5, when: A > 1}, A: 7"},
        {"limit: 9", "limit: 10, unused: 1"},
        {"[A < limit]", "[]\ngroups: [[A], [B]]"},
        {"{type: float, size: quarter, fill: random}",
         "\n    <<: {fill: 'random'}\n    size: \"quarter\"\n    type: float"},
        {"source: k.cl", "language: cuda\n    code: x"},
        {"-O2", "-O3"},
        {"here", "there"},
        {"P: 1, Q: \"'a b'\"", "Q: \"'a b'\", P: 1"},
        {"n / A", "n/A"},
        {"n / A", ">\n      n /\n      A"},
        {"timed: false", "timed: False"},
        {"n / time_ms}", "1 / time_ms}\nobjective: {maximize: rate}"},
        {"seed: 1", "evaluations: 3"},
        {"90s", "1.5m, precision: 1%, warmup: 1"},
    };
    struct hash original = digest_after(NOTHING, NULL);
    for (size_t k = 0; k < COUNT_OF(EDITS); k++)
        require(hash_equal(digest_after(EDITS[k], NULL), original), "%s counts", EDITS[k].new);
}

static void all_that_a_measurement_depends_on_counts(void **state)
{
    (void)state;
    static const struct edit EDITS[] = {
        {"", ""},
        {"B: [3]", "C: [3]"},
        {"B: [3]", "B: {values: [3], define: false}"},
        {"half // 2", "half // 3"},
        {"n // 2", "n // 3"},
        {"type: float,", "type: double,"},
        {"fill: random", "fill: {random: [0, 1]}"},
        {"fill: random", "fill: random, memory: host"},
        {"p: int, q: float", "q: float, p: int"},
        {"[1, 2]}\n  a", "[2, 1]}\n  a"},
        {"  a: {type: int, value: 1}\n  b:", "  b: {type: int, value: 1}\n  a:"},
        {"P: 1", "P: true"},
        {"P: 1", "P: 'true'"},
        {"'a b'", "'a  b'"},
        {"threads:", "grid:"},
        {"threads:", "entry: other\n    threads:"},
        {"a: 2, b: a", "b: a, a: 2"},
        {", timed: false", ""},
        {"rtol", "atol"},
        {"[{argument: x, expression: i, rtol: 0.1}]", "[]"},
        {"validators: [{argument: x, expression: i, rtol: 0.1}]", ""},
        {"90s", "91s"},
        {"90s", "90s, warmup: 2"},
        {"90s", "90s, samples: 1"},
        {"90s", "90s, precision: 2%"},
        {"90s", "90s, cache: cold"},
        {"90s", "90s, cache: warm"},
        {"90s", "90s, compile_timeout: 1s"},
    };
    struct hash digests[COUNT_OF(EDITS)];
    for (size_t k = 0; k < COUNT_OF(EDITS); k++) {
        digests[k] = digest_after(EDITS[k], NULL);
        for (size_t earlier = 0; earlier < k; earlier++)
            require(!hash_equal(digests[k], digests[earlier]), "%s does not count", EDITS[k].new);
    }
}

static void of_the_options_only_the_timeout_counts_and_as_if_written(void **state)
{
    (void)state;
    const char *sets[] = {"A=5", "n=99"};
    struct spec_overrides overrides = {sets, 2, "random", "3", "1m", "7", .timeout = "2000ms"};
    assert_true(hash_equal(digest_after(NOTHING, &overrides),
                           digest_after((struct edit){"90s", "2s"}, NULL)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_digest_of_a_known_spec_never_changes),
        cmocka_unit_test(nor_does_that_of_a_spec_without_kernels),
        cmocka_unit_test(what_is_observed_counts_in_any_order),
        cmocka_unit_test(what_no_measurement_depends_on_does_not_count),
        cmocka_unit_test(all_that_a_measurement_depends_on_counts),
        cmocka_unit_test(of_the_options_only_the_timeout_counts_and_as_if_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
