/* Specs that are good YAML and still wrong. */
#include "loading.h"

#define ARGUMENTS                                                                                  \
    "arguments: {x: {type: int, size: 4, fill: 0}, y: {type: int, size: 4}, s: {type: int, "       \
    "value: 0}}\n"

static void keys_are_known_and_in_their_place(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"»constrains: []", "unknown key 'constrains' in a spec; did you mean 'constraints'?"},
        {"timing: {»zzz: 1}", "which takes: mode, warmup, samples,"},
        {"timing: »5", "expected a map"},
        {"observe: [»enrgy]", "did you mean 'energy'?"},
        {"observe: [»{counter: x}]", "expected energy or \"counter:NAME\""},
        {"observe: [»'counter:']", "is no counter's name"},
        {"observe: [energy, »energy]", "already names a result of measuring"},
        {"observe: ['counter:a.b', »'counter:a_b']", "'a_b' already names"},
        {"metrics: {power_w: 1}\nobserve: »energy", "'power_w' already names a metric"},
        {"observe: energy\nconstraints: [»energy_j < 1]", "has no value in 'constraints'"},
        {"»validators:", "'validators' has no value"},
        {"name: »''", "one line of text"},
        {"parameters: {A: »{default: 1}}", "a parameter needs 'values'"},
        {"parameters: {A: {values: 1, define: »no}}", "true or false"},
        {"parameters: »[A]", "a map from parameters"},
        {"constraints: [»[1, 2]]", "expected an expression, found a list"},
        {"parameters: {A: 1}\ngroups: [»A]", "a list of parameters"},
        {"parameters: {A: 1}\ngroups: [[A], [»A]]", "in a group already"},
        {"problem: {n: 1}\ngroups: [[»n]]", "is a problem value, not a parameter"},
        {"objective: »time_ms", "{minimize: METRIC}"},
        {"objective: {minimize: 1, »maximize: 1}", "cannot have both"},
        {"search: {evaluations: »0}", "at least 1"},
        {"search: {evaluations: »120%}", "at most 100%"},
        {"search: {patience: »1.5}", "expected an integer"},
        {"search: {time: »soon}", "a duration"},
        {"search: {searcher: »command}", "name the program"},
        {"search: {searcher: {command: »\"a 'b\"}}", "never closed"},
        {"search: {searcher: {command: »[]}}", "the command is empty"},
        {"problem: {n: 1}\ntiming: {samples: »n}", "cannot use names"},
        {"timing: {precision: »1}", "a percentage"},
        {"timing: {cache: »cool}", "expected cold or warm, found 'cool'; did you mean 'cold'?"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void names_are_distinct_identifiers(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"parameters: {»block-size: 1}", "cannot name a parameter"},
        {"problem: {»2d: 1}", "cannot name a problem value"},
        {"parameters: {»i: 1}", "reserved"},
        {"metrics: {»time_ms: 1}", "reserved"},
        {"problem: {»status: 1}", "reserved"},
        {"arguments: {»in: {type: int, size: 1}}", "reserved"},
        {"problem: {n: 1}\nparameters: {»n: 1}", "already names a problem value, on line 1"},
        {"problem: {n: 1}\narguments: {»n: {type: int, value: 2}}", "leave out 'value'"},
        {ARGUMENTS "metrics: {»x: 1}", "already names a buffer"},
        {"parameters: {A: 1}\nsteps: [{for: »A, in: [1], do: []}]", "already names a parameter"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void cycles_are_spelt_out(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"derived: {a: »a + 1}", "a -> a"},
        {"derived: {a: »s}\narguments: {s: {type: int, value: a}}", "a -> s -> a"},
        {"metrics: {a: b, b: »c, c: b}", "b -> c -> b"},
        {"derived:\n  d: x[0]\narguments:\n  x: {type: int, size: 1, fill: »y[i]}\n"
         "  y: {type: int, size: 1, fill: d}",
         "x -> y -> x"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void a_name_is_used_only_where_it_has_a_value(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {ARGUMENTS "constraints: [1 < »x[0]]",
         "'x' is a buffer, and has no value in 'constraints'"},
        {"constraints: [min(1, »i)]", "'i' is the index"},
        {"parameters: {A: 1}\nproblem: {n: 2 * »A}", "'A' is a parameter"},
        {"parameters: {A: 1, B: range(»A)}", "'A' is a parameter"},
        {"parameters: {A: 1, B: range(»d)}\nderived: {d: e, e: A}",
         "'d' depends on 'A', a parameter, which has no value in 'parameters'"},
        {"constraints: [»time_ms < 1]", "a result of measuring"},
        {"constraints: [»registers < 64]", "a result of measuring"},
        {"metrics: {rate: 1}\nsearch: {model: »rate}", "is a metric"},
        {"parameters: {A: 1}\nsearch: {evaluations: »A}", "is a parameter"},
        {ARGUMENTS "metrics: {first: »x[0]}", "is a buffer"},
        {ARGUMENTS "steps: [{launch: k}, {set: {s: »x[0]}}]", "no value in 'set'"},
        {ARGUMENTS "validators: [{argument: y, expression: »y[i]}]", "without a fill"},
        {"arguments: {y: {type: int, size: 1}, x: {type: int, size: 1, fill: »y[i]}}",
         "without a fill"},
        {"arguments: {t: {type: int, local: 1}}\nderived: {d: »t}", "local memory"},
        {"steps: [{for: j, in: [1], do: [{launch: k}]}, {launch: k, grid: »j}]",
         "outside its loop"},
        {"steps: [{for: j, in: [»j], do: [{launch: k}]}]", "outside its loop"},
        {"kernels: {k: {source: k.cl, grid: »j}}\n"
         "steps: [{for: j, in: [1], do: [{launch: k}]}, {launch: k}]",
         "outside its loop"},
        {"kernels: {k: {source: k.cl, grid: 1, defines: {J: »j + 1}}}\n"
         "steps: [{for: j, in: [1], do: [{launch: k}]}]",
         "outside its loop"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void arguments_are_checked(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"arguments: {x: »{size: 1}}", "needs 'type'"},
        {"arguments: {x: {type: »flaot, size: 1}}", "did you mean 'float'"},
        {"arguments: {x: {type: »unsigned itn, size: 1}}", "did you mean 'unsigned int'"},
        {"arguments: {x: {type: »4, size: 1}}", "the name of a type"},
        {"arguments: {x: {type: {struct: »{}}, size: 1}}", "an empty map"},
        {"arguments: {x: {type: int, size: 1, »value: 1}}", "both 'size' and 'value'"},
        {"arguments: {x: {type: int, »fill: 1}}",
         "'fill' is only for an argument with 'size' or 'image'"},
        {"problem: {rows: 1}\narguments: {»row: {type: int}}", "did you mean 'rows'"},
        {"arguments: {x: {type: int, size: 2, fill: »[1, 2]}}", "{values: [...]}"},
        {"arguments: {x: {type: int, size: 2, fill: {random: »[1]}}}", "two numbers"},
        {"arguments: {x: {type: int, size: 2, fill: »{}}}", "needs one of: random, normal"},
        {"arguments: {x: {type: int, size: 1, access: »read}}", "needs a 'fill'"},
        {"arguments: {x: {type: int, size: 1, memory: »disk}}",
         "device, host, unified or constant"},
        {"arguments: {x: {type: int, size: 1, fill: 0, access: read}}\n"
         "validators: [»{argument: x, expression: 0}]",
         "cannot be validated"},
        {"arguments: {x: {type: int, size: 1, fill: 0, access: read}}\nsteps: [»{fill: {x: 1}}]",
         "cannot be filled"},
        {"arguments: {m: {tensor_map: {of: »m, shape: 1, box: 1}}}", "'m' is not a buffer"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void kernels_are_checked(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"»# kernels:\n", "the spec is empty"},
        {"»name: x # kernels:", "a spec needs 'kernels'"},
        {"kernels: {k: »{grid: 1}}", "needs one of: source, code"},
        {"kernels: {k: {source: k.cl, »code: x}}", "cannot have both"},
        {"kernels: {k: {code: »x}}", "needs a 'language'"},
        {"kernels: {k: {source: »k.txt}}", "cannot tell the language"},
        {"kernels: {k: {source: [a.cu, »a.cl]}}", "share a language"},
        {"kernels: {k: {source: {»opencll: a.cl}}}", "did you mean 'opencl'"},
        {"kernels: {a: {source: a.cu}, »b: {source: b.cl}}", "shares no back end"},
        {"kernels: {»k: {source: k.cl}}", "needs 'threads' or 'grid'"},
        {"kernels: {k: {source: k.cl, threads: 1, grid: »1}}", "both 'threads' and 'grid'"},
        {"kernels: {k: {source: k.cl, block: »[1, 1, 1, 1]}}", "one to three extents"},
        {"problem: {n: 1}\nkernels: {k: {source: k.cl, arguments: [»n]}}", "give it a type"},
        {"kernels: {k: {source: k.cl, arguments: [»{type: int}]}}", "needs 'value'"},
        {"parameters: {OPT: 1}\nkernels: {k: {source: k.cl, options: -g -O»$OTP}}", "mean 'OPT'"},
        {"kernels: {k: {source: k.cl, options: '»${A'}}", "expected $NAME"},
        {"kernels: {k: {source: k.cl, defines: [»N]}}", "not a value of the spec"},
        {"kernels: {k: {source: k.cl, defines: {»a b: 1}}}", "cannot name a macro"},
        {"parameters: {A: 1}\nkernels: {k: {source: k.cl, defines: {»A: 2}}}", "a macro already"},
        {"kernels: {k: {source: k.comp, specialization: {»x: 1}}}", "a constant id"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void steps_and_validators_are_checked(void **state)
{
    (void)state;
    static const struct refusal REFUSALS[] = {
        {"steps: [»{timed: false}]", "needs one of: launch, fill,"},
        {"steps: [{launch: »kk}]", "did you mean 'k'"},
        {"steps: [{launch: k, »wait: all}]", "cannot have both"},
        {"steps: [{launch: k, threads: 1, grid: »1}]", "both 'threads' and 'grid'"},
        {"steps: [{wait: all, »queue: 1}]", "'launch' or 'fill' or 'copy'"},
        {"steps: [»{if: 1}]", "needs 'then'"},
        {"steps: [»{for: j, do: []}]", "needs 'in'"},
        {"steps: »[{launch: k, timed: false}]", "is timed"},
        {"steps: [{if: 1, timed: false, then: [{launch: k, timed: »true}]}]", "cannot be timed"},
        {"steps: [{for: j, in: [1], do: [{for: »j, in: [1], do: []}]}]", "outer loop"},
        {ARGUMENTS "steps: [{for: »x, in: [1], do: []}]", "not a scalar"},
        {ARGUMENTS "steps: [{set: {»x: 1}}]", "'x' is not a scalar"},
        {ARGUMENTS "steps: [{fill: {»s: 1}}]", "'s' is not a buffer"},
        {ARGUMENTS "steps: [{swap: »[x]}]", "two buffers"},
        {ARGUMENTS "steps: [{copy: »{from: x, to: x}}]", "two different buffers"},
        {ARGUMENTS "validators: [»{argument: y}]", "needs one of: expression, file,"},
        {ARGUMENTS "validators: [{argument: »s, file: f}]", "not a buffer"},
        {ARGUMENTS "validators: [{argument: y, kernel: k, »steps: []}]", "cannot have both"},
        {ARGUMENTS "validators: [»{argument: y, steps: []}]", "runs nothing"},
        {ARGUMENTS "validators: [{argument: y, c: »{source: f.c}}]", "needs 'function'"},
        {ARGUMENTS "validators: [{argument: y, config: {»s: 1}}]", "not a parameter"},
        {ARGUMENTS "validators: [{argument: y, file: f, norm: »max}]", "l1 or l2"},
        {ARGUMENTS "validators: [{argument: y, kernel: k}]\nkernels: {»k: {source: k.cl, grid: 1}}",
         "every kernel is a reference"},
    };
    ASSERT_REFUSALS(REFUSALS);
}

static void assert_many_fail(const char *start, const char *before, const char *between, int count,
                             const char *part)
{
    struct strbuf text = {0};
    strbuf_puts(&text, start);
    for (int k = 0; k < count; k++)
        strbuf_printf(&text, "\n  %s%d%s%d", before, k + 1, between, k);
    assert_fails(strbuf_text(&text), NULL, "in/test.yaml:", part);
    strbuf_release(&text);
}

static void counts_are_bounded(void **state)
{
    (void)state;
    assert_many_fail("parameters:", "P", ": ", 1025, "at most 1024 names");
    assert_many_fail("derived:\n  d0: 1", "d", ": d", 64, "more than 64 deep");
    assert_many_fail("steps:", "- wait: ", " + ", 4097, "at most 4096 steps");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_known_and_in_their_place),
        cmocka_unit_test(names_are_distinct_identifiers),
        cmocka_unit_test(cycles_are_spelt_out),
        cmocka_unit_test(a_name_is_used_only_where_it_has_a_value),
        cmocka_unit_test(arguments_are_checked),
        cmocka_unit_test(kernels_are_checked),
        cmocka_unit_test(steps_and_validators_are_checked),
        cmocka_unit_test(counts_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
