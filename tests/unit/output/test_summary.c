#include "unit/store/fixture.h"

#include <math.h>

#include "output/text/text.h"

/* Gives the summary as text or, with `as_json`, the end of a run as --json prints it. */
static const char *print(struct fixture *fixture, const struct config *baseline, bool as_json)
{
    struct arena arena = {0};
    struct result result;
    struct summary summary = {0};
    struct output output = {.text = &fixture->answer};
    strbuf_set_length(&fixture->answer, 0);
    assert_succeeds(
        result_read(&arena, fixture->store, fixture->revision_id, &result, &fixture->error) &&
            summary_read(&result, baseline, &summary, &fixture->error),
        fixture->error);
    if (as_json) {
        struct conclusion conclusion = {.reason = STOP_WHOLE_SPACE};
        JSON_PRINTER.run(&(struct run_report){&summary, .conclusion = &conclusion}, &output);
        JSON_PRINTER.finish(&output);
    } else {
        text_summary(&summary, &output);
    }
    summary_release(&summary);
    arena_release(&output.arena);
    arena_release(&arena);
    return strbuf_text(&fixture->answer);
}

static const char *summarize(struct fixture *fixture, const char *baseline)
{
    struct config *config = baseline ? config_of(parse(baseline)) : NULL;
    const char *text = print(fixture, config, false);
    config_release(config);
    return text;
}

static void assert_says(struct fixture *fixture, const char *baseline, const char *part)
{
    const char *text = summarize(fixture, baseline);
    assert_contains(text, part);
}

static json_t *summarize_as_json(struct fixture *fixture, const struct config *baseline)
{
    json_t *runs = json_loads(print(fixture, baseline, true), 0, NULL);
    json_t *summary = json_incref(json_array_get(runs, 0));
    json_decref(runs);
    assert_non_null(summary);
    return summary;
}

static struct measurement sampled(const char *config, double time, size_t count, double spread)
{
    struct measurement row = timed(config, time);
    set_samples(&row, count, spread);
    return row;
}

static void add_with_metrics(struct fixture *fixture, struct measurement row, const char *metrics)
{
    row.metrics = parse(metrics);
    add(fixture, row);
}

static void a_whole_summary(void **state)
{
    struct fixture *fixture = *state;
    fixture->revision.metrics = (const char *[]){"gb_per_s"};
    fixture->revision.metric_count = 1;
    begin(fixture);
    add_with_metrics(fixture, sampled("{'BLOCK':32,'T':'half'}", 2.5, 2, 0.1),
                     "{'gb_per_s':40.0,'registers':24,'spills':0,'max_error':0.5}");
    add_with_metrics(fixture, sampled("{'BLOCK':64,'T':'half'}", 1.25, 6, 0.02),
                     "{'gb_per_s':80.0,'registers':32,'spills':0}");
    add_with_metrics(fixture, sampled("{'BLOCK':128,'T':'half'}", 1.28, 6, 0.02), "{}");
    add(fixture, failed("{'BLOCK':2048,'T':'half'}", STATUS_LAUNCH_FAILED, "2048 threads > 1024"));
    assert_string_equal(summarize(fixture, "{'T':'half','BLOCK':32}"),
                        "#  BLOCK     T      time       95% interval  gb_per_s  registers\n"
                        "1     64  half  1.250 ms  1.230 to 1.270 ms     80.00         32\n"
                        "2    128  half  1.280 ms  1.260 to 1.300 ms         -          -  tie\n"
                        "3     32  half  2.500 ms          2 samples     40.00         24\n"
                        "\n"
                        "Best:     BLOCK=64 T=half\n"
                        "Speed-up: 2.00x over the baseline (2.500 ms: BLOCK=32 T=half)\n"
                        "Measured: 4 configurations, 3 ok, 1 failed\n"
                        "\n"
                        "1 launch_failed: BLOCK=2048 T=half\n"
                        "    2048 threads > 1024\n");
}

static void assert_ties(struct fixture *fixture, const char *expected)
{
    json_t *summary = summarize_as_json(fixture, NULL);
    const json_t *leaders = json_object_get(summary, "leaders");
    char ties[8] = "";
    for (size_t k = 0; k < json_array_size(leaders) && k + 1 < sizeof ties; k++)
        ties[k] = json_is_true(json_object_get(json_array_get(leaders, k), "tie")) ? 'y' : 'n';
    assert_string_equal(ties, expected);
    json_decref(summary);
}

