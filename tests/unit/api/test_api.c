/* The parts of <ktune.h> that the Python package does not reach. */
#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>

#include "base/child.h"
#include "unit/api/scratch.h"

static const char SPEC[] = "problem: {n: 100, scale: 2.5 * 3}\n"
                           "parameters: {BLOCK: [32, 64], KIND: [float], FAST: [true]}\n"
                           "derived: {twice: 2 * BLOCK}\n"
                           "arguments:\n"
                           "  y: {type: float, size: n}\n"
                           "  tile: {type: float, local: BLOCK}\n"
                           "kernels:\n"
                           "  ones:\n"
                           "    language: opencl\n"
                           "    code: |\n"
                           "      __kernel void ones(__global KIND *y, __local float *tile)\n"
                           "      { if (get_global_id(0) < 100) y[get_global_id(0)] = 1; }\n"
                           "    options: -DA=$BLOCK -w\n"
                           "    block: BLOCK\n"
                           "    threads: n\n"
                           "validators: [{argument: y, expression: 1}]\n"
                           "timing: {samples: 1}\n";

static ktune_tuner *open_without_device(void)
{
    ktune_tuner *tuner = open_spec(SPEC);
    assert_ok(ktune_option(tuner, "backend", "application"));
    return tuner;
}

static void a_configuration_outlives_its_tuner_and_has_values_and_launches(void **state)
{
    (void)state;
    ktune_tuner *tuner = open_without_device();
    ktune_config *config;
    assert_ok(ktune_lookup(tuner, &config, NULL));
    ktune_close(tuner);
    assert_true(ktune_config_number(config, "twice") == 64);
    assert_true(ktune_config_number(config, "FAST") == 1);
    assert_true(isnan(ktune_config_number(config, "KIND")));
    assert_true(isnan(ktune_config_number(config, "time_ms")));
    assert_string_equal(ktune_config_text(config, "KIND"), "float");
    assert_string_equal(ktune_config_text(config, "scale"), "7.5");
    assert_null(ktune_config_text(config, "absent"));
    const ktune_dispatch *launch = ktune_config_launch(config, 0);
    assert_string_equal(launch->entry, "ones");
    assert_string_equal(launch->options, "-DA=32 -w");
    assert_string_equal(launch->defines, "#define BLOCK 32\n#define KIND float\n#define FAST 1\n");
    assert_memory_equal(launch->grid, ((unsigned long long[]){4, 1, 1}), sizeof launch->grid);
    assert_int_equal(launch->threads[0], 128);
    assert_int_equal(launch->shared_memory, 128);
    assert_null(ktune_config_launch(config, 1));
    ktune_config_free(config);
}

static void null_and_stray_values_are_refused(void **state)
{
    (void)state;
    ktune_tuner *tuner = open_without_device(), *none = tuner;
    ktune_config *config;
    ktune_online *online;
    assert_ok(ktune_ask(tuner, &config));
    const ktune_status statuses[] = {
        ktune_open(NULL, &none),
        ktune_open("spec.yaml", NULL),
        ktune_option(NULL, "db", "x"),
        ktune_option(tuner, NULL, "x"),
        ktune_set(tuner, NULL, "1"),
        ktune_set_data(tuner, NULL, KTUNE_INPUT, "", 1),
        ktune_set_data(tuner, "y", (ktune_role)2, "", 1),
        ktune_lookup(tuner, NULL, NULL),
        ktune_tune(NULL, NULL, NULL),
        ktune_tune(tuner, NULL, NULL),
        ktune_ask(tuner, NULL),
        ktune_tell(tuner, NULL, KTUNE_PASSED, 1, NULL),
        ktune_tell(tuner, config, (ktune_outcome)7, 1, NULL),
        ktune_online_open(tuner, (ktune_api)2, NULL, &online),
        ktune_online_open(NULL, KTUNE_CUDA, NULL, &online),
        ktune_online_bind(NULL, "y", &config, 1),
        ktune_online_scalar(NULL, "a", "", 1),
        ktune_online_queue(NULL, NULL),
        ktune_online_launch(NULL),
        ktune_online_state(NULL, NULL),
    };
    for (size_t k = 0; k < sizeof statuses / sizeof *statuses; k++)
        require(statuses[k] == KTUNE_BAD_INPUT, "call %zu gave %d", k, statuses[k]);
    assert_string_equal(ktune_version(), KTUNE_VERSION);
    assert_null(none);
    assert_null(online);
    assert_null(ktune_online_buffer(NULL, "y"));
    assert_null(ktune_config_json(NULL));
    ktune_close(NULL);
    ktune_config_free(NULL);
    ktune_online_close(NULL);
    assert_ok(ktune_tell(tuner, config, KTUNE_PASSED, 1, NULL));
    ktune_config_free(config);
    ktune_close(tuner);
}

