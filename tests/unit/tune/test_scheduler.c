/* A scheduler of simulated devices. Each finishes one job whenever the scheduler sleeps. */
#include "unit/testing.h"

#include "tune/scheduler.h"
#include "tune/task.h"

enum { DEVICES = 3, PROBLEMS = 2, WIDTH = 2, JOBS = 30, LOST = -1, BAD_SPEC = -2 };

static const char *const NAMES[DEVICES] = {"a", "b", "c"};

struct device {
    struct executor executor;
    struct world *world;
    int index;
    struct job_queue jobs;
    bool ready;
    int served, rounds;
    int first_pass[PROBLEMS];
    bool is_closed;
};

struct world {
    struct observer observer;
    struct scheduler scheduler;
    struct device devices[DEVICES];
    /* Gives a status for configuration P, or LOST or BAD_SPEC. */
    int (*behave)(const struct device *device, int p);
    struct task_problem problems[PROBLEMS];
    struct strbuf notes;
    struct error error;
    int answers[JOBS + 1], by_device[DEVICES], failures;
};

static int p_of(const struct job *job)
{
    return (int)config_get(job->measurements->config, "P").integer;
}

static void cancel(struct executor *executor)
{
    while (job_queue_take(&((struct device *)executor)->jobs))
        continue;
}

static void close_device(struct executor *executor)
{
    cancel(executor);
    ((struct device *)executor)->is_closed = true;
}

static void submit(struct executor *executor, struct job *job)
{
    job_queue_add(&((struct device *)executor)->jobs, job);
}

static bool take(struct executor *executor, struct job **done, struct error *error)
{
    struct device *device = (struct device *)executor;
    *done = NULL;
    if (!device->ready || !device->jobs.count)
        return true;
    device->ready = false;
    device->served++;
    struct job *job = device->jobs.jobs[0];
    int outcome = device->world->behave(device, p_of(job));
    if (outcome < 0)
        return error_set(error, outcome == LOST ? ERROR_MACHINE : ERROR_INPUT, "scripted");
    job_queue_take(&device->jobs);
    job->measurements->status = (enum status)outcome;
    if (outcome == STATUS_OK && !device->first_pass[job->problem->index])
        device->first_pass[job->problem->index] = p_of(job);
    device->rounds += job->kind == JOB_ROUND;
    *done = job;
    return true;
}

static void withdraw(struct executor *executor, struct job_queue *withdrawn)
{
    struct job_queue *jobs = &((struct device *)executor)->jobs;
    while (jobs->count > 1) {
        job_queue_add(withdrawn, jobs->jobs[1]);
        job_queue_remove(jobs, jobs->jobs[1]);
    }
}

static void sleep_a_step(void *context, double seconds)
{
    (void)seconds;
    struct world *world = context;
    size_t out = 0;
    for (int k = 0; k < DEVICES; k++) {
        world->devices[k].ready = world->devices[k].jobs.count > 0;
        out += world->devices[k].jobs.count;
    }
    require(out > 0, "the scheduler waits for nothing");
}

static void note(struct observer *observer, const char *text)
{
    strbuf_printf(&((struct world *)observer)->notes, "%s\n", text);
}

static int set_up(void **state)
{
    struct world *world = *state = xcalloc(1, sizeof *world);
    world->observer.note = note;
    world->scheduler = (struct scheduler){&world->observer, sleep_a_step, .context = world};
    world->problems[1].index = 1;
    for (int k = 0; k < DEVICES; k++) {
        world->devices[k] = (struct device){
            {submit, take, withdraw, cancel, close_device, .width = WIDTH}, world, .index = k};
        scheduler_add(&world->scheduler, &world->devices[k].executor, NAMES[k], NAMES[k]);
    }
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    scheduler_release(&world->scheduler);
    strbuf_release(&world->notes);
    free(world);
    return 0;
}

static void give_for(struct world *world, int problem, enum job_kind kind, int p)
{
    struct config *config = config_create(&(struct config_item){"P", value_int(p)}, 1);
    scheduler_submit(&world->scheduler, job_create(kind, &world->problems[problem], &config, 1));
    config_release(config);
}

static void give(struct world *world, enum job_kind kind, int first, int last)
{
    for (int p = first; p <= last; p++)
        give_for(world, 0, kind, p);
}

static bool await(struct world *world, size_t count)
{
    while (count) {
        struct job *job;
        if (!scheduler_wait(&world->scheduler, 1, &job, &world->error))
            return false;
        if (!job)
            continue;
        count--;
        world->answers[p_of(job)]++;
        world->by_device[job->device_uuid[0] - 'a']++;
        world->failures += job->measurements->status != STATUS_OK;
        job_free(job);
    }
    return true;
}

