/* JSON is written here with ` for each double quote. */
#include "unit/spec/loading.h"

#define PARAMETERS(items) "`ConfigurationSpace`: {`TuningParameters`: [" items "]}"
#define SPACE PARAMETERS("{`Name`: `B`, `Values`: `[4, 8]`}")
#define KERNEL_IN(language, fields)                                                                \
    "`KernelSpecification`: {`Language`: `" language "`, `KernelName`: `k`, `KernelFile`: `k`, "   \
    "`LocalSize`: {`X`: `B`}, " fields "}"
#define GLOBAL "`GlobalSize`: {`X`: `64`}"
#define KERNEL KERNEL_IN("CUDA", GLOBAL)
#define WITH_KERNEL(language, fields) "{" SPACE ", " KERNEL_IN(language, fields) "}"
#define WITH_TOP(fields) "{" SPACE ", " KERNEL ", " fields "}"
#define WITH_PARAMETER(fields)                                                                     \
    "{" PARAMETERS("{`Name`: `B`, `Values`: 1}, {`Name`: `P`, " fields "}") ", " KERNEL "}"
#define ARGUMENTS(items) "`Arguments`: [" items "]"
#define WITH_ARGUMENTS(items) WITH_KERNEL("CUDA", GLOBAL ", " ARGUMENTS(items))
#define VECTOR(name, type, fields)                                                                 \
    "{`Name`: `" name "`, `Type`: `" type "`, `MemoryType`: `Vector`, " fields "}"
#define SIZED(size) VECTOR("v", "float", "`Size`: `" size "`")
#define RANDOM(type, fields) VECTOR("r", type, "`Size`: 1, `FillType`: `Random`" fields)
#define OUTPUTS                                                                                    \
    ARGUMENTS(VECTOR("y", "float", "`Size`: 4") "," VECTOR("z", "int32", "`Size`: 4, `Output`: 1"))
#define WITH_REFERENCE(fields)                                                                     \
    WITH_KERNEL("CUDA", GLOBAL ", " OUTPUTS ", `ReferenceArguments`: [{" fields "}]")

/* The last field keeps the fixture from adding a kernel. */
static char *as_json(const char *text)
{
    char *json = xasprintf("%.*s, `kernels:`: null}", (int)strlen(text) - 1, text);
    for (char *at = json; (at = strchr(at, '`'));)
        *at = '"';
    return json;
}

/* The spec lives in the test's state until the next one replaces it. */
static const struct spec *load_t1(void **state, const char *text)
{
    char *json = as_json(text);
    spec_free(*state);
    *state = load(json);
    free(json);
    return *state;
}

static int release(void **state)
{
    spec_free(*state);
    *state = NULL;
    return 0;
}

static void values_and_defaults_keep_their_kinds(void **state)
{
    static const char *const CASES[][2] = {
        {WITH_PARAMETER("`Type`: `int`, `Values`: `[2**i for i in range(3)]`, `Default`: 2"),
         "B=[1] P=[1, 2, 4]*1"},
        {WITH_PARAMETER("`Type`: `int`, `Values`: `1, 2`, `Default`: [2]"), "B=[1] P=[1, 2]*1"},
        {WITH_PARAMETER("`Type`: `int`, `Values`: [1, 2], `Default`: `2`"), "B=[1] P=[1, 2]*1"},
        {WITH_PARAMETER("`Type`: `int`, `Values`: `[1, 2]`, `Default`: 3"), "B=[1] P=[1, 2]"},
        {WITH_PARAMETER("`Type`: `bool`, `Values`: `[True, False]`, `Default`: false"),
         "B=[1] P=[true, false]*1"},
        {WITH_PARAMETER("`Type`: `string`, `Values`: `['16', 'B']`, `Default`: `B`"),
         "B=[1] P=['16', 'B']*1"},
        {WITH_PARAMETER("`Type`: `string`, `Values`: [`16`, `it's`]"), "B=[1] P=['16', 'it's']"},
    };
    (void)state;
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        char *json = as_json(CASES[k][0]);
        assert_problems(json, NULL, CASES[k][1]);
        free(json);
    }
}

