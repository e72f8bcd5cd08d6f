/* The tuning loop against a scripted device, which can fall ill in ways that a real one rarely
 * does. */
#include "unit/testing.h"

#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "tune/campaign.h"
#include "tune/task.h"

static const char SPEC[] = "parameters: {P: 'range(1, 21)'}\n"
                           "arguments: {y: {type: int, size: 1}}\n"
                           "kernels: {k: {language: opencl, code: unused, threads: 1}}\n"
                           "validators: []\n"
                           "search: {searcher: exhaustive}\n";

struct world {
    struct runner runner;
    struct observer observer;
    struct job *jobs[64];
    size_t job_count, served, probes, contests;
    int leader; /* the first of the present job */
    /* Gives a status; for STATUS_OK it may change the time, which is P ms. */
    enum status (*behave)(struct world *world, enum job_kind kind, int p, double *time_ms);
    atomic_int stop;
    bool stops_after_a_round;
    double seconds, spare_seconds; /* the campaign's */
    double round_seconds;          /* that the last contest was given */
    size_t most_entrants;
    size_t hangs_at; /* the job, counted from 1, that never ends; or 0 */
    bool has_left_jobs, run_has_measured;
    char folder[32];
    char *database;
    struct error error;
    struct strbuf answer;
};

static void submit(struct runner *runner, struct job *job)
{
    struct world *world = (struct world *)runner;
    size_t at = job->kind == JOB_PROBE ? 0 : world->job_count;
    memmove(&world->jobs[at + 1], &world->jobs[at], (world->job_count++ - at) * sizeof job);
    world->jobs[at] = job;
}

static int p_of(const struct measurement *row)
{
    return (int)config_get(row->config, "P").integer;
}

static bool serve(struct runner *runner, double seconds, struct job **done, struct error *error)
{
    (void)seconds, (void)error;
    struct world *world = (struct world *)runner;
    require(world->job_count > 0, "the campaign waits for nothing");
    *done = NULL;
    if (world->hangs_at == world->served + 1)
        return usleep(1000) == 0;
    struct job *job = *done = world->jobs[0];
    if (job->kind == JOB_ROUND) {
        world->round_seconds = job->seconds;
        world->most_entrants =
            job->count > world->most_entrants ? job->count : world->most_entrants;
    }
    memmove(world->jobs, world->jobs + 1, --world->job_count * sizeof job);
    world->served++;
    world->probes += job->kind == JOB_PROBE;
    world->contests += job->kind == JOB_ROUND;
    world->stop = world->stops_after_a_round && job->kind == JOB_ROUND;
    world->leader = p_of(job->measurements);
    for (struct measurement *row = job->measurements; row < job->measurements + job->count; row++) {
        int p = p_of(row);
        double time_ms = p;
        row->status = world->behave(world, job->kind, p, &time_ms);
        row->time_ms = row->status == STATUS_OK ? time_ms : NAN;
        row->message = row->status == STATUS_OK ? NULL : xstrdup("scripted");
    }
    return true;
}

static size_t withdraw(struct runner *runner)
{
    struct world *world = (struct world *)runner;
    if (world->hangs_at && !world->has_left_jobs)
        return 0; /* it is on the device */
    size_t count = world->job_count;
    while (world->job_count)
        job_free(world->jobs[--world->job_count]);
    return count;
}

static void ignore_outline(struct observer *observer, const struct outline *outline)
{
    (void)observer, (void)outline;
}

static void ignore_progress(struct observer *observer, const struct progress *progress)
{
    (void)observer, (void)progress;
}

static void ignore_note(struct observer *observer, const char *text)
{
    (void)observer, (void)text;
}

static bool ignore_conclusion(struct observer *observer, const struct conclusion *conclusion,
                              struct error *error)
{
    (void)observer, (void)conclusion, (void)error;
    return true;
}