/* Each job must come back, and once. */
static struct world *search(void **state, int (*behave)(const struct device *device, int p))
{
    struct world *world = *state;
    world->behave = behave;
    give(world, JOB_SEARCH, 1, JOBS);
    assert_succeeds(await(world, JOBS), world->error);
    for (int p = 1; p <= JOBS; p++)
        assert_int_equal(world->answers[p], 1);
    return world;
}

#define BEHAVIOUR(name, outcome)                                                                   \
    static int name(const struct device *device, int p)                                            \
    {                                                                                              \
        (void)device, (void)p;                                                                     \
        return outcome;                                                                            \
    }

BEHAVIOUR(is_healthy, STATUS_OK)
BEHAVIOUR(starts_badly, p < 4 ? STATUS_CRASHED : STATUS_OK)
BEHAVIOUR(ends_badly, p > 5 ? STATUS_WRONG_RESULT : STATUS_OK)
BEHAVIOUR(never_passes, STATUS_WRONG_RESULT)
BEHAVIOUR(one_is_lost, device->index == 1 && device->served > 3 ? LOST : STATUS_OK)
BEHAVIOUR(first_never_opens, device->index == 0 ? LOST : STATUS_OK)
BEHAVIOUR(one_sickens, device->index == 1 && device->served > 3 ? STATUS_WRONG_RESULT : STATUS_OK)
BEHAVIOUR(first_cannot_compile, device->index == 0 ? STATUS_COMPILE_FAILED : STATUS_OK)
BEHAVIOUR(first_is_wrong, device->index == 0 ? STATUS_WRONG_RESULT : STATUS_OK)
BEHAVIOUR(one_recovers, device->index == 1 && device->served > 1 && device->served < 10
                            ? STATUS_WRONG_RESULT
                            : STATUS_OK)
BEHAVIOUR(all_are_lost, device->served > 2 ? LOST : STATUS_OK)
BEHAVIOUR(has_a_bad_spec, p == 9 ? BAD_SPEC : STATUS_OK)

static void devices_share_the_work_after_each_has_run_the_first_job(void **state)
{
    const struct world *world = search(state, is_healthy);
    for (int k = 0; k < DEVICES; k++) {
        assert_int_equal(world->devices[k].first_pass[0], 1);
        assert_in_range(world->by_device[k], JOBS / DEVICES - 1, JOBS / DEVICES + 1);
    }
}

static void all_learn_from_the_same_heir_of_a_failed_baseline(void **state)
{
    const struct world *world = search(state, starts_badly);
    assert_int_equal(world->failures, 3);
    for (int k = 0; k < DEVICES; k++)
        assert_int_equal(world->devices[k].first_pass[0], 4);
}

static void each_problem_has_its_own_first_good_configuration(void **state)
{
    struct world *world = search(state, is_healthy);
    for (int p = 7; p <= 20; p++)
        give_for(world, 1, JOB_SEARCH, p);
    assert_succeeds(await(world, 14), world->error);
    for (int k = 0; k < DEVICES; k++)
        assert_int_equal(world->devices[k].first_pass[1], 7);
}

static void jobs_of_several_problems_may_be_out_at_once(void **state)
{
    struct world *world = *state;
    world->behave = ends_badly;
    for (int p = 1; p <= JOBS; p++)
        give_for(world, p % PROBLEMS, JOB_SEARCH, p);
    assert_succeeds(await(world, JOBS), world->error);
    for (int p = 1; p <= JOBS; p++)
        assert_int_equal(world->answers[p], 1);
    assert_int_equal(world->failures, JOBS - 5);
    for (int k = 0; k < DEVICES; k++) {
        assert_int_equal(world->devices[k].first_pass[0], 2);
        assert_int_equal(world->devices[k].first_pass[1], 1);
    }
}

static void a_problem_where_nothing_passes_holds_up_no_other(void **state)
{
    struct world *world = *state;
    world->behave = ends_badly;
    for (int p = 5; p <= 12; p++)
        give_for(world, p < 9 ? 0 : 1, JOB_SEARCH, p);
    assert_succeeds(await(world, 8), world->error);
    assert_int_equal(world->failures, 7);
}

static void real_failures_stand(void **state)
{
    const struct world *world = search(state, ends_badly);
    assert_int_equal(world->failures, JOBS - 5);
    assert_int_equal(world->notes.length, 0);
}

static void failures_stand_when_nothing_passes_anywhere(void **state)
{
    assert_int_equal(search(state, never_passes)->failures, JOBS);
}

