#include "unit/store/fixture.h"

#include <math.h>

#include "output/text/format.h"

static void a_row_shows_all_that_was_measured(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    struct measurement row = timed("{'Z':0.1,'A':'half'}", 2);
    set_samples(&row, 3, 1);
    row.samples[2].throttled = true;
    row.compile_ms = 30;
    row.metrics = parse("{'rate':4.5}");
    assert_int_equal(add(fixture, row), 1);
    assert_answer(fixture,
                  "SELECT id, run_id, name, backend, device, device_uuid, problem, config, phase,"
                  " status, time_ms, objective, metrics, message, compile_ms FROM measurements",
                  "1|1|saxpy|cuda|Big GPU|uuid-1|{'n':8}|{'Z':0.1,'A':'half'}|search|ok|2.0|2.0|"
                  "{'rate':4.5}|NULL|30.0");
    assert_answer(fixture, "SELECT measurement_id, time_ms, throttled FROM samples",
                  "1|1.0|0; 1|2.0|0; 1|3.0|1");
}

static void a_failure_has_no_time_and_a_valid_message(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    struct measurement row = failed("{}", STATUS_CRASHED, "bad \xff byte");
    row.time_ms = row.objective = 0.001;
    add(fixture, row);
    assert_answer(fixture, "SELECT status, time_ms, objective, metrics, message FROM measurements",
                  "crashed|NULL|NULL|{}|bad � byte");
    assert_answer(fixture, "SELECT * FROM best", "");
}

static void runs_have_utc_times_and_whole_seeds(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{}", 1));
    int64_t second;
    assert_true(store_end_run(fixture->store, fixture->run, &fixture->error));
    assert_true(store_begin_run(fixture->store, &(struct store_run){.seed = UINT64_MAX}, &second,
                                &fixture->error));
    assert_answer(fixture, "SELECT id, name, searcher, seed, finished_at >= started_at FROM runs",
                  "1|saxpy|auto|7|1; 2|NULL|NULL|18446744073709551615|NULL");
    assert_answer(fixture,
                  "SELECT measured_at LIKE '2___-__-__T__:__:__.___Z',"
                  " abs(julianday(measured_at) - julianday('now')) < 0.01 FROM measurements",
                  "1|1");
}

static void the_newest_search_or_final_row_counts(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'A':1,'B':1}", 1));
    add(fixture, timed("{'A':2,'B':1}", 2));
    struct measurement again = timed("{'B':true,'A':1}", 3), check = timed("{'A':1,'B':1}", 0.5);
    again.phase = PHASE_FINAL;
    check.phase = PHASE_CHECK;
    add(fixture, again);
    add(fixture, check);
    assert_answer(fixture, "SELECT id FROM best", "2");
    assert_answer(fixture, "SELECT time_ms FROM saxpy_results", "3.0; 2.0");
    add(fixture, failed("{'A':2,'B':1}", STATUS_WRONG_RESULT, NULL));
    assert_answer(fixture, "SELECT config FROM best", "{'B':true,'A':1}");
    assert_answer(fixture, "SELECT count(*) FROM measurements", "5");
}

static void best_follows_the_objective_and_prefers_the_earliest(void **state)
{
    struct fixture *fixture = *state;
    static const double OBJECTIVES[] = {NAN, 3, 9, 9, INFINITY, -20};
    fixture->revision.objective.maximize = true;
    begin(fixture);
    for (size_t k = 0; k < COUNT_OF(OBJECTIVES); k++) {
        struct measurement row = timed("{}", 1);
        set_config(&row, json_pack("{si}", "K", (int)k));
        row.objective = OBJECTIVES[k];
        set_samples(&row, 2, 0);
        add(fixture, row);
    }
    assert_answer(fixture, "SELECT config, objective FROM best", "{'K':2}|9.0");

    struct measurement *leaders;
    size_t count;
    assert_true(store_leaders(fixture->store, fixture->revision_id, NULL, 9, &leaders, &count,
                              &fixture->error));
    assert_int_equal(count, 4);
    static const int ORDER[] = {3, 4, 2, 6};
    for (size_t k = 0; k < COUNT_OF(ORDER); k++)
        assert_int_equal(leaders[k].id, ORDER[k]);
    assert_int_equal(leaders[0].sample_count, 2);
    measurements_free(leaders, count);
}

