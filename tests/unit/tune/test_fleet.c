/* A fleet of scripted devices. Each finishes one job whenever the fleet sleeps. */
#include "unit/testing.h"

#include "tune/fleet.h"

enum { DEVICES = 3, WIDTH = 2, JOBS = 30, LOST = -1, BAD_SPEC = -2 };

static const char *const NAMES[DEVICES] = {"a", "b", "c"};

struct device {
    struct member member;
    struct world *world;
    int index;
    struct job *jobs[JOBS];
    size_t count;
    bool ready;
    int served, first_pass, contests;
};

struct world {
    struct observer observer;
    struct fleet fleet;
    struct device devices[DEVICES];
    /* Gives a status for configuration P, or LOST or BAD_SPEC. */
    int (*behave)(const struct device *device, int p);
    struct strbuf notes;
    struct error error;
    int answers[JOBS + 1], by_device[DEVICES], failures;
};

static int p_of(const struct job *job)
{
    return (int)config_get(job->measurements->config, "P").integer;
}

static void drop_jobs(struct member *member)
{
    struct device *device = (struct device *)member;
    while (device->count)
        job_free(device->jobs[--device->count]);
}

static void set_plan(struct member *member, const struct plan *plan,
                     const struct plan_request *request)
{
    (void)plan, (void)request;
    drop_jobs(member);
    ((struct device *)member)->first_pass = 0;
}

static void submit(struct member *member, struct job *job, double best_cost)
{
    (void)best_cost;
    struct device *device = (struct device *)member;
    device->jobs[device->count++] = job;
}

static bool take(struct member *member, struct job **done, struct error *error)
{
    struct device *device = (struct device *)member;
    *done = NULL;
    if (!device->ready || !device->count)
        return true;
    device->ready = false;
    device->served++;
    struct job *job = device->jobs[0];
    int outcome = device->world->behave(device, p_of(job));
    if (outcome < 0)
        return error_set(error, outcome == LOST ? ERROR_MACHINE : ERROR_INPUT, "scripted");
    memmove(device->jobs, device->jobs + 1, --device->count * sizeof(struct job *));
    job->measurements->status = (enum status)outcome;
    if (outcome == STATUS_OK && !device->first_pass)
        device->first_pass = p_of(job);
    device->contests += job->kind == JOB_ROUND;
    *done = job;
    return true;
}

static void withdraw(struct member *member, struct tickets *withdrawn)
{
    struct device *device = (struct device *)member;
    while (device->count > 1) {
        struct job *job = device->jobs[--device->count];
        ARRAY_PUSH(withdrawn->items, withdrawn->count, job->ticket);
        job_free(job);
    }
}

static void idle(void *context, double seconds)
{
    (void)seconds;
    struct world *world = context;
    size_t out = 0;
    for (int k = 0; k < DEVICES; k++) {
        world->devices[k].ready = world->devices[k].count > 0;
        out += world->devices[k].count;
    }
    require(out > 0, "the fleet waits for nothing");
}

static void note(struct observer *observer, const char *text)
{
    strbuf_printf(&((struct world *)observer)->notes, "%s\n", text);
}

static int set_up(void **state)
{
    struct world *world = *state = xcalloc(1, sizeof *world);
    world->observer.note = note;
    fleet_init(&world->fleet, &world->observer, idle, world);
    for (int k = 0; k < DEVICES; k++) {
        world->devices[k] = (struct device){
            {set_plan, submit, take, withdraw, drop_jobs, .width = WIDTH}, world, .index = k};
        fleet_add(&world->fleet, &world->devices[k].member, NAMES[k], NAMES[k]);
    }
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    fleet_release(&world->fleet);
    strbuf_release(&world->notes);
    free(world);
    return 0;
}

static void give(struct world *world, enum job_kind kind, int first, int last)
{
    for (int p = first; p <= last; p++) {
        struct config *config = config_create(&(struct config_item){"P", value_int(p)}, 1);
        world->fleet.runner.submit(&world->fleet.runner, job_create(kind, &config, 1));
        config_release(config);
    }
}