static void the_launch_follows_the_size_type_or_the_problem(void **state)
{
    static const struct {
        const char *text, *extents;
        bool counts_threads;
    } CASES[] = {
        {WITH_KERNEL("CUDA", GLOBAL), "[64, 1, 1]", false},
        {WITH_KERNEL("Vulkan", GLOBAL), "[64, 1, 1]", false},
        {WITH_KERNEL("OpenCL", "`GlobalSize`: {`X`: 8, `Z`: `B`}"), "[8, 1, 4]", true},
        {WITH_KERNEL("CUDA", GLOBAL ", `GlobalSizeType`: `OpenCL`"), "[64, 1, 1]", true},
        {WITH_KERNEL("OpenCL", GLOBAL ", `ProblemSize`: [9]"), "[64, 1, 1]", true},
        {WITH_KERNEL("OpenCL", "`ProblemSize`: 9"), "[3, 1, 1]", false},
        {WITH_KERNEL("OpenCL",
                     GLOBAL ", `ProblemSize`: [100, `B + 1`], `GridDivX`: [`B`, `1 + 2`]"),
         "[9, 5, 1]", false},
        {WITH_KERNEL("CUDA", GLOBAL ", `ProblemSize`: [9, 9], `GridDivX`: [], `GridDivY`: [`B/2`]"),
         "[3, 5, 1]", false},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const struct spec *spec = load_t1(state, CASES[k].text);
        const struct spec_launch *launch = &spec->steps.items[0].launch;
        assert_gives(spec, &launch->block, "[4, 1, 1]");
        assert_gives(spec, CASES[k].counts_threads ? &launch->threads : &launch->grid,
                     CASES[k].extents);
    }
}

static void a_size_sees_a_list_only_where_it_needs_one(void **state)
{
    static const char *const CASES[][2] = {
        {WITH_ARGUMENTS(SIZED("max(B) * min ( B )")), "32"},
        {WITH_ARGUMENTS(SIZED("B[-1] + len(B)")), "10"},
        {WITH_ARGUMENTS(SIZED("sum(2 * b for b in B)")), "24"},
        {WITH_ARGUMENTS(SIZED("max(B, 5) + int(B) + (B)")), "13"},
        {WITH_KERNEL("CUDA", "`ProblemSize`: [3, 5], " ARGUMENTS(SIZED("ProblemSize[1]*max(B)"))),
         "40"},
        {WITH_ARGUMENTS(VECTOR("v", "custom", "`TypeSize`: 12, `Size`: `1 + 1`")), "24"},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const struct spec *spec = load_t1(state, CASES[k][0]);
        assert_gives(spec, &spec->arguments[0].size, CASES[k][1]);
    }
}

static void random_fills_follow_the_dialect(void **state)
{
    static const struct {
        const char *text, *pair;
        int kind;
    } CASES[] = {
        {WITH_ARGUMENTS(RANDOM("float", ", `FillValue`: 20")), "[0, 20]", FILL_RANDOM},
        {WITH_ARGUMENTS(RANDOM("float", ", `FillValue`: -2")), "[-2, 0]", FILL_RANDOM},
        {WITH_ARGUMENTS(RANDOM("float", ", `FillValue`: 0")), "0", FILL_EXPRESSION},
        {WITH_ARGUMENTS(RANDOM("float", "")), "[0, 1]", FILL_RANDOM},
        {WITH_KERNEL("CUDA", "`ProblemSize`: 1, " ARGUMENTS(RANDOM("float", ", `FillValue`: 9"))),
         "[0, 1]", FILL_NORMAL},
        {WITH_KERNEL("CUDA", "`ProblemSize`: 1, " ARGUMENTS(RANDOM("uint8", ", `FillValue`: 9"))),
         "[0, 9]", FILL_RANDOM},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const struct spec *spec = load_t1(state, CASES[k].text);
        assert_int_equal(spec->arguments[0].fill.kind, CASES[k].kind);
        assert_gives(spec, &spec->arguments[0].fill.formula, CASES[k].pair);
    }
}