static void assert_only_left_out(const struct world *world, const char *name)
{
    assert_int_equal(world->failures, 0);
    for (int k = 0; k < DEVICES; k++)
        assert_int_equal(world->devices[k].is_closed, strcmp(NAMES[k], name) == 0);
    assert_memory_equal(strbuf_text(&world->notes), name, strlen(name));
    assert_contains(strbuf_text(&world->notes), "is left out");
}

static void a_lost_device_hands_over_its_jobs(void **state)
{
    assert_only_left_out(search(state, one_is_lost), "b");
}

static void the_first_job_outlives_the_first_device(void **state)
{
    assert_only_left_out(search(state, first_never_opens), "a");
}

static void a_sick_device_blames_no_configuration(void **state)
{
    assert_only_left_out(search(state, one_sickens), "b");
}

static void a_broken_compiler_does_not_fail_the_baseline(void **state)
{
    assert_only_left_out(search(state, first_cannot_compile), "a");
}

static void what_a_sick_worker_failed_is_measured_again(void **state)
{
    const struct world *world = search(state, one_recovers);
    assert_int_equal(world->failures, 0);
    assert_int_equal(world->notes.length, 0);
}

static void rounds_go_to_one_device(void **state)
{
    struct world *world = search(state, first_never_opens);
    give(world, JOB_ROUND, 1, 4);
    assert_succeeds(await(world, 4), world->error);
    assert_int_equal(world->devices[1].rounds, 4);
}

static void a_round_that_a_sick_device_failed_goes_to_the_next(void **state)
{
    struct world *world = search(state, is_healthy);
    world->behave = first_is_wrong;
    give(world, JOB_ROUND, 2, 2);
    assert_succeeds(await(world, 1), world->error);
    assert_only_left_out(world, "a");
    assert_int_equal(world->devices[1].rounds, 1);
}

static void a_round_that_only_sick_devices_ran_is_not_given_back(void **state)
{
    struct world *world = search(state, is_healthy);
    world->behave = never_passes;
    give(world, JOB_ROUND, 2, 2);
    assert_false(await(world, 1));
    assert_contains(world->error.message, "no device is left");
}

static void what_is_not_withdrawn_comes_back(void **state)
{
    struct world *world = *state;
    world->behave = is_healthy;
    give(world, JOB_SEARCH, 1, JOBS);
    assert_succeeds(await(world, 4), world->error);
    size_t left = JOBS - 4 - scheduler_withdraw(&world->scheduler);
    assert_in_range(left, 1, DEVICES);
    assert_succeeds(await(world, left), world->error);
    for (int k = 0; k < DEVICES; k++)
        assert_int_equal(world->devices[k].jobs.count, 0);
}

static void it_fails_when_no_device_is_left(void **state)
{
    struct world *world = *state;
    world->behave = all_are_lost;
    give(world, JOB_SEARCH, 1, JOBS);
    assert_false(await(world, JOBS));
    assert_int_equal(world->error.kind, ERROR_MACHINE);
    assert_contains(world->error.message, "no device is left");
}

static void a_fault_of_the_spec_ends_it_at_once(void **state)
{
    struct world *world = *state;
    world->behave = has_a_bad_spec;
    give(world, JOB_SEARCH, 1, JOBS);
    assert_false(await(world, JOBS));
    assert_int_equal(world->error.kind, ERROR_INPUT);
    assert_int_equal(world->notes.length, 0);
}

#define scheduler_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        scheduler_test(devices_share_the_work_after_each_has_run_the_first_job),
        scheduler_test(all_learn_from_the_same_heir_of_a_failed_baseline),
        scheduler_test(each_problem_has_its_own_first_good_configuration),
        scheduler_test(jobs_of_several_problems_may_be_out_at_once),
        scheduler_test(a_problem_where_nothing_passes_holds_up_no_other),
        scheduler_test(real_failures_stand),
        scheduler_test(failures_stand_when_nothing_passes_anywhere),
        scheduler_test(a_lost_device_hands_over_its_jobs),
        scheduler_test(the_first_job_outlives_the_first_device),
        scheduler_test(a_sick_device_blames_no_configuration),
        scheduler_test(a_broken_compiler_does_not_fail_the_baseline),
        scheduler_test(what_a_sick_worker_failed_is_measured_again),
        scheduler_test(rounds_go_to_one_device),
        scheduler_test(a_round_that_a_sick_device_failed_goes_to_the_next),
        scheduler_test(a_round_that_only_sick_devices_ran_is_not_given_back),
        scheduler_test(what_is_not_withdrawn_comes_back),
        scheduler_test(it_fails_when_no_device_is_left),
        scheduler_test(a_fault_of_the_spec_ends_it_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