static bool await(struct world *world, size_t count)
{
    struct runner *runner = &world->fleet.runner;
    while (count) {
        struct job *job;
        if (!runner->wait(runner, 1, &job, &world->error))
            return false;
        if (!job)
            continue;
        count--;
        world->answers[p_of(job)]++;
        world->by_device[job->device_uuid[0] - 'a']++;
        if (job->measurements->status == STATUS_OK)
            runner->best_cost = 1;
        else
            world->failures++;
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
BEHAVIOUR(one_recovers, device->index == 1 && device->served > 1 && device->served < 10
                            ? STATUS_WRONG_RESULT
                            : STATUS_OK)
BEHAVIOUR(all_are_lost, device->served > 2 ? LOST : STATUS_OK)
BEHAVIOUR(has_a_bad_spec, p == 9 ? BAD_SPEC : STATUS_OK)

static void devices_share_the_work_after_each_has_run_the_first_job(void **state)
{
    const struct world *world = search(state, is_healthy);
    for (int k = 0; k < DEVICES; k++) {
        assert_int_equal(world->devices[k].first_pass, 1);
        assert_in_range(world->by_device[k], JOBS / DEVICES - 1, JOBS / DEVICES + 1);
    }
}

static void all_learn_from_the_same_heir_of_a_failed_baseline(void **state)
{
    const struct world *world = search(state, starts_badly);
    assert_int_equal(world->failures, 3);
    for (int k = 0; k < DEVICES; k++)
        assert_int_equal(world->devices[k].first_pass, 4);
}

static void each_plan_is_learned_anew(void **state)
{
    struct world *world = search(state, is_healthy);
    fleet_set_plan(&world->fleet, NULL, NULL);
    give(world, JOB_SEARCH, 7, 20);
    assert_succeeds(await(world, 14), world->error);
    for (int k = 0; k < DEVICES; k++)
        assert_int_equal(world->devices[k].first_pass, 7);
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
    assert_int_equal(world->fleet.runner.width, (DEVICES - 1) * WIDTH);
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

static void contests_go_to_one_device(void **state)
{
    struct world *world = search(state, first_never_opens);
    give(world, JOB_ROUND, 1, 4);
    assert_succeeds(await(world, 4), world->error);
    assert_int_equal(world->devices[1].contests, 4);
}

static void what_is_not_withdrawn_comes_back(void **state)
{
    struct world *world = *state;
    world->behave = is_healthy;
    give(world, JOB_SEARCH, 1, JOBS);
    assert_succeeds(await(world, 4), world->error);
    size_t left = JOBS - 4 - world->fleet.runner.withdraw(&world->fleet.runner);
    assert_in_range(left, 1, DEVICES);
    assert_succeeds(await(world, left), world->error);
    for (int k = 0; k < DEVICES; k++)
        assert_int_equal(world->devices[k].count, 0);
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

#define fleet_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        fleet_test(devices_share_the_work_after_each_has_run_the_first_job),
        fleet_test(all_learn_from_the_same_heir_of_a_failed_baseline),
        fleet_test(each_plan_is_learned_anew),
        fleet_test(real_failures_stand),
        fleet_test(failures_stand_when_nothing_passes_anywhere),
        fleet_test(a_lost_device_hands_over_its_jobs),
        fleet_test(the_first_job_outlives_the_first_device),
        fleet_test(a_sick_device_blames_no_configuration),
        fleet_test(a_broken_compiler_does_not_fail_the_baseline),
        fleet_test(what_a_sick_worker_failed_is_measured_again),
        fleet_test(contests_go_to_one_device),
        fleet_test(what_is_not_withdrawn_comes_back),
        fleet_test(it_fails_when_no_device_is_left),
        fleet_test(a_fault_of_the_spec_ends_it_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
