/* How online launches use a CUDA context that is not theirs, seen by a stand-in for the driver. */
#include "base/clock.h"
#include "unit/api/mock_cuda.h"
#include "unit/api/scratch.h"

static const char SPEC[] = "parameters: {BLOCK: {values: [128, 256, 32, 64], define: false}}\n"
                           "arguments:\n"
                           "  u: {type: float, size: 256, fill: 1}\n"
                           "  next: {type: float, size: 256}\n"
                           "  first: {type: float, value: 0}\n"
                           "kernels:\n"
                           "  sweep:\n"
                           "    language: cuda\n"
                           "    code: '__global__ void sweep(float *u, float *next) {}'\n"
                           "    arguments: [u, next]\n"
                           "    block: BLOCK\n"
                           "    threads: 256\n"
                           "validators: []\n"
                           "steps: ";
static const char USUAL_STEPS[] = "[{launch: sweep}, {swap: [u, next]}]";
static const char *steps = USUAL_STEPS;

static _Alignas(256) float u[256], next[256];
static struct CUstream_st stream;

static ktune_tuner *open_tuner(void)
{
    mock_cuda = (struct mock_cuda){0};
    stream = (struct CUstream_st){0};
    char text[1024];
    snprintf(text, sizeof text, "%s%s\n", SPEC, steps);
    ktune_tuner *tuner = open_spec(text);
    assert_ok(ktune_option(tuner, "overhead", "100%"));
    return tuner;
}

static ktune_online *open_online(void)
{
    ktune_tuner *tuner = open_tuner();
    ktune_online *online;
    ktune_status status = ktune_online_open(tuner, KTUNE_CUDA, &stream, &online);
    ktune_close(tuner);
    if (status == KTUNE_MACHINE && strstr(ktune_error(), "NVRTC")) {
        print_message("needs NVRTC: %s\n", ktune_error());
        skip();
    }
    assert_ok(status);
    assert_ok(ktune_online_bind(online, "u", u, sizeof u));
    assert_ok(ktune_online_bind(online, "next", next, sizeof next));
    return online;
}

static void close_online(ktune_online *online)
{
    ktune_online_close(online);
    require(!mock_cuda.offence, "it called %s", mock_cuda.offence);
    assert_int_equal(mock_cuda.context_depth, 0);
    assert_int_equal(mock_cuda.live_objects, 0);
}

static void launch_once(ktune_online *online)
{
    unsigned before = mock_cuda.launches;
    void *input = ktune_online_buffer(online, "u");
    assert_ok(ktune_online_launch(online));
    assert_int_equal(mock_cuda.launches, before + 1);
    assert_int_equal(mock_cuda.first_parameter, (uintptr_t)input);
    assert_ptr_equal(ktune_online_buffer(online, "next"), input);
    assert_int_equal(mock_cuda.context_depth, 0);
}

static void converge(ktune_online *online)
{
    for (double end = clock_seconds() + 120; ktune_online_state(online, NULL) == KTUNE_PENDING;) {
        require(clock_seconds() < end, "waited in vain");
        launch_once(online);
    }
    require(ktune_online_state(online, NULL) == KTUNE_FINISHED, "%s", ktune_error());
}

static void each_call_is_one_launch_and_tuned_ones_are_on_the_stream(void **state)
{
    (void)state;
    ktune_online *online = open_online();
    converge(online);
    stream.launches = 0;
    for (int k = 0; k < 5; k++)
        launch_once(online);
    assert_int_equal(stream.launches, 5);
    assert_int_equal(mock_cuda.block, 32);
    ktune_config *best;
    ktune_online_state(online, &best);
    assert_float_equal(ktune_config_number(best, "time_ms"), 0.032, 1e-6);
    ktune_config_free(best);
    close_online(online);
}

static void a_false_clock_gives_way_to_the_hosts(void **state)
{
    (void)state;
    setenv("MOCK_CUDA_HAS_NO_CLOCK", "1", 1);
    ktune_online *online = open_online();
    converge(online);
    unsetenv("MOCK_CUDA_HAS_NO_CLOCK");
    ktune_config *best;
    ktune_online_state(online, &best);
    assert_true(ktune_config_number(best, "time_ms") > 0);
    assert_contains(ktune_config_json(best), "the device's clock stands still");
    ktune_config_free(best);
    close_online(online);
}