static void float16_is_a_vector(void **state)
{
    const struct spec *spec = load_t1(state, WITH_ARGUMENTS(VECTOR("v", "float16", "`Size`: 1")));
    assert_gives(spec, &spec->arguments[0].type.name, "'floatx16'");
}

#define SYMBOLS                                                                                    \
    GLOBAL ", `SharedMemory`: 32, " ARGUMENTS(                                                     \
        "{`Name`: `B`, `Type`: `int32`, `MemoryType`: `Symbol`, `FillValue`: 1}," VECTOR(          \
            "table", "float", "`Size`: 1, `MemType`: `Constant`"))

static void only_cuda_has_symbols_and_unnamed_shared_memory(void **state)
{
    const struct spec *spec = load_t1(state, WITH_KERNEL("CUDA", SYMBOLS));
    assert_string_equal(spec->arguments[0].symbol, "B");
    assert_string_equal(spec->arguments[1].symbol, "table");
    assert_int_equal(spec->steps.items[0].launch.arguments.count, 1);
    assert_int_equal(spec->steps.items[0].launch.arguments.items[0], 1);
    assert_gives(spec, &spec->kernels[0].shared_memory, "32");

    spec = load_t1(state, WITH_KERNEL("OpenCL", SYMBOLS));
    assert_true(!spec->arguments[0].symbol && !spec->arguments[1].symbol);
    assert_int_equal(spec->arguments[1].memory, MEMORY_CONSTANT);
    assert_int_equal(spec->steps.items[0].launch.arguments.count, 3);
    assert_int_equal(spec->arguments[2].kind, ARGUMENT_LOCAL);
}

static void template_arguments_join_the_entry(void **state)
{
    const struct spec *spec =
        load_t1(state, WITH_KERNEL("CUDA", GLOBAL ", `KernelTypeNames`: [`float`, `B`]"));
    assert_string_equal(spec->kernels[0].entry, "k<float, B>");
}

#define SCALAR(name) "{" name "`Type`: `int32`, `MemoryType`: `Scalar`, `FillValue`: 1}"
#define NAMED(name) SCALAR("`Name`: `" name "`, ") ","

static void any_name_serves_for_an_argument(void **state)
{
    static const char *const WANTED[] = {"in_1", "B_2", "x", "x_4", "_2_d", "argument_6"};
    const struct spec *spec = load_t1(state, WITH_ARGUMENTS(NAMED("in") NAMED("B") NAMED("x") NAMED(
                                                 "x") NAMED("2 d") SCALAR("")));
    assert_int_equal(spec->argument_count, COUNT_OF(WANTED));
    for (size_t k = 0; k < COUNT_OF(WANTED); k++)
        assert_string_equal(spec->arguments[k].name, WANTED[k]);
}

#define BY(method)                                                                                 \
    WITH_REFERENCE("`TargetName`: `y`, `FillValue`: 1, `ValidationThreshold`: 0.5, "               \
                   "`ValidationMethod`: `" method "`")

static void references_keep_their_tolerances(void **state)
{
    static const struct {
        const char *text, *atol, *rtol;
        enum norm norm;
    } CASES[] = {
        {WITH_REFERENCE("`TargetName`: `y`, `FillValue`: 1"), "0.0001", "0", NORM_NONE},
        {BY("SideBySideComparison"), "0.5", "0", NORM_NONE},
        {BY("SideBySideRelativeComparison"), "0.0001", "0.5", NORM_NONE},
        {BY("AbsoluteDifference"), "0.5", "0", NORM_L1},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const struct spec *spec = load_t1(state, CASES[k].text);
        assert_gives(spec, &spec->validators[0].atol, CASES[k].atol);
        assert_gives(spec, &spec->validators[0].rtol, CASES[k].rtol);
        assert_int_equal(spec->validators[0].norm, CASES[k].norm);
        assert_int_equal(spec->validator_count, 2);
        assert_int_equal(spec->validators[1].reference, REFERENCE_CONFIG);
    }
}

