/* Power from a count of energy that advances in steps. */
#include <math.h>

#include "device/meter.h"
#include "unit/testing.h"

/* It draws 50 W until the load starts at 1 s, and 300 W from then on. */
static double count_at(double seconds, double step)
{
    double stepped = floor(seconds / step) * step;
    return 50 * stepped + 250 * fmax(0, stepped - 1);
}

static void a_window_between_edges_is_exact_at_any_phase(void **state)
{
    (void)state;
    for (int step_ms = 20; step_ms <= 100; step_ms += 7) {
        struct meter meter = {.opens_at = 1.1, .least_seconds = 0.28};
        for (int poll = 0; !meter_is_full(&meter); poll++) {
            double now = 1 + poll * 0.0007;
            meter_add(&meter, now, count_at(now, step_ms / 1000.0));
        }
        assert_float_equal(meter_watts(&meter), 300, 1);
        assert_true(meter.polled.seconds < 1.1 + 0.28 + 2 * step_ms / 1000.0);
    }
}

static void a_count_that_stands_still_fills_no_window(void **state)
{
    (void)state;
    struct meter meter = {0};
    for (int poll = 0; poll < 100; poll++)
        assert_false(meter_add(&meter, poll, 7));
    assert_false(meter_is_full(&meter));
}

static void a_count_that_is_reset_starts_the_window_again(void **state)
{
    (void)state;
    static const double JOULES[] = {900, 910, 920, 0, 10, 20, 30};
    struct meter meter = {.least_seconds = 2};
    for (int poll = 0; poll < 7; poll++) {
        assert_false(meter_is_full(&meter));
        meter_add(&meter, poll, JOULES[poll]);
    }
    assert_true(meter_is_full(&meter));
    assert_float_equal(meter_watts(&meter), 10, 1e-6);
}

static void other_work_is_taken_out_without_blowing_up_noise(void **state)
{
    (void)state;
    assert_float_equal(meter_part_watts(0.25 * 600 + 0.75 * 200, 200, 0.25), 600, 1e-3);
    assert_float_equal(meter_part_watts(0.5 * 100 + 0.5 * 400, 400, 0.5), 100, 1e-3);
    assert_float_equal(meter_part_watts(201, 200, 0.0001), 210, 1e-3);
    assert_float_equal(meter_part_watts(100, 200, 0.1), 100, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_between_edges_is_exact_at_any_phase),
        cmocka_unit_test(a_count_that_stands_still_fills_no_window),
        cmocka_unit_test(a_count_that_is_reset_starts_the_window_again),
        cmocka_unit_test(other_work_is_taken_out_without_blowing_up_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
