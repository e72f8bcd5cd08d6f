#include "reading.h"
#include "unit/testing.h"

/* JSON is written here with ' for ". The caller frees it. */
static char *json_text(const char *start, const char *middle, const char *end)
{
    char *text = xasprintf("%s%s%s", start, middle, end);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    return text;
}

/* `expected` is the whole reading or, if it ends in no newline, part of an error. */
static void check(const char *start, const char *middle, const char *end, const char *expected)
{
    char *text = json_text(start, middle, end);
    (expected[strlen(expected) - 1] == '\n' ? assert_reads_as : assert_refused)(text, expected);
    free(text);
}

static void check_cache(const char *entry, const char *expected)
{
    check("{'tune_params_keys': ['a'], 'cache': {\n'1': {", entry, "}}}", expected);
}

static void check_t4(const char *unit, const char *result, const char *expected)
{
    char *end = xasprintf("}], 'metadata': {'timeunit': '%s'}}", unit);
    check("{'results': [\n{'configuration': {'a': 1}, ", result, end, expected);
    free(end);
}

static void check_ktt(const char *result, const char *expected)
{
    check("{'Metadata': {'TimeUnit': 'Microseconds'}, 'Results': [\n"
          "{'Configuration': [{'Name': 'a', 'Value': 1}], ",
          result, "}]}", expected);
}

static const char CACHE_HEADER[] =
    "{\n'device_name': 'G', 'kernel_name': 'k', 'problem_size': [8, 'n'],\n"
    "'tune_params_keys': ['a', 'b'], 'tune_params': {'a': [1, 2]}, 'cache': {\n";
static const char CACHE_ENTRIES[] =
    "'1,}': {'a': 1, 'b': '}\\'', 'time': 4, 'times': [1, 2, 9], 'compile_time': 7, 'GB/s': 0.5},\n"
    "'2,\u00e9': {'a': 2, 'b': '\u00e9', 'time': 'CompilationFailedConfig', 'strategy_time': 1}";
#define CACHE_FIRST_ROW                                                                            \
    "[k|G|{\"problem_size_x\":8,\"problem_size_y\":\"n\"}]\n"                                      \
    "a=1 b='}\"' ok 2 samples=3 compile=7 {\"GB/s\":0.5}\n"
#define CACHE_ROWS CACHE_FIRST_ROW "a=2 b='\u00e9' compile_failed (CompilationFailedConfig)\n"
#define CUT_OFF "! the file is cut off; the results before that are read\n"

static void a_cache_gives_labels_problem_samples_and_metrics(void **state)
{
    (void)state;
    check(CACHE_HEADER, CACHE_ENTRIES, "}\n}", CACHE_ROWS);
    check(CACHE_HEADER, CACHE_ENTRIES, ",\n}\n}", CACHE_ROWS);
    check("\xef\xbb\xbf{'problem_size': [64], 'tune_params_keys': [], ",
          "'cache': {'': {'time': 1}}", "}", "[||{\"problem_size\":64}]\nok 1\n");
}

static void a_cache_cut_at_any_byte_gives_its_whole_entries(void **state)
{
    (void)state;
    char *text = json_text(CACHE_HEADER, CACHE_ENTRIES, "}\n}");
    size_t size = strlen(text), first_end = (size_t)(strstr(text, "0.5}") - text) + 4;
    for (size_t cut = 1; cut < size; cut++) {
        const char *expected = "error: it holds no results before it is cut off";
        if (cut >= first_end)
            expected = cut >= size - 3 ? CACHE_ROWS CUT_OFF : CACHE_FIRST_ROW CUT_OFF;
        char *padded = xcalloc(size + 8, 1);
        memcpy(padded, text, cut);
        for (size_t zeros = 0; zeros <= (cut > 1 ? 8 : 0); zeros += 8) {
            char *described = reading_describe(padded, cut + zeros);
            assert_string_equal(described, expected);
            free(described);
        }
        free(padded);
    }
    free(text);
}

static void a_gzipped_cache_may_be_cut_too(void **state)
{
    (void)state;
    char *text = json_text(CACHE_HEADER, CACHE_ENTRIES, "}\n}");
    struct strbuf bytes = {0};
    reading_gzip(text, &bytes);
    char *described = reading_describe(bytes.data, bytes.length - 20);
    assert_string_equal(described, CACHE_FIRST_ROW CUT_OFF);
    free(described);
    strbuf_release(&bytes);
    free(text);
}

static void a_cache_marks_failures_under_any_key(void **state)
{
    (void)state;
    check_cache("'a': 1, 'time': 'RuntimeFailedConfig'",
                "a=1 launch_failed (RuntimeFailedConfig)\n");
    check_cache("'a': 1, 'GB/s': 'InvalidConfig'", "a=1 launch_failed (InvalidConfig)\n");
    check_cache("'a': 1, 'time': 'NewKind'", "a=1 launch_failed (NewKind)\n");
    check_cache("'a': 1, 'time': 1e20", "a=1 launch_failed\n");
    check_cache("'a': 'InvalidConfig', 'time': 2", "a='InvalidConfig' ok 2\n");
}

static void what_python_writes_is_read(void **state)
{
    (void)state;
    check_cache("'a': 'NaN', 'time': 2, 'x': NaN, 'y': -Infinity, 'z': -1",
                "a='NaN' ok 2 {\"z\":-1}\n");
    check_cache("'a': [1, null], 'time': 2", "a='[1,null]' ok 2\n");
}