static void integers_must_equal_their_reference(void **state)
{
    const struct spec *spec =
        load_t1(state, WITH_REFERENCE("`TargetName`: `z`, `FillType`: `BinaryRaw`, "
                                      "`DataSource`: `z.bin`, `ValidationThreshold`: 5"));
    assert_int_equal(spec->validator_count, 1);
    assert_string_equal(spec->validators[0].file.path, "in/z.bin");
    assert_true(!spec->validators[0].atol.expr && !spec->validators[0].rtol.expr);
    assert_int_equal(spec->warnings.count, 1);
}

static void budgets_come_before_attributes(void **state)
{
    const struct spec *spec = load_t1(
        state, WITH_TOP("`Search`: {`Name`: `random_sample`, `Attributes`: [{`Name`: `seed`, "
                        "`Value`: `7`}, {`Name`: `max_fevals`, `Value`: 9}]}, `Budget`: ["
                        "{`Type`: `TuningDuration`, `BudgetValue`: 1e2}, "
                        "{`Type`: `ConfigurationFraction`, `BudgetValue`: 0.25}]"));
    assert_string_equal(spec->search.searcher, "random");
    assert_true(spec->search.seed == 7 && spec->search.seconds == 100);
    assert_true(spec->search.evaluations_are_share);
    assert_gives(spec, &spec->search.evaluations, "0.25");
    assert_int_equal(spec->warnings.count, 1);
    spec = load_t1(state, WITH_TOP("`Budget`: [{`Type`: `ConfigurationFraction`, "
                                   "`BudgetValue`: 1e-9}]"));
    assert_true(spec->search.evaluations_are_share);
}

static void ignored_fields_get_one_warning_each_in_order(void **state)
{
    static const char *const WANTED[] = {
        "in/test.yaml:2:1: warning: 'Extra' is ignored",
        "in/test.yaml:3:1: warning: 'Budgets' is ignored; did you mean 'Budget'?",
        "in/test.yaml:4:20: warning: ktune has no searcher like 'pso'; the default is 'auto'",
        "in/test.yaml:5:2: warning: the attribute 'popsize' is ignored",
        "in/test.yaml:6:13: warning: 'TimeUnit' is ignored; times are stored in milliseconds",
    };
    const struct spec *spec =
        load_t1(state, WITH_TOP("`Stream`: null,\n"
                                "`Extra`: {`a`: 1, `b`: 2},\n"
                                "`Budgets`: [],\n"
                                "`Search`: {`Name`: `pso`, `Attributes`:\n"
                                "[{`Name`: `popsize`, `Value`: {`a`: 1}}]},\n"
                                "`General`: {`TimeUnit`: `Seconds`, `FormatVersion`: 1}"));
    assert_int_equal(spec->warnings.count, COUNT_OF(WANTED));
    for (size_t k = 0; k < COUNT_OF(WANTED); k++)
        assert_string_equal(spec->warnings.items[k], WANTED[k]);
}

static void any_valid_json_keeps_its_places(void **state)
{
    const struct spec *spec =
        load_t1(state, "\xef\xbb\xbf" WITH_TOP(
                           "`General`\r\n:\t{`BenchmarkName`: `\\ud83d\\ude00\\/\\`\\\\`},\n"
                           "`é`: [[], {}, -1e-3, 99999999999999999999, `]`], `zzz`: true"));
    assert_string_equal(spec->name, "😀/\"\\");
    assert_int_equal(spec->warnings.count, 2);
    assert_string_equal(spec->warnings.items[1], "in/test.yaml:3:50: warning: 'zzz' is ignored");
}