static void the_latest_revision_is_shown_across_its_runs(void **state)
{
    struct fixture *fixture = *state;
    set_problem(fixture, "{'n':8,'m':2}");
    begin(fixture);
    int64_t first = fixture->revision_id;
    add(fixture, timed("{'K':1}", 1));
    fixture->revision.key.low = 2;
    begin(fixture);
    assert_answer(fixture, "SELECT id FROM best", "");
    add(fixture, timed("{'K':1}", 5));
    assert_answer(fixture, "SELECT id FROM best", "2");

    fixture->revision.key.low = 1;
    set_problem(fixture, "{'m':2,'n':8}");
    begin(fixture);
    assert_int_equal(fixture->revision_id, first);
    add(fixture, timed("{'K':2}", 2));
    assert_answer(fixture, "SELECT id, problem FROM best", "1|{'m':2,'n':8}");
}

static void each_device_and_problem_has_a_winner(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'K':1}", 1));
    set_problem(fixture, "{'n':9}");
    begin(fixture);
    add(fixture, timed("{'K':2}", 2));
    fixture->revision.device = "Another GPU";
    begin(fixture);
    add(fixture, timed("{'K':3}", 3));
    assert_answer(fixture, "SELECT id FROM best", "3; 1; 2");
}

static void a_check_changes_no_winner(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'K':1}", 1));
    fixture->revision.objective.maximize = true;
    fixture->revision.is_check = true;
    for (fixture->revision.key.low = 1; fixture->revision.key.low < 3;
         fixture->revision.key.low++) {
        assert_true(store_begin_revision(fixture->store, fixture->run, &fixture->revision,
                                         &fixture->revision_id, &fixture->error));
        struct measurement row = timed("{'K':1}", 9);
        row.phase = PHASE_CHECK;
        add(fixture, row);
    }
    assert_answer(fixture, "SELECT id, maximize FROM best", "1|0");
    assert_answer(fixture, "SELECT phase, revision_id FROM measurements",
                  "search|1; check|1; check|2");
}

static void note_row(const struct measurement *row, void *out)
{
    format_config(out, row->config);
    strbuf_printf(out, " %s %g; ", status_name(row->status), row->time_ms);
}

static void assert_resumes_with(struct fixture *fixture, const char *expected)
{
    struct strbuf seen = {0};
    assert_true(store_visit_current(fixture->store, fixture->revision_id, note_row, &seen,
                                    &fixture->error));
    assert_string_equal(strbuf_text(&seen), expected);
    strbuf_release(&seen);
}

static void resuming_visits_in_the_order_of_first_measurement(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'K':9}", 1));
    add(fixture, failed("{'K':1}", STATUS_TIMED_OUT, "slow"));
    add(fixture, timed("{'K':9}", 4));
    finish(fixture);
    begin(fixture);
    assert_resumes_with(fixture, "K=9 ok 4; K=1 timed_out nan; ");
}

static void a_retracted_row_leaves_and_the_previous_counts_again(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'K':1}", 1));
    int64_t replaced = add(fixture, timed("{'K':1}", 7));
    add(fixture, timed("{'K':2}", 2));
    struct measurement crash = failed("{'K':1}", STATUS_CRASHED, NULL);
    set_samples(&crash, 1, 0);
    int64_t later = add(fixture, crash), only = add(fixture, failed("{'K':3}", STATUS_CRASHED, ""));
    assert_true(store_retract(fixture->store, replaced, &fixture->error));
    assert_answer(fixture, "SELECT id FROM best", "3");
    assert_true(store_retract(fixture->store, later, &fixture->error));
    assert_true(store_retract(fixture->store, only, &fixture->error));
    assert_answer(fixture, "SELECT id FROM measurements", "1; 3");
    assert_answer(fixture, "SELECT * FROM samples", "");
    assert_answer(fixture, "SELECT id FROM best", "1");
    assert_answer(fixture, "SELECT K, status FROM saxpy_results", "1|ok; 2|ok");
    assert_resumes_with(fixture, "K=1 ok 1; K=2 ok 2; ");
    assert_false(store_retract(fixture->store, 99, &fixture->error));
}

static void score_by_energy(struct measurement *row, void *calls)
{
    ++*(int *)calls;
    row->objective = json_number_value(json_object_get(row->observed, "power")) * row->time_ms;
    row->metrics = json_pack("{sf}", "energy", row->objective);
}

static void add_with_power(struct fixture *fixture, const char *config, double time, double power)
{
    struct measurement row = timed(config, time);
    row.observed = json_pack("{sf}", "power", power);
    row.metrics = parse("{'old':1}");
    add(fixture, row);
}

static void use_energy(struct store_revision *revision, int *calls)
{
    revision->objective.text = "energy";
    revision->objective.digest.low = 2;
    revision->objective.score = score_by_energy;
    revision->objective.context = calls;
}