static int set_up(void **state)
{
    struct world *world = *state = xmalloc(sizeof *world);
    *world = (struct world){
        .runner = {submit, serve, withdraw, .width = 1},
        .observer = {ignore_outline, ignore_progress, ignore_note, ignore_conclusion, &world->stop},
        .folder = "/tmp/ktune-test-XXXXXX",
    };
    world->database = path_join(mkdtemp(world->folder) ? world->folder : "/", "ktune.db");
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    folder_remove(world->folder);
    strbuf_release(&world->answer);
    free(world->database);
    free(world);
    return 0;
}

static bool tune(struct world *world)
{
    struct error *error = &world->error;
    char *path = path_join(world->folder, "spec.yaml");
    struct task task;
    assert_succeeds(file_write(path, SPEC, strlen(SPEC), error) &&
                        task_load(&task, path, &(struct spec_overrides){0}, error) &&
                        task_build_spaces(&task, NULL, error),
                    *error);
    struct campaign campaign = {
        .problem = task.problems->problem,
        .space = task.problems->space,
        .runner = &world->runner,
        .observer = &world->observer,
        .store = store_open(world->database, STORE_WRITE, error),
        .description = {.backend = "opencl", .device = "scripted"},
        .seconds = world->seconds,
        .keeps_to_time = true,
        .run_has_measured = world->run_has_measured,
        .spare_seconds = world->spare_seconds,
    };
    assert_succeeds(campaign.store &&
                        store_begin_run(campaign.store,
                                        &(struct store_run){"spec", "", "exhaustive", 1},
                                        &campaign.run, error),
                    *error);
    world->served = world->probes = 0;
    world->stop = 0;
    world->runner.best_cost = NAN;
    bool ok = campaign_run(&campaign, error);
    world->has_left_jobs = campaign.has_left_jobs;
    withdraw(&world->runner);
    store_close(campaign.store);
    task_release(&task);
    free(path);
    return ok;
}

static int add_row(void *answer, int count, char **cells, char **names)
{
    (void)names;
    for (int k = 0; k < count; k++)
        strbuf_printf(answer, "%s ", cells[k]);
    return 0;
}

static const char *ask(struct world *world, const char *query)
{
    sqlite3 *database;
    strbuf_set_length(&world->answer, 0);
    assert_int_equal(sqlite3_open(world->database, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, query, add_row, &world->answer, NULL), SQLITE_OK);
    sqlite3_close(database);
    return strbuf_text(&world->answer);
}

static const char STATUSES[] = "SELECT status, count(*) FROM spec_results GROUP BY 1 ORDER BY 1";
static const char WINNER[] = "SELECT config, phase FROM best";

#define BEHAVIOUR(name, ...)                                                                       \
    static enum status name(struct world *world, enum job_kind kind, int p, double *time_ms)       \
    {                                                                                              \
        (void)world, (void)kind, (void)p, (void)time_ms;                                           \
        __VA_ARGS__;                                                                               \
    }

BEHAVIOUR(is_healthy, return STATUS_OK)
BEHAVIOUR(has_bad_configurations, return p > 3 ? STATUS_WRONG_RESULT : STATUS_OK)
BEHAVIOUR(dies, return world->served > 4 ? STATUS_WRONG_RESULT : STATUS_OK)
BEHAVIOUR(dies_near_the_end, return world->served > 18 ? STATUS_CRASHED : STATUS_OK)
BEHAVIOUR(needs_a_new_worker,
          return world->served > 4 && world->probes < 2 ? STATUS_WRONG_RESULT : STATUS_OK)
BEHAVIOUR(dies_in_the_final, return kind != JOB_SEARCH ? STATUS_CRASHED : STATUS_OK)
BEHAVIOUR(has_a_race, return kind == JOB_ROUND && p == 1 ? STATUS_CRASHED : STATUS_OK)
BEHAVIOUR(has_a_lucky_time, *time_ms = kind == JOB_SEARCH && p == 9 ? 0.1 : p; return STATUS_OK)
BEHAVIOUR(has_an_unlucky_time, *time_ms = kind == JOB_SEARCH && p == 1 ? 0.9
                                          : p < 3                      ? 0.01 * p
                                                                       : p;
          return STATUS_OK)