static void a_tie_takes_nearness_or_an_interval_with_enough_samples(void **state)
{
    begin(*state);
    add(*state, sampled("{'K':1}", 100, 9, 0));
    add(*state, sampled("{'K':2}", 100.4, 1, 0));
    add(*state, sampled("{'K':3}", 101, 9, 0.1));
    add(*state, sampled("{'K':4}", 103, 9, 5));
    add(*state, sampled("{'K':5}", 120, 2, 50));
    add(*state, sampled("{'K':6}", 130, 9, 0));
    assert_ties(*state, "nynyn");
}

static void overlapping_times_tie_a_rate_but_not_an_unrelated_objective(void **state)
{
    struct fixture *fixture = *state;
    static const double TIMES[] = {1, 1.02, 1.01}, OBJECTIVES[] = {102, 100, 50};
    fixture->revision.objective.text = "rate";
    fixture->revision.objective.maximize = true;
    begin(fixture);
    for (int k = 0; k < 3; k++) {
        struct measurement row = sampled("{}", TIMES[k], 9, 0.1);
        set_config(&row, json_pack("{si}", "K", k));
        row.objective = OBJECTIVES[k];
        add(fixture, row);
    }
    assert_ties(fixture, "nyn");
    assert_says(fixture, "{'K':1}",
                "1.02x over the baseline, which is a tie (1.020 ms, rate 100.0");
}

static void the_baseline_may_fail_win_or_be_missing(void **state)
{
    begin(*state);
    add(*state, failed("{'K':1}", STATUS_CRASHED, NULL));
    add(*state, timed("{'K':2}", 1));
    assert_says(*state, "{'K':1}", "the baseline failed (crashed: K=1)");
    assert_says(*state, "{'K':2}", "the baseline is the best");
    assert_null(strstr(summarize(*state, "{'K':3}"), "baseline"));
}

static void no_winner_is_explained(void **state)
{
    begin(*state);
    assert_says(*state, NULL, "no configuration passed");
    struct measurement row = timed("{}", 1);
    row.objective = NAN;
    add(*state, row);
    assert_says(*state, "{}", "the objective has no value");
}

static void a_throttled_winner_is_noted(void **state)
{
    begin(*state);
    struct measurement row = sampled("{}", 1, 8, 0);
    row.samples[3].throttled = true;
    add(*state, row);
    assert_says(*state, NULL, "throttled during 1 of the winner's 8 samples");
}

static void parameters_that_agree_are_left_out_when_there_are_many(void **state)
{
    begin(*state);
    add(*state, timed("{'A':1,'B':1,'C':1,'D':1,'E':1}", 1));
    add(*state, timed("{'A':1,'B':1,'C':2,'D':1,'E':1}", 2));
    assert_says(*state, NULL, "#  C      time\n");
    assert_says(*state, NULL, "A=1 B=1 C=1 D=1 E=1\n");
}

static void wide_tables_list_differences(void **state)
{
    begin(*state);
    add(*state, timed("{'a_parameter_with_a_very_long_name':1,'and_another_just_as_long':1}", 1));
    add(*state, timed("{'a_parameter_with_a_very_long_name':1,'and_another_just_as_long':2}", 2));
    assert_says(*state, NULL,
                "#      time  differences from #1\n"
                "1  1.000 ms\n"
                "2  2.000 ms  and_another_just_as_long=2\n");
}

static void a_long_front_is_thinned_and_keeps_its_ends(void **state)
{
    struct fixture *fixture = *state;
    json_t *objectives = parse("[{'minimize':'time_ms'},{'maximize':'a / b'}]");
    fixture->revision.objective.all = objectives;
    begin(fixture);
    for (int k = 1; k <= 30; k++) {
        struct measurement row = timed("{}", k);
        set_config(&row, json_pack("{si}", "K", k));
        row.costs = json_pack("[ii]", k, -2 * k);
        add(fixture, row);
    }
    assert_says(fixture, NULL,
                "Pareto front: 30 configurations, 10 of them shown; the view pareto has all\n"
                " #   K      time  a / b\n"
                " 1   1  1.000 ms  2.000\n");
    assert_says(fixture, NULL, "10  30  30.00 ms  60.00\n");
    json_decref(objectives);
}