static void new_formulas_score_the_stored_rows_once(void **state)
{
    struct fixture *fixture = *state;
    int calls = 0;
    begin(fixture);
    add_with_power(fixture, "{'K':1}", 1, 300);
    add_with_power(fixture, "{'K':2}", 2, 100);
    use_energy(&fixture->revision, &calls);
    begin(fixture);
    begin(fixture);
    assert_int_equal(calls, 2);
    assert_answer(fixture, "SELECT id, objective_name, objective FROM best", "2|energy|200.0");
    assert_answer(fixture, "SELECT * FROM saxpy_results",
                  "1|8|300.0|cuda|Big GPU|ok|1.0|1; 2|8|200.0|cuda|Big GPU|ok|2.0|2");
}

static void rows_scored_by_another_objective_do_not_compete(void **state)
{
    struct fixture *fixture = *state, other = *fixture;
    int calls = 0;
    begin(fixture);
    add_with_power(fixture, "{'K':1}", 1, 300);
    use_energy(&other.revision, &calls);
    begin(&other);
    add_with_power(fixture, "{'K':2}", 2, 900);
    add_with_power(fixture, "{'K':3}", 3, 10);
    assert_answer(fixture, "SELECT id FROM best", "1");
    begin(&other);
    assert_answer(fixture, "SELECT id, objective FROM best", "3|30.0");
    finish(&other);
}

static void sources_are_kept_once_and_as_each_run_read_them(void **state)
{
    struct fixture *fixture = *state;
    struct snapshot sources[2] = {0};
    json_t *overrides = parse("{'n':'8'}");
    fixture->revision.spec_path = "spec\xff.yaml";
    fixture->revision.overrides = overrides;
    for (int k = 0; k < 2; k++) {
        snapshot_add(&sources[k], "spec\xff.yaml", k ? "new" : "old", 3);
        snapshot_add(&sources[k], "kernel.cu", "a\0\xfe", 3);
        snapshot_add(&sources[k], "empty.h", "", 0);
        fixture->revision.sources = &sources[k];
        begin(fixture);
        add(fixture, timed("{}", 1));
        snapshot_release(&sources[k]);
    }
    assert_answer(fixture, "SELECT count(*) FROM kt_content", "4");

    struct catalog catalog = {0};
    struct snapshot kept = {0};
    struct stored_build *builds;
    size_t count;
    assert_true(
        catalog_builds(&catalog, fixture->store, "saxpy", NULL, &builds, &count, &fixture->error));
    assert_int_equal(count, 2);
    const struct stored_build *first = &builds[1];
    assert_string_equal(first->spec_path, "spec\xff.yaml");
    assert_true(json_equal(first->overrides, overrides));
    assert_true(store_read_sources(fixture->store, first->id, &kept, &fixture->error));
    assert_int_equal(kept.count, 3);
    assert_string_equal(snapshot_read(&kept, first->spec_path, &fixture->error)->text, "old");
    assert_memory_equal(kept.files[1]->text, "a\0\xfe", 3);
    assert_int_equal(kept.files[2]->size, 0);
    snapshot_release(&kept);
    catalog_release(&catalog);
    json_decref(overrides);
}

static void a_revision_remembers_its_device(void **state)
{
    struct fixture *fixture = *state;
    struct device_info info = {.vendor = "Maker\xff", .arch = "sm_90", .max_block = 1024};
    fixture->revision.device_info = &info;
    begin(fixture);
    json_t *description = store_describe(fixture->store, fixture->revision_id, &fixture->error);
    const json_t *device = json_object_get(description, "device_info");
    assert_string_equal(json_string_value(json_object_get(device, "vendor")), "Maker�");
    assert_int_equal(json_integer_value(json_object_get(device, "max_block")), 1024);
    json_decref(description);
}

static void damaged_rows_give_an_error(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'K':1}", 1));
    ask(fixture, "UPDATE kt_measurement SET config = '{'");
    assert_false(
        store_visit_current(fixture->store, fixture->revision_id, note_row, NULL, &fixture->error));
    assert_contains(fixture->error.message, "damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_row_shows_all_that_was_measured),
        fixture_test(a_failure_has_no_time_and_a_valid_message),
        fixture_test(runs_have_utc_times_and_whole_seeds),
        fixture_test(the_newest_search_or_final_row_counts),
        fixture_test(best_follows_the_objective_and_prefers_the_earliest),
        fixture_test(the_latest_revision_is_shown_across_its_runs),
        fixture_test(each_device_and_problem_has_a_winner),
        fixture_test(a_check_changes_no_winner),
        fixture_test(resuming_visits_in_the_order_of_first_measurement),
        fixture_test(a_retracted_row_leaves_and_the_previous_counts_again),
        fixture_test(new_formulas_score_the_stored_rows_once),
        fixture_test(rows_scored_by_another_objective_do_not_compete),
        fixture_test(sources_are_kept_once_and_as_each_run_read_them),
        fixture_test(a_revision_remembers_its_device),
        fixture_test(damaged_rows_give_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