BEHAVIOUR(is_slow_for_a_round, *time_ms = (1 + p / 1000.0) * (world->contests == 1 ? 1.05 : 1);
          return STATUS_OK)
BEHAVIOUR(has_a_parasite, *time_ms = p == 2 && world->leader != 2 ? 0.9 : 1 + p / 100.0;
          return STATUS_OK)
BEHAVIOUR(never_favours_the_leader, *time_ms = p == world->leader ? 1 : 0.99; return STATUS_OK)

static void a_run_of_real_failures_stands(void **state)
{
    struct world *world = *state;
    world->behave = has_bad_configurations;
    assert_succeeds(tune(world), world->error);
    assert_true(world->probes >= 2);
    assert_string_equal(ask(world, STATUSES), "ok 3 wrong_result 17 ");
}

static void a_dead_device_blames_no_configuration_and_the_run_resumes(void **state)
{
    struct world *world = *state;
    world->behave = dies;
    assert_false(tune(world));
    assert_int_equal(world->error.kind, ERROR_MACHINE);
    assert_string_equal(ask(world, STATUSES), "ok 4 ");
    world->behave = is_healthy;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, STATUSES), "ok 20 ");
    assert_int_equal(world->probes, 1);
}

static void the_last_few_failures_are_doubted_too(void **state)
{
    struct world *world = *state;
    world->behave = dies_near_the_end;
    assert_false(tune(world));
    assert_string_equal(ask(world, STATUSES), "ok 18 ");
}

static void what_a_sick_worker_failed_is_measured_again(void **state)
{
    struct world *world = *state;
    world->behave = needs_a_new_worker;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, "SELECT status, count(*) FROM measurements "
                                   "WHERE phase = 'search' GROUP BY 1"),
                        "ok 20 ");
}

static void a_device_that_dies_in_the_final_round_blames_no_leader(void **state)
{
    struct world *world = *state;
    world->behave = dies_in_the_final;
    assert_false(tune(world));
    assert_int_equal(world->error.kind, ERROR_MACHINE);
    assert_string_equal(ask(world, STATUSES), "ok 20 ");
}

static void a_leader_that_fails_the_final_round_is_not_crowned(void **state)
{
    struct world *world = *state;
    world->behave = has_a_race;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, WINNER), "{\"P\":2} final ");
}

static void a_lucky_time_does_not_win(void **state)
{
    struct world *world = *state;
    world->behave = has_a_lucky_time;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, WINNER), "{\"P\":1} final ");
}

static void a_short_kernel_that_stalled_gets_another_chance(void **state)
{
    struct world *world = *state;
    world->behave = has_an_unlucky_time;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, WINNER), "{\"P\":1} final ");
}

static void a_slow_spell_does_not_unseat_the_best(void **state)
{
    struct world *world = *state;
    world->behave = is_slow_for_a_round;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, WINNER), "{\"P\":1} final ");
    assert_int_equal(world->contests, 2);
}

static void a_winner_must_win_at_its_own_clocks(void **state)
{
    struct world *world = *state;
    world->behave = has_a_parasite;
    world->runner.runs_leader = true;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, WINNER), "{\"P\":1} final ");
    assert_int_equal(world->contests, 2);
}

static void a_winner_that_was_stopped_before_that_does_so_in_the_next_run(void **state)
{
    struct world *world = *state;
    world->behave = has_a_parasite;
    world->runner.runs_leader = world->stops_after_a_round = true;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, "SELECT config, message FROM best"),
                        "{\"P\":2} timed while another configuration led ");
    assert_succeeds(tune(world) && tune(world), world->error);
    assert_string_equal(ask(world, WINNER), "{\"P\":1} final ");
    assert_int_equal(world->contests, 2);
}