static void a_captured_stream_gets_plain_launches_of_a_kernel_that_stays(void **state)
{
    (void)state;
    ktune_online *online = open_online();
    stream.is_captured = true;
    assert_int_equal(ktune_online_launch(online), KTUNE_BAD_INPUT);
    assert_contains(ktune_error(), "launch once before");
    stream.is_captured = false;
    launch_once(online);
    stream.is_captured = true;
    for (int k = 0; k < 1000; k++)
        launch_once(online);
    assert_int_equal(stream.launches, 1001);
    stream.is_captured = false;
    converge(online);
    launch_once(online);
    int with_capture = mock_cuda.live_objects;
    close_online(online);

    unlink("ktune.db");
    online = open_online();
    converge(online);
    launch_once(online);
    assert_int_equal(mock_cuda.live_objects, with_capture - 1);
    close_online(online);
}

static void a_crash_in_the_application_is_reported_and_never_tried_again(void **state)
{
    (void)state;
    ktune_online *online = open_online();
    mock_cuda.crashing_block = 32;
    for (double end = clock_seconds() + 120; ktune_online_launch(online) == KTUNE_OK;)
        require(clock_seconds() < end, "waited in vain");
    assert_contains(ktune_error(), "illegal");
    assert_int_equal(ktune_online_state(online, NULL), KTUNE_MACHINE);
    close_online(online);

    online = open_online();
    mock_cuda.crashing_block = 32;
    converge(online);
    launch_once(online);
    assert_int_equal(mock_cuda.block, 64);
    close_online(online);
}

static void the_applications_own_crash_is_held_against_no_configuration(void **state)
{
    (void)state;
    ktune_online *online = open_online();
    launch_once(online);
    mock_cuda.has_crashed = true;
    assert_int_equal(ktune_online_launch(online), KTUNE_MACHINE);
    close_online(online);

    online = open_online();
    ktune_config *first;
    ktune_online_state(online, &first);
    assert_string_equal(ktune_config_text(first, "BLOCK"), "128");
    ktune_config_free(first);
    close_online(online);
}

static void memory_and_streams_that_will_not_do_are_refused(void **state)
{
    (void)state;
    ktune_online *online = open_online();
    assert_int_equal(ktune_online_bind(online, "u", u + 1, sizeof u), KTUNE_BAD_INPUT);
    assert_contains(ktune_error(), "cannot bind 'u': its address is not a multiple");
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the stand-in takes this for the host's memory */
    assert_int_equal(ktune_online_bind(online, "u", (void *)256, sizeof u), KTUNE_BAD_INPUT);
    assert_contains(ktune_error(), "not memory that this CUDA device can reach");
    mock_cuda.peers_memory = (uintptr_t)next;
    assert_int_equal(ktune_online_bind(online, "u", next, sizeof u), KTUNE_BAD_INPUT);
    assert_contains(ktune_error(), "on another device");
    assert_ptr_equal(ktune_online_buffer(online, "u"), u);
    assert_ok(ktune_online_bind(online, "next", u + 8, sizeof u));
    assert_int_equal(ktune_online_launch(online), KTUNE_BAD_INPUT);
    assert_contains(ktune_error(), "cannot share its memory");
    close_online(online);

    ktune_tuner *tuner = open_tuner();
    assert_int_equal(ktune_online_open(tuner, KTUNE_CUDA, NULL, &online), KTUNE_BAD_INPUT);
    assert_contains(ktune_error(), "no CUDA context");
    ktune_close(tuner);
}

/* The last of the search is a clear loser, and so gets one call to warm up and one sample. */
static void reach_final_round(ktune_online *online)
{
    double end = clock_seconds() + 120;
    for (int calls = 0; calls < 2; calls += mock_cuda.block == 64) {
        require(clock_seconds() < end, "waited in vain");
        launch_once(online);
    }
}

static bool is_led_by(ktune_online *online, double block)
{
    ktune_config *best;
    ktune_online_state(online, &best);
    bool is_so = ktune_config_number(best, "BLOCK") == block;
    ktune_config_free(best);
    return is_so;
}

static void a_leader_that_fails_in_a_worker_is_dropped_for_good_at_once(void **state)
{
    (void)state;
    ktune_online *online = open_online();
    reach_final_round(online);
    close_online(online);

    setenv("MOCK_CUDA_CRASHING_BLOCK", "32", 1);
    online = open_online();
    for (double end = clock_seconds() + 120; is_led_by(online, 32); usleep(1000))
        require(clock_seconds() < end, "waited in vain");
    launch_once(online);
    assert_int_equal(mock_cuda.block, 64);
    close_online(online);
    unsetenv("MOCK_CUDA_CRASHING_BLOCK");

    online = open_online();
    assert_true(is_led_by(online, 64));
    close_online(online);
}

