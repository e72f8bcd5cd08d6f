/* The engine and a scheduler of one, on a simulated device that can break as a real one rarely
 * does. */
#include "unit/testing.h"

#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "tune/driver.h"

enum { CONFIGS = 20 };

struct world {
    struct executor executor;
    struct observer observer;
    struct job_queue jobs;
    size_t served, probes, rounds;
    int leader; /* the first of the present job */
    /* Gives a status; for STATUS_OK it may change the time, which is P ms. */
    enum status (*behave)(struct world *world, enum job_kind kind, int p, double *time_ms);
    atomic_int stop;
    struct engine_state state; /* as the last run ended */
    bool is_damaged, stops_after_a_round, leader_sets_clocks;
    double seconds, spare_seconds; /* the engine's */
    double round_seconds;          /* that the last round was given */
    size_t most_finalists;
    size_t hangs_at; /* the job, counted from 1, that never ends; or 0 */
    bool has_left_jobs, run_has_measured;
    struct value values[CONFIGS]; /* of P: 1 to CONFIGS */
    struct axis axis;
    struct space *space;
    char folder[32];
    char *database;
    struct error error;
    struct strbuf answer;
};

static void submit(struct executor *executor, struct job *job)
{
    struct world *world = (struct world *)executor;
    job_queue_insert(&world->jobs, job->kind == JOB_PROBE ? 0 : world->jobs.count, job);
}

static int p_of(const struct measurement *row)
{
    return (int)config_get(row->config, "P").integer;
}

static bool take(struct executor *executor, struct job **done, struct error *error)
{
    (void)error;
    struct world *world = (struct world *)executor;
    require(world->jobs.count > 0, "the engine waits for nothing");
    *done = NULL;
    if (world->hangs_at == world->served + 1)
        return true;
    struct job *job = *done = job_queue_take(&world->jobs);
    if (job->kind == JOB_ROUND) {
        world->round_seconds = job->seconds;
        world->most_finalists =
            job->count > world->most_finalists ? job->count : world->most_finalists;
    }

    world->served++;
    world->probes += job->kind == JOB_PROBE;
    world->rounds += job->kind == JOB_ROUND;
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

static void withdraw(struct executor *executor, struct job_queue *withdrawn)
{
    struct world *world = (struct world *)executor;
    while (!world->hangs_at && world->jobs.count) /* one that hangs is on the device */
        job_queue_add(withdrawn, job_queue_take(&world->jobs));
}

static void forget_jobs(struct executor *executor)
{
    struct world *world = (struct world *)executor;
    while (job_queue_take(&world->jobs))
        world->has_left_jobs = true;
}

static void sleep_briefly(void *context, double seconds)
{
    (void)context, (void)seconds;
    usleep(1000);
}

static int set_up(void **state)
{
    struct world *world = *state = xmalloc(sizeof *world);
    *world = (struct world){
        .executor = {submit, take, withdraw, forget_jobs, forget_jobs, .width = 1},
        .observer = observer_silent(&world->stop),
        .folder = "/tmp/ktune-test-XXXXXX",
    };
    uint32_t points[CONFIGS];
    for (uint32_t k = 0; k < CONFIGS; k++)
        world->values[points[k] = k] = value_int(k + 1);
    world->axis = (struct axis){"P", world->values, CONFIGS, 0};
    world->space = space_from_rows(&world->axis, 1, points, CONFIGS, &world->error);
    world->database = path_join(mkdtemp(world->folder) ? world->folder : "/", "ktune.db");
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    folder_remove(world->folder);
    space_free(world->space);
    strbuf_release(&world->answer);
    free(world->database);
    free(world);
    return 0;
}

static void score(struct measurement *row, void *context)
{
    (void)context;
    row->objective = row->time_ms;
}

static struct engine_options options_for(struct world *world)
{
    static const char *const PARAMETERS[] = {"P"};
    struct engine_options options = {
        world->space,
        {"time_ms", .score = score},
        {.seconds = world->seconds, .target = NAN},
        {"exhaustive", .seed = 1},
        .store = store_open(world->database, STORE_WRITE, &world->error),
        .revision = {.name = "spec",
                     .backend = "opencl",
                     .device = "simulated",
                     .parameters = PARAMETERS,
                     .parameter_count = 1},
        .command = "",
        .observer = &world->observer,
        .leader_sets_clocks = world->leader_sets_clocks,
        .time_limit = {true, world->spare_seconds, 4, world->run_has_measured},
    };
    assert_succeeds(options.store, world->error);
    return options;
}

static bool tune(struct world *world)
{
    struct engine_options options = options_for(world);
    struct scheduler scheduler = {&world->observer, .sleep = sleep_briefly};
    scheduler_add(&scheduler, &world->executor, NULL, "simulated");
    world->served = world->probes = 0;
    world->stop = 0;
    bool ok = driver_run(&options, &scheduler, &world->state, &world->error);
    scheduler_release(&scheduler);
    store_close(options.store);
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

BEHAVIOUR(is_slow_for_a_round, *time_ms = (1 + p / 1000.0) * (world->rounds == 1 ? 1.05 : 1);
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
    assert_int_equal(world->rounds, 2);
}

static void a_winner_must_win_at_its_own_clocks(void **state)
{
    struct world *world = *state;
    world->behave = has_a_parasite;
    world->leader_sets_clocks = true;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, WINNER), "{\"P\":1} final ");
    assert_int_equal(world->rounds, 2);
}

