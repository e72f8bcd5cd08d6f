/* The check of a device's clock, and the host's clock that replaces a false one. */
#include <time.h>

#include "base/clock.h"
#include "device/clock_check.h"
#include "device/host_clock.h"
#include "unit/testing.h"

/* Its commands do nothing, and its clock is made of the host's. */
struct device {
    double rate, copy_ms;
    int glitches;  /* so many attempts read as if the counter had wrapped */
    long delay_ns; /* of each wait, as on a busy machine */
    bool has_no_room;
    int buffers, waits, marks;
    struct span spans[2];
    size_t span_count;
};

static struct buffer *allocate(struct device *device, size_t size, enum memory memory,
                               struct error *error)
{
    (void)size, (void)memory;
    error_format(error, ERROR_REFUSED, "no room");
    device->buffers += !device->has_no_room;
    return device->has_no_room ? NULL : (struct buffer *)device;
}

static void free_buffer(struct device *device, struct buffer *buffer)
{
    (void)buffer;
    device->buffers--;
}

static bool copy(struct device *device, unsigned queue, struct view from, struct view to,
                 struct error *error)
{
    (void)queue, (void)from, (void)to, (void)error;
    double end = 1000 * clock_seconds() * device->rate;
    device->spans[device->span_count++] = (struct span){end - device->copy_ms, end};
    return true;
}

static bool download(struct device *device, struct view from, void *bytes, struct error *error)
{
    (void)from, (void)bytes, (void)error;
    nanosleep(&(struct timespec){.tv_nsec = device->delay_ns}, NULL);
    return true;
}

static bool mark(struct device *device, unsigned queue, struct error *error)
{
    (void)queue, (void)error;
    device->marks++;
    return true;
}

static bool finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    (void)error;
    if (device->glitches-- > 0)
        device->spans[1] = (struct span){0};
    *spans = device->spans;
    *count = device->span_count;
    device->span_count = 0;
    device->waits++;
    return true;
}

static bool collect(struct counters *counters, const struct counted_work *work, double *values,
                    struct error *error)
{
    (void)counters;
    *values = 1;
    return work->run(work->context, error);
}

static const struct backend FAKE = {
    .allocate = allocate,
    .free_buffer = free_buffer,
    .copy = copy,
    .download = download,
    .begin_span = mark,
    .end_span = mark,
    .finish = finish,
    .counting = &(struct counting){.collect = collect},
};

/* "" for a true clock. */
static const char *fault_of(struct device device)
{
    const char *fault;
    struct error error;
    assert_succeeds(clock_check(&FAKE, &device, &fault, &error), error);
    assert_int_equal(device.buffers, 0);
    return fault ? fault : "";
}

static void a_true_clock_passes_however_busy_the_machine_is(void **state)
{
    (void)state;
    assert_string_equal(fault_of((struct device){.rate = 1, .copy_ms = 0.002}), "");
    assert_string_equal(fault_of((struct device){.rate = 1, .copy_ms = 0.002, .delay_ns = 8000000}),
                        "");
}

static void one_bad_reading_is_forgiven_and_two_are_not(void **state)
{
    (void)state;
    assert_string_equal(fault_of((struct device){.rate = 1, .copy_ms = 0.002, .glitches = 1}), "");
    assert_contains(fault_of((struct device){.rate = 1, .copy_ms = 0.002, .glitches = 2}),
                    "runs backwards");
}

static void a_clock_that_runs_must_still_give_commands_their_time(void **state)
{
    (void)state;
    assert_contains(fault_of((struct device){.rate = 1, .copy_ms = 0}), "gives commands no time");
    assert_contains(fault_of((struct device){.rate = 1, .copy_ms = 1e-6}),
                    "gives commands no time");
    assert_contains(fault_of((struct device){.rate = 1, .copy_ms = -0.002}), "runs backwards");
    assert_contains(fault_of((struct device){.rate = 1, .copy_ms = 1e9}), "runs too fast");
}

static void a_full_device_is_trusted(void **state)
{
    (void)state;
    assert_string_equal(fault_of((struct device){.has_no_room = true}), "");
}

static void the_host_lets_queues_overlap_and_drops_a_span_left_open(void **state)
{
    (void)state;
    struct host_clock clock = {0};
    struct device device = {0};
    struct error error;
    const struct backend *timed = host_clock_wrap(&clock, &FAKE);
    const struct span *spans;
    size_t count;
    assert_true(timed->begin_span(&device, 0, &error) && timed->begin_span(&device, 3, &error));
    assert_int_equal(device.waits, 1);
    assert_true(timed->end_span(&device, 0, &error) && timed->end_span(&device, 3, &error));
    assert_true(timed->begin_span(&device, 1, &error));
    assert_true(timed->finish(&device, &spans, &count, &error));
    assert_int_equal(count, 2);
    assert_true(spans[0].start == 0 && spans[1].start <= spans[0].end);

    int waits = device.waits;
    assert_true(timed->begin_span(&device, 0, &error));
    assert_int_equal(device.waits, waits + 1);
    assert_int_equal(device.marks, 0);
    host_clock_release(&clock);
}

struct counted {
    const struct backend *backend;
    struct device device;
};

static bool begin_a_span(void *context, struct error *error)
{
    struct counted *counted = context;
    return counted->backend->begin_span(&counted->device, 0, error);
}

static void counters_still_see_the_spans(void **state)
{
    (void)state;
    struct host_clock clock = {0};
    struct counted counted = {.backend = host_clock_wrap(&clock, &FAKE)};
    struct counted_work work = {.run = begin_a_span, .context = &counted};
    struct error error;
    double value;
    assert_true(counted.backend->counting->collect(NULL, &work, &value, &error));
    assert_true(begin_a_span(&counted, &error));
    assert_int_equal(counted.device.marks, 1);
    host_clock_release(&clock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_true_clock_passes_however_busy_the_machine_is),
        cmocka_unit_test(one_bad_reading_is_forgiven_and_two_are_not),
        cmocka_unit_test(a_clock_that_runs_must_still_give_commands_their_time),
        cmocka_unit_test(a_full_device_is_trusted),
        cmocka_unit_test(the_host_lets_queues_overlap_and_drops_a_span_left_open),
        cmocka_unit_test(counters_still_see_the_spans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
