#include "spec/quantity.h"

#include "base/memory.h"
#include "unit/testing.h"

struct reading {
    const char *text;
    double value;
};

static void durations_add_their_parts(void **state)
{
    (void)state;
    static const struct reading READINGS[] = {
        {"500ms", 0.5}, {"10s", 10},   {"1h30m", 5400}, {"1h 30 min", 5400}, {"90", 90},
        {".5", 0.5},    {"1e2s", 100}, {"2d", 172800},  {"250us", 0.00025},  {"1.5m", 90},
    };
    for (size_t k = 0; k < COUNT_OF(READINGS); k++) {
        struct error error;
        double seconds;
        assert_succeeds(duration_parse(READINGS[k].text, &seconds, &error), error);
        assert_true(seconds == READINGS[k].value);
    }
}

static void what_is_no_duration_is_refused(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {"",    "s",   "-1s", "0",     "0s",   "1h30", "10x",
                                        "inf", "nan", "0x1", "1e999", "1,5s", "1:30", "10M"};
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++) {
        struct error error;
        double seconds;
        require(!duration_parse(TEXTS[k], &seconds, &error), "took '%s'", TEXTS[k]);
        assert_contains(error.message, "duration");
    }
}

static void percentages_become_fractions(void **state)
{
    (void)state;
    static const struct reading READINGS[] = {
        {"5%", 0.05}, {"50 %", 0.5}, {"0.25", 0.25}, {"0%", 0}, {"150%", 1.5}};
    for (size_t k = 0; k < COUNT_OF(READINGS); k++) {
        struct error error;
        double fraction;
        assert_succeeds(percentage_parse(READINGS[k].text, &fraction, &error), error);
        assert_true(fraction == READINGS[k].value);
    }
}

static void an_unclear_percentage_is_refused(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {"5", "1", "%", "-5%", "5%%", "0,5%", ""};
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++) {
        struct error error;
        double fraction;
        require(!percentage_parse(TEXTS[k], &fraction, &error), "took '%s'", TEXTS[k]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_add_their_parts),
        cmocka_unit_test(what_is_no_duration_is_refused),
        cmocka_unit_test(percentages_become_fractions),
        cmocka_unit_test(an_unclear_percentage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
