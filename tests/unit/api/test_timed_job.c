/* Final rounds that are timed by a made-up application's calls. */
#include "api/online/timed_job.h"
#include "unit/testing.h"

enum { MOST_FINALISTS = 8 };

static struct spec spec;
static const struct problem problem = {.spec = &spec};

static struct timed_job *begin_round(size_t count)
{
    struct config *configs[MOST_FINALISTS];
    for (size_t k = 0; k < count; k++)
        configs[k] = NULL;
    return timed_job_create(job_create(JOB_ROUND, NULL, configs, count), &problem, 1, false);
}

/* Calls come `pace` seconds apart. Each `period`-th takes 2 ms, and the others 1 ms. */
static struct job *finish_round(struct timed_job *timed_job, double pace, size_t period)
{
    for (size_t call = 0; timed_job_advance(timed_job); call++) {
        double now = 100 + pace * (double)call;
        timed_job_add_time(timed_job, call % period ? 1 : 2, now, now);
    }
    return timed_job_free(timed_job);
}

static void assert_samples(size_t count, double pace, size_t samples)
{
    struct job *job = finish_round(begin_round(count), pace, 1);
    for (size_t k = 0; k < count; k++)
        assert_int_equal(job->measurements[k].sample_count, samples);
    job_free(job);
}

static void a_round_lasts_two_seconds_within_its_bounds(void **state)
{
    (void)state;
    assert_samples(4, 1.0 / 128, 65);
    assert_samples(4, 1, 15);
    assert_samples(4, 1e-6, 400);
}

static void a_lone_finalist_and_fixed_samples_take_no_longer(void **state)
{
    (void)state;
    assert_samples(1, 1e-6, 15);
    spec.timing.samples = 3;
    assert_samples(4, 1e-6, 3);
    spec.timing.samples = 0;
}

static void a_failure_leaves_the_others_their_turns(void **state)
{
    (void)state;
    struct timed_job *timed_job = begin_round(3);
    timed_job_add_failure(timed_job, STATUS_CRASHED, "scripted");
    struct job *job = finish_round(timed_job, 1, 1);
    for (size_t k = 0; k < 3; k++)
        assert_int_equal(job->measurements[k].sample_count, k ? 15 : 0);
    job_free(job);
}

/* After a first call of `call_ms`, of which the kernel took `time_ms`. */
static struct timed_job *begin_pause(double time_ms, double call_ms, bool on_cpu)
{
    struct timed_job *timed_job = begin_round(2);
    timed_job->on_cpu = on_cpu;
    assert_true(timed_job_wants_call(timed_job, 99));
    timed_job_add_time(timed_job, time_ms, 100 - call_ms / 1000, 100);
    return timed_job;
}

static void assert_pause(double time_ms, double call_ms, double pause_ms, int calls)
{
    struct timed_job *timed_job = begin_pause(time_ms, call_ms, false);
    assert_false(timed_job_wants_call(timed_job, 100 + 0.99 * pause_ms / 1000));
    assert_true(timed_job_wants_call(timed_job, 100 + 1.01 * pause_ms / 1000));
    job_free(timed_job_free(timed_job));

    timed_job = begin_pause(time_ms, call_ms, false);
    for (int k = 0; k < calls; k++)
        assert_false(timed_job_wants_call(timed_job, 100));
    assert_true(timed_job_wants_call(timed_job, 100));
    job_free(timed_job_free(timed_job));

    timed_job = begin_pause(time_ms, call_ms, true);
    assert_true(timed_job_wants_call(timed_job, 100));
    job_free(timed_job_free(timed_job));
}

static void timed_calls_leave_a_gpu_to_the_leader_for_a_time_or_some_calls(void **state)
{
    (void)state;
    assert_pause(0.1, 0.2, 2.5, 25);
    assert_pause(50, 50.1, 150, 3);
    assert_pause(0.1, 80, 20, 200); /* one that loaded its kernel */
}

static void a_round_can_be_cut_short_once_each_has_15_samples(void **state)
{
    (void)state;
    for (size_t calls = 31; calls <= 33; calls++) {
        struct timed_job *timed_job = begin_round(2);
        for (size_t call = 0; call < calls && timed_job_advance(timed_job); call++)
            timed_job_add_time(timed_job, 1, 100, 100);
        assert_true(timed_job_advance(timed_job));
        assert_int_equal(timed_job_cut_short(timed_job), calls >= 32);
        job_free(timed_job_free(timed_job));
    }
}

static void no_finalist_keeps_step_with_the_application(void **state)
{
    (void)state;
    for (size_t count = 2; count <= MOST_FINALISTS; count++)
        for (size_t period = 2; period <= 24; period++) {
            struct job *job = finish_round(begin_round(count), 1e-6, period);
            for (size_t k = 0; k < count; k++) {
                const struct measurement *row = &job->measurements[k];
                size_t slow = 0;
                for (size_t sample = 0; sample < row->sample_count; sample++)
                    slow += row->samples[sample].time_ms == 2;
                require(period == 2 ? slow >= 190 && slow <= 210 : row->time_ms == 1,
                        "finalist %zu of %zu had %zu slow calls at a period of %zu", k, count, slow,
                        period);
            }
            job_free(job);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_round_lasts_two_seconds_within_its_bounds),
        cmocka_unit_test(a_lone_finalist_and_fixed_samples_take_no_longer),
        cmocka_unit_test(a_failure_leaves_the_others_their_turns),
        cmocka_unit_test(timed_calls_leave_a_gpu_to_the_leader_for_a_time_or_some_calls),
        cmocka_unit_test(a_round_can_be_cut_short_once_each_has_15_samples),
        cmocka_unit_test(no_finalist_keeps_step_with_the_application),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