static void failures_group_apart_from_numbers_and_paths(void **state)
{
    begin(*state);
    add(*state, failed("{'K':1}", STATUS_WRONG_RESULT, "x changed at 3"));
    add(*state, failed("{'K':2}", STATUS_WRONG_RESULT, "y[7]: got -1.5e-07, want 2"));
    add(*state, failed("{'K':3}", STATUS_WRONG_RESULT, "y[4096]: got 0x1f, want -0.25"));
    add(*state, failed("{'K':4}", STATUS_COMPILE_FAILED,
                       "k.cl:2: warning: unused max_error: x\r\n"
                       "error: /tmp/tempfile_aB3.cl:9:1: too \033big\r\n"
                       "   float tile[99];\n"
                       "k.cu(12): error #20: second\nk.cu(13): error: third\n3 errors\n"));
    add(*state,
        failed("{'K':5}", STATUS_COMPILE_FAILED, "error: /tmp/tempfile_Zq.cl:10:1: too \033big"));
    add(*state, failed("{'K':6}", STATUS_COMPILE_FAILED, "\n  the compiler died"));
    assert_says(*state, NULL,
                "\n2 compile_failed, such as K=4\n"
                "    error: /tmp/tempfile_aB3.cl:9:1: too \\x1bbig\n"
                "    k.cu(12): error #20: second\n"
                "1 compile_failed: K=6\n"
                "    the compiler died\n"
                "2 wrong_result, such as K=2\n"
                "    y[7]: got -1.5e-07, want 2\n"
                "1 wrong_result: K=1\n"
                "    x changed at 3\n");
}

static void many_long_messages_stay_short_and_valid(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    for (int k = 0; k < 20; k++) {
        struct strbuf message = {0};
        strbuf_putc(&message, (char)('a' + k));
        while (message.length < 5000)
            strbuf_puts(&message, "é");
        struct measurement row = failed("{}", STATUS_CRASHED, message.data);
        set_config(&row, json_pack("{si}", "K", k));
        add(fixture, row);
        strbuf_release(&message);
    }
    assert_says(fixture, NULL, "é...\n17 more crashed, with other messages\n");
    assert_true(fixture->answer.length < 1000);
    json_t *summary = summarize_as_json(fixture, NULL);
    assert_int_equal(json_array_size(json_object_get(summary, "failures")), 20);
    json_decref(summary);
}

static void json_says_the_same(void **state)
{
    begin(*state);
    add(*state, timed("{'K':1}", 3));
    add(*state, sampled("{'K':2}", 2, 6, 0.5));
    add(*state, failed("{'K':3}", STATUS_TIMED_OUT, "after 10 s"));
    struct config *baseline = config_of(parse("{'K':1}"));
    json_t *summary = summarize_as_json(*state, baseline);
    int winner, total, example;
    double speed_up, low, high;
    const char *status;
    assert_int_equal(json_unpack(summary, "{s{s{si} s[ff]} sf s{si} s[{ss s{s{si}}}!] s[!] s{sn}}",
                                 "best", "config", "K", &winner, "interval_ms", &low, &high,
                                 "speed_up", &speed_up, "counts", "total", &total, "failures",
                                 "status", &status, "example", "config", "K", &example, "pareto",
                                 "baseline", "interval_ms"),
                     0);
    assert_true(winner == 2 && low == 1.5 && high == 2.5 && speed_up == 1.5);
    assert_true(total == 3 && example == 3);
    assert_string_equal(status, "timed_out");
    json_decref(summary);
    config_release(baseline);
}

static void an_unknown_revision_is_an_error(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    struct arena arena = {0};
    struct result result;
    assert_false(result_read(&arena, fixture->store, 99, &result, &fixture->error));
    arena_release(&arena);
    assert_contains(fixture->error.message, "no revision 99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_whole_summary),
        fixture_test(a_tie_takes_nearness_or_an_interval_with_enough_samples),
        fixture_test(overlapping_times_tie_a_rate_but_not_an_unrelated_objective),
        fixture_test(the_baseline_may_fail_win_or_be_missing),
        fixture_test(no_winner_is_explained),
        fixture_test(a_throttled_winner_is_noted),
        fixture_test(parameters_that_agree_are_left_out_when_there_are_many),
        fixture_test(wide_tables_list_differences),
        fixture_test(a_long_front_is_thinned_and_keeps_its_ends),
        fixture_test(failures_group_apart_from_numbers_and_paths),
        fixture_test(many_long_messages_stay_short_and_valid),
        fixture_test(json_says_the_same),
        fixture_test(an_unknown_revision_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
