/* Counters' names and values, through the part of CUPTI that needs no device. */
#include <dlfcn.h>

#include "unit/testing.h"

#ifdef HAVE_CUPTI
#include "base/memory.h"
#include "device/counts.h"
#include "device/cuda/counter_set.h"

static void load_or_skip(struct cuda_profiler *profiler)
{
    struct error error;
    if (cuda_profiler_load(profiler, 0, &error))
        return;
    print_message("skipped: %s\n", error.message);
    skip();
}

static void skip_under_sanitizer(void)
{
    if (dlsym(RTLD_DEFAULT, "__asan_init")) {
        print_message("skipped: CUPTI loads with RTLD_DEEPBIND, which AddressSanitizer forbids\n");
        skip();
    }
}

static void hopper_and_ampere_have_all_of_ktunes_own_counters(void **state)
{
    (void)state;
    static const char *const CHIPS[] = {"GH100", "GA100", "GA102"};
    skip_under_sanitizer();
    struct cuda_profiler profiler;
    load_or_skip(&profiler);
    const char *names[COUNTER_COUNT];
    for (int k = 0; k < COUNTER_COUNT; k++)
        names[k] = counter_name((enum counter)k);
    for (size_t k = 0; k < COUNT_OF(CHIPS); k++) {
        struct counter_set set = {.profiler = &profiler};
        struct error error;
        size_t culprit;
        if (!counter_set_create(&set, CHIPS[k], NULL, names, COUNTER_COUNT, &culprit, &error))
            fail_msg("%s", error.message);
        counter_set_release(&set);
    }
}

static void an_unknown_counter_gets_the_nearest_name(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"dram__byte_read.sum", "did you mean 'dram__bytes_read.sum'?"},
        {"dram__bytes_read", "did you mean 'dram__bytes_read.sum'?"},
        {"dram__bytes_read.sum.per_secnd", "did you mean 'dram__bytes_read.sum.per_second'?"},
        {"lts__t_sector_hit_rate.sum", "did you mean 'lts__t_sector_hit_rate.ratio'?"},
        {"zzz.sum", "the GH100 has no counter 'zzz.sum'"},
    };
    skip_under_sanitizer();
    struct cuda_profiler profiler;
    load_or_skip(&profiler);
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const char *names[] = {"dram__bytes_write.sum", CASES[k][0]};
        struct counter_set set = {.profiler = &profiler};
        struct error error;
        size_t culprit = 0;
        assert_false(counter_set_create(&set, "GH100", NULL, names, 2, &culprit, &error));
        counter_set_release(&set);
        assert_int_equal(culprit, 1);
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, CASES[k][1]);
    }
}

static void counts_add_up_and_rates_are_weighted_by_duration(void **state)
{
    (void)state;
    const char *names[] = {"dram__bytes_read.sum", "dram__bytes_read.sum.per_second", "duration"};
    static const double ROWS[] = {100, 100, 1, 60, 20, 3};
    const struct counter_set set = {.names = names, .count = COUNT_OF(names)};
    assert_float_equal(counter_set_combine(&set, 0, ROWS, 2), 160, 1e-6);
    assert_float_equal(counter_set_combine(&set, 1, ROWS, 2), 40, 1e-6);
}

static void a_refusal_says_how_to_get_permission(void **state)
{
    (void)state;
    struct cuda_profiler profiler;
    struct error error;
    load_or_skip(&profiler);
    assert_false(
        cuda_profiler_check(&profiler, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, "count", &error));
    assert_contains(error.message, "NVreg_RestrictProfilingToAdminUsers=0");
}
#else
static void counters_are_not_built(void **state)
{
    (void)state;
    print_message("skipped: built without CUPTI's headers\n");
    skip();
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
#ifdef HAVE_CUPTI
        cmocka_unit_test(hopper_and_ampere_have_all_of_ktunes_own_counters),
        cmocka_unit_test(an_unknown_counter_gets_the_nearest_name),
        cmocka_unit_test(counts_add_up_and_rates_are_weighted_by_duration),
        cmocka_unit_test(a_refusal_says_how_to_get_permission),
#else
        cmocka_unit_test(counters_are_not_built),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