static void a_crash_in_the_final_round_is_stored_too(void **state)
{
    (void)state;
    ktune_online *online = open_online();
    reach_final_round(online);
    mock_cuda.crashing_block = 128;
    for (double end = clock_seconds() + 120; ktune_online_launch(online) == KTUNE_OK;)
        require(clock_seconds() < end, "waited in vain");
    close_online(online);

    online = open_online();
    mock_cuda.crashing_block = 128;
    converge(online);
    close_online(online);
}

static void closing_keeps_a_final_round_that_has_enough_samples(void **state)
{
    (void)state;
    ktune_online *online = open_online();
    reach_final_round(online);
    double end = clock_seconds() + 120;
    for (int turns = 0; turns < 20 && ktune_online_state(online, NULL) == KTUNE_PENDING;
         turns += mock_cuda.block == 128) {
        require(clock_seconds() < end, "waited in vain");
        launch_once(online);
    }
    close_online(online);

    online = open_online();
    assert_int_equal(ktune_online_state(online, NULL), KTUNE_FINISHED);
    assert_true(is_led_by(online, 32));
    close_online(online);
}

static void launches_follow_a_change_of_stream(void **state)
{
    (void)state;
    struct CUstream_st other = {0};
    ktune_online *online = open_online();
    assert_ok(ktune_online_queue(online, &other));
    converge(online);
    other.launches = 0;
    launch_once(online);
    assert_ok(ktune_online_queue(online, &stream));
    launch_once(online);
    assert_true(other.launches == 1 && stream.launches == 1);
    close_online(online);
}

static void steps_that_wait_are_never_captured(void **state)
{
    (void)state;
    steps = "[{launch: sweep}, {read: {first: 'u[0]'}}, {swap: [u, next]}]";
    ktune_online *online = open_online();
    steps = USUAL_STEPS;
    converge(online);
    launch_once(online);
    stream = (struct CUstream_st){.is_captured = true};
    assert_int_equal(ktune_online_launch(online), KTUNE_BAD_INPUT);
    assert_contains(ktune_error(), "cannot be captured");
    assert_int_equal(stream.launches, 0);
    stream.is_captured = false;
    close_online(online);
}

static void a_lack_of_memory_is_held_against_no_configuration(void **state)
{
    (void)state;
    close_online(open_online());
    unlink("ktune.db");
    ktune_tuner *tuner = open_tuner();
    ktune_online *online;
    setenv("MOCK_CUDA_IS_FULL", "1", 1);
    ktune_status status = ktune_online_open(tuner, KTUNE_CUDA, &stream, &online);
    unsetenv("MOCK_CUDA_IS_FULL");
    ktune_close(tuner);
    assert_int_equal(status, KTUNE_MACHINE);
    assert_contains(ktune_error(), "buffer 'u': cannot allocate");
    online = open_online();
    launch_once(online);
    assert_int_equal(mock_cuda.block, 128);
    close_online(online);
}

static void another_device_of_the_architecture_gets_the_winner(void **state)
{
    (void)state;
    ktune_online *online = open_online();
    converge(online);
    close_online(online);
    setenv("MOCK_CUDA_NAME", "Another", 1);
    ktune_tuner *tuner = open_tuner();
    ktune_config *config;
    ktune_match match;
    assert_ok(ktune_lookup(tuner, &config, &match));
    unsetenv("MOCK_CUDA_NAME");
    assert_int_equal(match, KTUNE_SAME_ARCH);
    assert_int_equal(ktune_config_launch(config, 0)->grid[0], 8);
    ktune_config_free(config);
    ktune_close(tuner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(each_call_is_one_launch_and_tuned_ones_are_on_the_stream),
        in_scratch(a_false_clock_gives_way_to_the_hosts),
        in_scratch(a_captured_stream_gets_plain_launches_of_a_kernel_that_stays),
        in_scratch(a_crash_in_the_application_is_reported_and_never_tried_again),
        in_scratch(the_applications_own_crash_is_held_against_no_configuration),
        in_scratch(memory_and_streams_that_will_not_do_are_refused),
        in_scratch(a_leader_that_fails_in_a_worker_is_dropped_for_good_at_once),
        in_scratch(a_crash_in_the_final_round_is_stored_too),
        in_scratch(closing_keeps_a_final_round_that_has_enough_samples),
        in_scratch(launches_follow_a_change_of_stream),
        in_scratch(steps_that_wait_are_never_captured),
        in_scratch(a_lack_of_memory_is_held_against_no_configuration),
        in_scratch(another_device_of_the_architecture_gets_the_winner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