static void errors_point_into_the_json(void **state)
{
    static const struct refusal CASES[] = {
        {WITH_TOP("`Extra`: [`a` `b»`]"), "invalid JSON"},
        {WITH_TOP("`a`: 1,\n`a»`: 2"), "duplicate"},
        {"»{" SPACE "}", "needs 'KernelSpecification'"},
        {"{" SPACE ", »`KernelSpecificaton`: {}}", "did you mean 'KernelSpecification'?"},
        {"{`ConfigurationSpace`: »[], " KERNEL "}", "expected an object"},
        {WITH_PARAMETER("`Values`: `[1, »two]`"), "two"},
        {WITH_PARAMETER("`Values`: [1, »{}]"), "expected a number, a boolean or a string"},
        {WITH_PARAMETER("`Values`: »`[]`"), "'P' has no values"},
        {"{" SPACE ", `KernelSpecification`: {`KernelName`: `k`, `Language`: »`HIP`}}",
         "expected CUDA, OpenCL or Vulkan"},
        {WITH_KERNEL("CUDA", "`GlobalSize`: {`X`: `64 // »BLOCK`}"), "BLOCK"},
        {WITH_KERNEL("CUDA", "`ProblemSize`: 1, `GridDivX`: »[`TILE`]"), "TILE"},
        {WITH_KERNEL("CUDA", "`ProblemSize`: »[1, 1, 1, 1]"), "one to three extents"},
        {WITH_ARGUMENTS(SIZED("2 * »n")), "'n'"},
        {WITH_ARGUMENTS("»" VECTOR("v", "float", "`FillValue`: 1")), "needs 'Size'"},
        {WITH_ARGUMENTS("{`MemoryType`: `Scalar`, `Type`: »`flaot`}"), "did you mean 'float'?"},
        {WITH_ARGUMENTS(VECTOR("v", "float", "`Size`: 1, `FillType`: »`BinaryHDF`")),
         "does not support 'BinaryHDF'"},
        {WITH_REFERENCE("`TargetName`: »`w`"), "no Vector argument is named 'w'"},
        {WITH_REFERENCE("`TargetName`: `y`, `FillType`: »`Random`"), "cannot be Random"},
        {WITH_TOP("`Budget`: [{`Type`: `ConfigurationFraction`, `BudgetValue`: »50}]"),
         "at most 1"},
        {WITH_TOP("`Budget`: [{`Type`: `ConfigurationCount`, `BudgetValue`: »0}]"), "at least 1"},
    };
    (void)state;
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        char *json = as_json(CASES[k].text);
        assert_refusals(&(struct refusal){json, CASES[k].message}, 1);
        free(json);
    }
}

static void only_what_is_measured_changes_the_digest(void **state)
{
    struct hash digest = load_t1(state, WITH_KERNEL("CUDA", GLOBAL))->digest;
    const struct spec *spec =
        load_t1(state, "{" KERNEL ",\n`Search`: {`Name`: `Random`}, `Extra`: 1, " PARAMETERS(
                           "{`Values`: `[2, 4, 8]`, `Name`: `B`}") "}");
    assert_true(hash_equal(digest, spec->digest));
    spec = load_t1(state, WITH_KERNEL("CUDA", GLOBAL ", `GlobalSizeType`: `OpenCL`"));
    assert_false(hash_equal(digest, spec->digest));
}

#define TEST(function) cmocka_unit_test_teardown(function, release)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_and_defaults_keep_their_kinds),
        TEST(the_launch_follows_the_size_type_or_the_problem),
        TEST(a_size_sees_a_list_only_where_it_needs_one),
        TEST(random_fills_follow_the_dialect),
        TEST(float16_is_a_vector),
        TEST(only_cuda_has_symbols_and_unnamed_shared_memory),
        TEST(template_arguments_join_the_entry),
        TEST(any_name_serves_for_an_argument),
        TEST(references_keep_their_tolerances),
        TEST(integers_must_equal_their_reference),
        TEST(budgets_come_before_attributes),
        TEST(ignored_fields_get_one_warning_each_in_order),
        TEST(any_valid_json_keeps_its_places),
        TEST(errors_point_into_the_json),
        TEST(only_what_is_measured_changes_the_digest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
