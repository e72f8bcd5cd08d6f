/* How many samples each way of timing takes, of made-up times. */
#include "measure/sampling.h"
#include "unit/testing.h"

static const struct spec_timing USUAL = {.precision = 0.01}, FINE = {.precision = 0.001},
                                FINEST = {.precision = 1e-6},
                                FIXED = {.precision = 0.01, .samples = 7};

enum noise { STEADY, NOISY };

/* Every sample takes `seconds_each`. It is 1 ms or, if noisy, 1 ms and 2 ms in turn. */
static size_t samples_taken(struct sampling_rule rule, enum noise noise, double seconds_each)
{
    struct measurement measurement = {0};
    size_t count = 0;
    for (; !sampling_is_enough(&rule, &measurement, seconds_each * (double)count); count++) {
        require(count < 5000, "sampling does not end");
        struct sample sample = {.time_ms = noise == NOISY && count % 2 ? 2 : 1};
        ARRAY_PUSH(measurement.samples, measurement.sample_count, sample);
    }
    measurement_release(&measurement);
    return count;
}

static void a_search_ends_at_its_precision_or_its_limits(void **state)
{
    (void)state;
    struct sampling_rule rule = sampling_for_search(&USUAL, false);
    assert_int_equal(samples_taken(rule, STEADY, 0), 5);
    assert_int_equal(samples_taken(rule, NOISY, 0), 100);
    assert_int_equal(samples_taken(rule, NOISY, 0.003), 34);
    assert_int_equal(samples_taken(rule, STEADY, 60), 3);
}

static void a_finer_precision_gets_up_to_ten_times_the_effort(void **state)
{
    (void)state;
    assert_int_equal(samples_taken(sampling_for_search(&FINE, false), NOISY, 0.003), 334);
    assert_int_equal(samples_taken(sampling_for_search(&FINEST, false), NOISY, 0), 1000);
}

static bool loses_to(double time_ms, double factor, const void *best_ms)
{
    return time_ms / factor > *(const double *)best_ms;
}

static size_t samples_against(struct sampling_rule rule, double best_ms)
{
    rule.loses = loses_to;
    rule.context = &best_ms;
    return samples_taken(rule, STEADY, 0);
}

static void a_clear_loser_gets_few_samples(void **state)
{
    (void)state;
    struct sampling_rule (*const searches[])(const struct spec_timing *, bool) = {
        sampling_for_search, sampling_for_online_search};
    for (size_t k = 0; k < COUNT_OF(searches); k++) {
        assert_int_equal(samples_against(searches[k](&USUAL, false), 0.6), 1);
        assert_int_equal(samples_against(searches[k](&USUAL, true), 0.6), 2);
        assert_int_equal(samples_against(searches[k](&USUAL, false), 0.7), 3);
        assert_int_equal(samples_against(searches[k](&USUAL, false), 0.95), 5);
        assert_int_equal(samples_against(searches[k](&FIXED, false), 0.1), 7);
    }
    assert_int_equal(samples_against(sampling_for_online_final(&USUAL, 1), 0.1), 15);
}

static void interleaved_timing_takes_longer(void **state)
{
    (void)state;
    struct sampling_rule rule = sampling_for_interleaving(&USUAL, 0);
    assert_int_equal(samples_taken(rule, STEADY, 0), 20);
    assert_int_equal(samples_taken(rule, NOISY, 0), 400);
    assert_int_equal(samples_taken(rule, NOISY, 0.03), 34);
    assert_int_equal(samples_taken(rule, NOISY, 1), 6);
    assert_int_equal(samples_taken(rule, NOISY, 3), 4);
    assert_int_equal(samples_taken(rule, NOISY, 60), 3);
    assert_int_equal(samples_taken(sampling_for_interleaving(&USUAL, 0.1), NOISY, 0.03), 4);
    assert_int_equal(samples_taken(sampling_for_interleaving(&FIXED, 0.1), NOISY, 60), 7);

    struct estimate within_half_a_percent = {1, 0.995, 1.005};
    assert_int_equal(sampling_decide(&rule, 20, within_half_a_percent, 0), SAMPLING_CONTINUE);
    rule = sampling_for_search(&USUAL, false);
    assert_int_equal(sampling_decide(&rule, 20, within_half_a_percent, 0), SAMPLING_ENOUGH);
}

static void online_tuning_ignores_precision(void **state)
{
    (void)state;
    assert_int_equal(samples_taken(sampling_for_online_search(&FINE, false), NOISY, 60), 5);
    assert_int_equal(samples_taken(sampling_for_online_final(&USUAL, 2), STEADY, 0), 400);
    assert_int_equal(samples_taken(sampling_for_online_final(&USUAL, 2), STEADY, 0.03), 67);
    assert_int_equal(samples_taken(sampling_for_online_final(&USUAL, 2), STEADY, 60), 15);
    assert_int_equal(samples_taken(sampling_for_online_final(&FIXED, 2), STEADY, 0), 7);
}

static void a_check_needs_more_evidence_to_fail_than_to_pass(void **state)
{
    (void)state;
    static const struct {
        unsigned pairs;
        int batches;
        double low, high, seconds;
        enum sampling_decision decision;
    } CASES[] = {
        {7, 1, 1, 1, 99, SAMPLING_CONTINUE},
        {8, 1, 1, 1.25, 0, SAMPLING_BELOW_THRESHOLD},
        {15, 2, 2, 2, 99, SAMPLING_CONTINUE},
        {400, 1, 2, 2, 99, SAMPLING_CONTINUE},
        {16, 2, 1.26, 2, 99, SAMPLING_ABOVE_THRESHOLD},
        {900, 3, 1.25, 1.26, 20, SAMPLING_CONTINUE},
        {16, 2, 1.25, 1.26, 21, SAMPLING_ENOUGH},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        struct sampling_rule rule = sampling_for_check(0.25, CASES[k].batches);
        struct estimate ratio = {CASES[k].low, CASES[k].low, CASES[k].high};
        require(sampling_decide(&rule, CASES[k].pairs, ratio, CASES[k].seconds) ==
                    CASES[k].decision,
                "case %zu", k);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_ends_at_its_precision_or_its_limits),
        cmocka_unit_test(a_finer_precision_gets_up_to_ten_times_the_effort),
        cmocka_unit_test(a_clear_loser_gets_few_samples),
        cmocka_unit_test(interleaved_timing_takes_longer),
        cmocka_unit_test(online_tuning_ignores_precision),
        cmocka_unit_test(a_check_needs_more_evidence_to_fail_than_to_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