static void a_winner_that_was_stopped_before_that_does_so_in_the_next_run(void **state)
{
    struct world *world = *state;
    world->behave = has_a_parasite;
    world->leader_sets_clocks = world->stops_after_a_round = true;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, "SELECT config, message FROM best"),
                        "{\"P\":2} timed while another configuration led ");
    assert_succeeds(tune(world) && tune(world), world->error);
    assert_string_equal(ask(world, WINNER), "{\"P\":1} final ");
    assert_int_equal(world->rounds, 2);
}

static void rivals_that_always_beat_the_leader_come_to_an_end(void **state)
{
    struct world *world = *state;
    world->behave = never_favours_the_leader;
    world->leader_sets_clocks = true;
    assert_succeeds(tune(world), world->error);
    assert_int_equal(world->rounds, 9);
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
    world->rounds = 0;
    assert_succeeds(tune(world), world->error);
    assert_int_equal(world->rounds, 0);
    world->spare_seconds = 1000;
    assert_succeeds(tune(world), world->error);
    assert_int_equal(world->rounds, 1);
    assert_true(world->round_seconds > 0 && world->round_seconds < 0.1);
}

static void a_round_takes_no_more_finalists_than_there_is_time_for(void **state)
{
    struct world *world = *state;
    world->behave = takes_minutes;
    world->seconds = 600;
    assert_succeeds(tune(world), world->error);
    assert_int_equal(world->most_finalists, 2);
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

/* The device is asked for the sixth job only once the fifth has failed. */
BEHAVIOUR(looks_at_the_store,
          if (p == 6) assert_string_equal(ask(world, STATUSES), "ok 3 wrong_result 2 ");
          return p > 3 ? STATUS_WRONG_RESULT : STATUS_OK)

static void a_failure_is_stored_while_it_is_still_in_doubt(void **state)
{
    struct world *world = *state;
    world->behave = looks_at_the_store;
    world->executor.width = 4;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, "SELECT count(*) FROM measurements WHERE phase = 'search'"),
                        "20 ");
}

/* A failed probe brings a new worker. */
static enum status is_damaged_by_5(struct world *world, enum job_kind kind, int p, double *time_ms)
{
    (void)time_ms;
    bool fails = world->is_damaged |= p == 5;
    world->is_damaged &= kind != JOB_PROBE;
    return fails ? STATUS_WRONG_RESULT : STATUS_OK;
}

static void a_configuration_that_damages_every_worker_fails_alone(void **state)
{
    struct world *world = *state;
    world->behave = is_damaged_by_5;
    world->executor.width = 4;
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, STATUSES), "ok 19 wrong_result 1 ");
    assert_string_equal(ask(world, "SELECT P FROM spec_results WHERE status != 'ok'"), "5 ");
    assert_int_equal(world->state.measured, CONFIGS);
}

static struct job *next_job(struct world *world, struct engine *engine)
{
    struct job *job;
    assert_int_equal(engine_next(engine, true, &job, &world->error), ENGINE_JOB);
    return job;
}

static void report_times(struct world *world, struct engine *engine, struct job *job)
{
    for (struct measurement *row = job->measurements; row < job->measurements + job->count; row++)
        row->time_ms = 2 + abs(p_of(row) - 3) / 10.0;
    assert_succeeds(engine_report(engine, job, &world->error), world->error);
}

static void it_is_stepped_without_a_scheduler_and_takes_reports_in_any_order(void **state)
{
    struct world *world = *state;
    struct engine_options options = options_for(world);
    options.budget.evaluations = 4;
    struct engine *engine = engine_open(&options, &world->error);
    assert_succeeds(engine, world->error);
    struct job *jobs[4], *job;
    for (int k = 0; k < 4; k++)
        jobs[k] = next_job(world, engine);
    for (int k = 3; k >= 0; k--) {
        assert_int_equal(engine_next(engine, true, &job, &world->error), ENGINE_WAIT);
        report_times(world, engine, jobs[k]);
    }
    assert_string_equal(ask(world, "SELECT config FROM measurements ORDER BY id"),
                        "{\"P\":4} {\"P\":3} {\"P\":2} {\"P\":1} ");
    job = next_job(world, engine);
    assert_int_equal(job->kind, JOB_ROUND);
    report_times(world, engine, job);
    assert_int_equal(engine_next(engine, true, &job, &world->error), ENGINE_DONE);
    struct engine_state end;
    assert_succeeds(engine_close(engine, true, (struct effort){0}, &end, &world->error),
                    world->error);
    assert_true(end.has_winner && end.measured == 4);
    assert_string_equal(ask(world, WINNER), "{\"P\":3} final ");
    store_close(options.store);
}

static void what_a_row_settles_does_not_rest_on_its_message(void **state)
{
    struct world *world = *state;
    world->behave = has_a_parasite;
    world->leader_sets_clocks = world->stops_after_a_round = true;
    assert_succeeds(tune(world), world->error);
    ask(world, "UPDATE kt_measurement SET message = NULL");
    assert_succeeds(tune(world), world->error);
    assert_string_equal(ask(world, WINNER), "{\"P\":1} final ");
}

#define world_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        world_test(it_is_stepped_without_a_scheduler_and_takes_reports_in_any_order),
        world_test(what_a_row_settles_does_not_rest_on_its_message),
        world_test(a_failure_is_stored_while_it_is_still_in_doubt),
        world_test(a_configuration_that_damages_every_worker_fails_alone),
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