static void rivals_that_always_beat_the_leader_come_to_an_end(void **state)
{
    struct world *world = *state;
    world->behave = never_favours_the_leader;
    world->runner.runs_leader = true;
    assert_succeeds(tune(world), world->error);
    assert_int_equal(world->contests, 9);
    assert_string_equal(ask(world, "SELECT phase FROM best"), "final ");
}

static void a_finished_search_sends_nothing_more(void **state)
{
    struct world *world = *state;
    world->behave = is_healthy;
    assert_succeeds(tune(world) && tune(world), world->error);
    assert_int_equal(world->served, 0);
}

BEHAVIOUR(is_a_plateau, *time_ms = kind == JOB_SEARCH ? 1 + p / 1000.0 : 2; return STATUS_OK)
BEHAVIOUR(takes_minutes, *time_ms = 60000 + p; return STATUS_OK)

static void once_the_time_is_up_only_a_first_round_is_held_and_only_on_spare_time(void **state)
{
    struct world *world = *state;
    world->behave = is_a_plateau;
    world->stops_after_a_round = true;
    assert_succeeds(tune(world), world->error);
    assert_true(world->round_seconds == 0);

    world->stops_after_a_round = false;
    world->seconds = 1e-9;
    world->contests = 0;
    assert_succeeds(tune(world), world->error);
    assert_int_equal(world->contests, 0);
    world->spare_seconds = 1000;
    assert_succeeds(tune(world), world->error);
    assert_int_equal(world->contests, 1);
    assert_true(world->round_seconds > 0 && world->round_seconds < 0.1);
}

static void a_round_takes_no_more_finalists_than_there_is_time_for(void **state)
{
    struct world *world = *state;
    world->behave = takes_minutes;
    world->seconds = 600;
    assert_succeeds(tune(world), world->error);
    assert_int_equal(world->most_entrants, 2);
}

static void a_kernel_that_outlasts_the_time_is_left_behind_and_not_blamed(void **state)
{
    struct world *world = *state;
    world->behave = is_healthy;
    world->seconds = 0.2;
    world->spare_seconds = 1000;
    world->hangs_at = 2;
    assert_succeeds(tune(world), world->error);
    assert_true(world->has_left_jobs);
    assert_string_equal(ask(world, STATUSES), "ok 1 ");

    /* So is a resumed problem's first, once the run has measured something. */
    world->has_left_jobs = false;
    world->run_has_measured = true;
    world->hangs_at = world->served + 1;
    assert_succeeds(tune(world), world->error);
    assert_true(world->has_left_jobs);
    assert_string_equal(ask(world, STATUSES), "ok 1 ");
}

#define world_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        world_test(a_run_of_real_failures_stands),
        world_test(a_dead_device_blames_no_configuration_and_the_run_resumes),
        world_test(the_last_few_failures_are_doubted_too),
        world_test(what_a_sick_worker_failed_is_measured_again),
        world_test(a_device_that_dies_in_the_final_round_blames_no_leader),
        world_test(a_leader_that_fails_the_final_round_is_not_crowned),
        world_test(a_lucky_time_does_not_win),
        world_test(a_short_kernel_that_stalled_gets_another_chance),
        world_test(a_slow_spell_does_not_unseat_the_best),
        world_test(a_winner_must_win_at_its_own_clocks),
        world_test(a_winner_that_was_stopped_before_that_does_so_in_the_next_run),
        world_test(rivals_that_always_beat_the_leader_come_to_an_end),
        world_test(a_finished_search_sends_nothing_more),
        world_test(once_the_time_is_up_only_a_first_round_is_held_and_only_on_spare_time),
        world_test(a_round_takes_no_more_finalists_than_there_is_time_for),
        world_test(a_kernel_that_outlasts_the_time_is_left_behind_and_not_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