static void t4_times_follow_their_unit(void **state)
{
    (void)state;
    static const char TIMES[] =
        "'invalidity': 'correct', 'times': {'compilation': 8, 'runtimes': [1, 2, 6]}";
    check_t4("miliseconds", TIMES, "a=1 ok 2 samples=3 compile=8\n");
    check_t4("seconds", TIMES, "a=1 ok 2000 samples=3 compile=8000\n");
    check_t4("Nanoseconds", TIMES, "a=1 ok 2e-06 samples=3 compile=8e-06\n");
    check_t4("fortnights", TIMES, "the time unit 'fortnights'");
    check_t4("seconds",
             "'invalidity': 'correct', 'times': {'compilation_time': 1}, 'measurements': ["
             "{'name': 'time', 'value': 5, 'unit': 'us'}, {'name': 'energy', 'value': 3}]",
             "a=1 ok 0.005 compile=1000 {\"energy\":3}\n");
}

static void t4_invalidities_become_statuses(void **state)
{
    (void)state;
    check_t4("ms", "'invalidity': 'compile'", "a=1 compile_failed (compile)\n");
    check_t4("ms", "'invalidity': 'runtime'", "a=1 launch_failed (runtime)\n");
    check_t4("ms", "'invalidity': 'constraints'", "a=1 launch_failed (constraints)\n");
    check_t4("ms", "'invalidity': 'timeout'", "a=1 timed_out (timeout)\n");
    check_t4("ms", "'invalidity': 'correct', 'correctness': 0, 'times': {'runtimes': [1]}",
             "a=1 wrong_result (correctness)\n");
    check_t4("ms", "'invalidity': 'fine'", "line 2: the invalidity 'fine'");
}

static void ktt_adds_up_computations_and_keeps_the_most_registers(void **state)
{
    (void)state;
    check_ktt("'Status': 'Ok', 'ExtraDuration': 500, 'ComputationResults': ["
              "{'Duration': 1000, 'CompilationData': {'RegistersCount': 40}},"
              "{'Duration': 2000, 'CompilationData': {'RegistersCount': 12}}]",
              "a=1 ok 3.5 {\"registers\":40}\n");
    check_ktt("'Status': 'Ok', 'TotalDuration': 50, 'ComputationResults': [{'Duration': 40,"
              "'ProfilingData': {'Counters': [{'Name': 'hits', 'Value': 0.5}]}}]",
              "a=1 ok 0.05 {\"hits\":0.5}\n");
}

static void a_ktt_failure_has_no_time(void **state)
{
    (void)state;
    check_ktt("'Status': 'ValidationFailed', 'TotalDuration': 1",
              "a=1 wrong_result (ValidationFailed)\n");
    check_ktt("'Status': 'DeviceLimitsExceeded'", "a=1 launch_failed (DeviceLimitsExceeded)\n");
    check_ktt("'Status': 'CompilationFailed'", "a=1 compile_failed (CompilationFailed)\n");
    check_ktt("'Status': 'Good'", "line 2: the status 'Good'");
}

static void each_ktt_kernel_is_a_recording(void **state)
{
    (void)state;
    check_ktt("'KernelName': 'k', 'Status': 'Ok', 'TotalDuration': 1000},"
              "{'KernelName': 'j', 'Status': 'Ok', 'TotalDuration': 2000, 'Configuration': []",
              "[k||{}]\na=1 ok 1\n[j||{}]\nok 2\n");
}

static void a_fault_is_named_with_its_line(void **state)
{
    (void)state;
    check_cache("'time': 1", "line 2: the parameter 'a' has no value");
    check_cache("'a': 1", "line 2: the result passed, but has no time");
    check_cache("'a': 1, 'times': [1, 'x']", "line 2: sample 2 is not a time");
    check_cache("'a': 1,\n'time' 1", "line 3: this is not valid JSON");
    check_cache("'a': 1, 'time': 1}\n'2': {",
                "line 3: this is not valid JSON: expected ',' or '}'");
    check_t4(
        "ms",
        "'invalidity': 'compile'},\n{'invalidity': 'compile', 'configuration': {'a': 1, 'b': 1}",
        "line 3: the result has 2 parameters, where those before it have 1");
    check("{'results': [\n", "{'configuration': {}, 'invalidity': 'compile'}", ",",
          "line 2: the file is cut off");
    check("{'results': [", "1", "]}", "line 1: this is not valid JSON: expected a result");
    check("{'results': []}\n", "{", "}", "line 2: this is not valid JSON: expected the end");
    check("{", "'General': {}", "}", "it is JSON, but has no 'cache'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cache_gives_labels_problem_samples_and_metrics),
        cmocka_unit_test(a_cache_cut_at_any_byte_gives_its_whole_entries),
        cmocka_unit_test(a_gzipped_cache_may_be_cut_too),
        cmocka_unit_test(a_cache_marks_failures_under_any_key),
        cmocka_unit_test(what_python_writes_is_read),
        cmocka_unit_test(t4_times_follow_their_unit),
        cmocka_unit_test(t4_invalidities_become_statuses),
        cmocka_unit_test(ktt_adds_up_computations_and_keeps_the_most_registers),
        cmocka_unit_test(a_ktt_failure_has_no_time),
        cmocka_unit_test(each_ktt_kernel_is_a_recording),
        cmocka_unit_test(a_fault_is_named_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