static void an_answer_for_a_closed_tuner_counts_for_no_later_one(void **state)
{
    (void)state;
    ktune_config *stale, *asked;
    ktune_tuner *tuner = open_without_device();
    assert_ok(ktune_ask(tuner, &stale));
    ktune_close(tuner);
    tuner = open_without_device();
    assert_ok(ktune_ask(tuner, &asked));
    assert_int_equal(ktune_tell(tuner, stale, KTUNE_PASSED, 1, NULL), KTUNE_BAD_INPUT);
    assert_ok(ktune_tell(tuner, asked, KTUNE_PASSED, 1, NULL));
    ktune_config_free(stale);
    ktune_config_free(asked);
    ktune_close(tuner);
}

static void an_answer_counts_only_for_the_question_that_is_open(void **state)
{
    (void)state;
    ktune_tuner *tuner = open_without_device(), *other = open_without_device();
    ktune_config *asked, *foreign, *again, *none;
    assert_ok(ktune_ask(tuner, &asked));
    assert_ok(ktune_ask(other, &foreign));
    assert_int_equal(ktune_ask(tuner, &none), KTUNE_PENDING);
    assert_null(none);
    assert_int_equal(ktune_tell(tuner, foreign, KTUNE_PASSED, 1, NULL), KTUNE_BAD_INPUT);
    assert_ok(ktune_set(tuner, "n", "200"));
    assert_ok(ktune_ask(tuner, &again));
    assert_int_equal(ktune_tell(tuner, asked, KTUNE_PASSED, 1, NULL), KTUNE_BAD_INPUT);
    assert_ok(ktune_tell(tuner, again, KTUNE_PASSED, 1, NULL));
    assert_int_equal(ktune_tell(tuner, again, KTUNE_PASSED, 1, NULL), KTUNE_BAD_INPUT);
    ktune_config_free(asked);
    ktune_config_free(foreign);
    ktune_config_free(again);
    ktune_close(tuner);
    ktune_close(other);
}

static void *fail_otherwise(void *unused)
{
    ktune_online_launch(NULL);
    return unused;
}

static void each_thread_has_its_own_error(void **state)
{
    (void)state;
    ktune_tuner *tuner;
    pthread_t thread;
    assert_int_equal(ktune_open("absent.yaml", &tuner), KTUNE_BAD_INPUT);
    assert_int_equal(pthread_create(&thread, NULL, fail_otherwise, NULL), 0);
    pthread_join(thread, NULL);
    assert_contains(ktune_error(), "absent.yaml");
}

static bool use_decimal_commas(const char *folder)
{
    static const char SOURCE[] = "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\n"
                                 "grouping -1\nEND LC_NUMERIC\n";
    struct error incomplete;
    file_write("source", SOURCE, strlen(SOURCE), &incomplete);
    child_run((const char *[]){"localedef", "-c", "-i", "source", "./commas", NULL}, NULL,
              &incomplete);
    setenv("LOCPATH", folder, 1);
    return setlocale(LC_NUMERIC, "commas");
}

struct sightings {
    int calls, with_own_settings;
    double scale;
};

static int look_around(const ktune_progress *progress, void *context)
{
    struct sightings *seen = context;
    seen->calls++;
    seen->with_own_settings += *localeconv()->decimal_point == ',' && fegetround() == FE_UPWARD;
    if (progress->stage == KTUNE_CONCLUDED)
        seen->scale = ktune_config_number(progress->best, "scale");
    return 0;
}

static void an_applications_locale_arithmetic_and_signals_neither_matter_nor_change(void **state)
{
    if (!use_decimal_commas(*state)) {
        print_message("needs localedef and its character maps (the package locales)\n");
        skip();
    }
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
    signal(SIGCHLD, SIG_IGN);
    ktune_tuner *tuner = open_spec(SPEC);
    struct sightings seen = {0};
    ktune_status status = ktune_tune(tuner, look_around, &seen);
    ktune_close(tuner);
    bool kept = fegetround() == FE_UPWARD && fegetexcept() == (FE_INVALID | FE_DIVBYZERO) &&
                *localeconv()->decimal_point == ',';
    signal(SIGCHLD, SIG_DFL);
    fesetenv(FE_DFL_ENV);
    setlocale(LC_NUMERIC, "C");
    unsetenv("LOCPATH");
    if (status == KTUNE_MACHINE && strstr(ktune_error(), "no device")) {
        print_message("needs an OpenCL device: %s\n", ktune_error());
        skip();
    }
    assert_ok(status);
    assert_true(kept && seen.scale == 7.5);
    assert_int_equal(seen.with_own_settings, seen.calls);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(a_configuration_outlives_its_tuner_and_has_values_and_launches),
        in_scratch(null_and_stray_values_are_refused),
        in_scratch(an_answer_for_a_closed_tuner_counts_for_no_later_one),
        in_scratch(an_answer_counts_only_for_the_question_that_is_open),
        in_scratch(each_thread_has_its_own_error),
        in_scratch(an_applications_locale_arithmetic_and_signals_neither_matter_nor_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
