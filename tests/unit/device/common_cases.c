/* What every back end must do. */
#include <malloc.h>

#include "device/clock_check.h"
#include "device/sensors.h"
#include "rig.h"

static const char SAXPY[] = "y[i] += a * x[i];";

static void the_device_describes_itself(void **state)
{
    (void)state;
    const struct device_info *info = &rig.info;
    assert_true(*info->name && *info->vendor && *info->driver && *info->compiler);
    assert_int_equal(strlen(info->uuid), 36);
    assert_true(info->max_block >= RIG_BLOCK && info->shared_memory >= 16384);
    assert_true(info->compute_units && info->subgroup_size && info->cache_size);
    assert_true(info->memory && info->max_buffer);
}

static void a_device_without_sensors_is_never_throttled(void **state)
{
    (void)state;
    struct device_info unknown = rig.info;
    strcpy(unknown.uuid, "00000000-0000-0000-0000-000000000000");
    struct sensors *sensors = sensors_open(&unknown);
    assert_null(sensors);
    assert_false(sensors_throttled(sensors));
    sensors_close(sensors);
}

static void transfers_take_any_offset_and_size(void **state)
{
    (void)state;
    struct view whole = rig_buffer(8, MEMORY_DEVICE);
    char seen[9] = "";
    RIG_DO(upload, whole, "abcdefgh");
    RIG_DO(upload, ((struct view){whole.buffer, 3, 2, 0}), "XY");
    RIG_DO(upload, ((struct view){whole.buffer, 1, 0, 0}), "");
    RIG_DO(download, ((struct view){whole.buffer, 1, 5, 0}), seen);
    assert_string_equal(seen, "bcXYf");
}

static void fills_and_copies_touch_only_their_views(void **state)
{
    (void)state;
    struct view from = rig_buffer(16, MEMORY_DEVICE), to = rig_buffer(16, MEMORY_DEVICE);
    RIG_DO(fill, 0, from, 1);
    RIG_DO(fill, 0, to, 2);
    RIG_DO(fill, 0, ((struct view){from.buffer, 4, 4, 0}), 0xdeadbeef);
    RIG_DO(copy, 0, ((struct view){from.buffer, 0, 8, 0}), ((struct view){to.buffer, 4, 8, 0}));
    uint32_t seen[4], wanted[] = {2, 1, 0xdeadbeef, 2};
    RIG_DO(download, to, seen);
    assert_memory_equal(seen, wanted, sizeof wanted);
}

static void run_saxpy_in(enum memory memory)
{
    struct view y = rig_ramp(memory), x = rig_ramp(memory);
    struct launch launch = rig_launch(rig_kernel(rig_source(SAXPY)), y, x, 2);
    RIG_DO(begin_span, 0);
    rig_run(0, launch);
    RIG_DO(copy, 0, y, x);
    RIG_DO(end_span, 0);
    rig_expect_ramp(x, 0, 3);
}

static void a_kernel_computes_in_device_memory(void **state)
{
    (void)state;
    run_saxpy_in(MEMORY_DEVICE);
}

static void a_kernel_computes_in_host_memory(void **state)
{
    (void)state;
    rig_need(rig.info.features & FEATURE_HOST_MEMORY, "host memory");
    run_saxpy_in(MEMORY_HOST);
}

static void a_kernel_computes_in_unified_memory(void **state)
{
    (void)state;
    rig_need(rig.info.features & FEATURE_UNIFIED_MEMORY, "unified memory");
    run_saxpy_in(MEMORY_UNIFIED);
}

static void too_large_a_buffer_is_refused(void **state)
{
    (void)state;
    assert_null(rig.backend->allocate(rig.device, (size_t)1 << 46, MEMORY_DEVICE, &rig.error));
    assert_int_equal(rig.error.kind, ERROR_REFUSED);
    rig_expect_ramp(rig_ramp(MEMORY_DEVICE), 0, 1);
}

static void a_write_past_a_view_lands_in_its_slack(void **state)
{
    (void)state;
    struct view whole = rig_buffer(2 * VIEW_ALIGNMENT + RIG_BYTES, MEMORY_DEVICE);
    struct view y = {whole.buffer, VIEW_ALIGNMENT, RIG_BYTES, VIEW_ALIGNMENT};
    struct view x = rig_ramp(MEMORY_DEVICE);
    struct kernel *kernel = rig_kernel(rig_source("y[i + 1] = x[i] + a;"));
    for (int round = 0; round < 2; round++) {
        RIG_DO(fill, 0, whole, 0);
        rig_run(0, rig_launch(kernel, y, x, 1));
        rig_expect_ramp((struct view){whole.buffer, 0, VIEW_ALIGNMENT, 0}, 0, 0);
        rig_expect_ramp((struct view){whole.buffer, y.offset, y.size + sizeof(float), 0}, 0, 1);
    }
}

/* More views than OpenCL keeps sub-buffers for, each used twice, beside one that stays in use. */
static void many_views_of_one_buffer_stay_apart(void **state)
{
    (void)state;
    enum { VIEWS = 600 };
    struct view x = rig_ramp(MEMORY_DEVICE);
    struct view whole = rig_buffer((VIEWS + 1) * VIEW_ALIGNMENT, MEMORY_DEVICE);
    struct view last = {whole.buffer, VIEWS * VIEW_ALIGNMENT, RIG_BYTES, 0};
    struct kernel *kernel = rig_kernel(rig_source("y[i] += x[i] + a;"));
    RIG_DO(fill, 0, whole, 0);
    RIG_DO(copy, 0, x, last);
    for (size_t k = 0; k < 2 * VIEWS; k++) {
        struct view y = {whole.buffer, k % VIEWS * VIEW_ALIGNMENT, RIG_BYTES, 0};
        rig_run(0, rig_launch(kernel, y, last, (float)(k % VIEWS)));
    }
    for (size_t k = 0; k < VIEWS; k++)
        rig_expect_ramp((struct view){whole.buffer, k * VIEW_ALIGNMENT, RIG_BYTES, 0},
                        2.0F * (float)k, 2);
}

static void macros_and_unroll_hints_reach_the_kernel(void **state)
{
    (void)state;
    struct source source = rig_source("float sum = x[i];\n"
                                      "KT_UNROLL(T * 2) for (int k = 0; k < 8; k++) sum += a;\n"
                                      "KT_UNROLL_FULL for (int k = 0; k < T; k++) sum += a;\n"
                                      "KT_NO_UNROLL for (int k = 0; k < size; k++) sum += a;\n"
                                      "y[i] = sum;");
    source.defines = "#define T 2\n#define size 4\n";
    struct view y = rig_ramp(MEMORY_DEVICE);
    rig_run(0, rig_launch(rig_kernel(source), y, rig_ramp(MEMORY_DEVICE), 1));
    rig_expect_ramp(y, 14, 1);
}

static void a_compile_error_names_the_file_and_line(void **state)
{
    (void)state;
    struct source source = rig_source("#include \"body.src\"");
    source.header = "\n\n\n\n\n\ny[i] = nonesuch;\n";
    assert_false(rig_compile(source));
    assert_int_equal(rig.error.kind, ERROR_REFUSED);
    assert_contains(strbuf_text(&rig.log), "nonesuch");
    assert_contains(strbuf_text(&rig.log),
                    rig.info.backend == BACKEND_CUDA ? "body.src(7)" : "body.src:7");
}

static void a_damaged_binary_is_refused(void **state)
{
    (void)state;
    assert_null(rig.backend->load(rig.device, "not a program...", 16, &rig.error));
    assert_int_equal(rig.error.kind, ERROR_REFUSED);
}

static void a_kernel_is_found_once_and_has_a_best_block(void **state)
{
    (void)state;
    struct source source = rig_source(SAXPY);
    struct kernel *kernel = rig_kernel(source);
    assert_ptr_equal(kernel, rig.backend->find_kernel(rig.device, rig.modules[0], source.entry,
                                                      &(struct kernel_variant){0}, &rig.error));
    assert_in_range(rig.backend->best_block(rig.device, kernel, 0), 1, kernel->max_block);
}

static void arguments_that_do_not_fit_are_refused(void **state)
{
    (void)state;
    struct view y = rig_ramp(MEMORY_DEVICE), x = rig_ramp(MEMORY_DEVICE);
    struct launch right = rig_launch(rig_kernel(rig_source(SAXPY)), y, x, 1);
    const struct {
        size_t index;
        struct launch_argument argument;
    } changes[] = {
        {2, rig_pass_scalar("int", value_int(1))},   {2, rig_pass_scalar("double", value_int(1))},
        {3, rig_pass_scalar("float", value_int(1))}, {3, rig_pass_buffer(x)},
        {0, rig_pass_scalar("int64", value_int(1))},
    };
    for (size_t k = 0; k < COUNT_OF(changes); k++) {
        struct launch_argument arguments[4];
        memcpy(arguments, right.arguments, sizeof arguments);
        arguments[changes[k].index] = changes[k].argument;
        rig_expect_refusal(rig_launch_with(right.kernel, arguments, 4), "argument");
    }
    rig_expect_refusal(rig_launch_with(right.kernel, right.arguments, 3), "argument");
    rig_run(0, right);
    rig_expect_ramp(y, 0, 2);
}

static void spans_follow_each_other_and_an_open_one_is_dropped(void **state)
{
    (void)state;
    struct view y = rig_ramp(MEMORY_DEVICE), x = rig_ramp(MEMORY_DEVICE);
    struct launch launch = rig_launch(rig_kernel(rig_source(SAXPY)), y, x, 1);
    for (int k = 0; k < 3; k++) {
        RIG_DO(begin_span, 0);
        rig_run(0, launch);
        rig_run(0, launch);
        if (k < 2)
            RIG_DO(end_span, 0);
    }
    rig_expect_ramp(y, 0, 7);
    rig_finish();
    assert_int_equal(rig.span_count, 2);
    assert_true(rig.spans[0].start < rig.spans[0].end);
    assert_true(rig.spans[0].end <= rig.spans[1].start + 1e-4);
    assert_true(rig.spans[1].start < rig.spans[1].end);
    rig_finish();
    assert_int_equal(rig.span_count, 0);
}

static void queues_wait_for_each_other(void **state)
{
    (void)state;
    struct view y = rig_ramp(MEMORY_DEVICE), x = rig_ramp(MEMORY_DEVICE);
    struct kernel *kernel = rig_kernel(rig_source("y[i] = y[i] * 2.0f + a + 0.0f * x[i];"));
    float first = 0;
    for (unsigned queue = 0; queue < QUEUE_COUNT; queue++) {
        RIG_DO(wait_for, queue, queue ? queue - 1 : 1);
        RIG_DO(begin_span, queue);
        rig_run(queue, rig_launch(kernel, y, x, (float)queue));
        RIG_DO(end_span, queue);
        first = first * 2 + (float)queue;
    }
    rig_finish();
    assert_int_equal(rig.span_count, QUEUE_COUNT);
    assert_true(rig.spans[0].start < rig.spans[QUEUE_COUNT - 1].start);
    rig_expect_ramp(y, first, 1 << QUEUE_COUNT);
}

static void a_long_span_does_not_block_behind_its_gate(void **state)
{
    (void)state;
    struct view y = rig_ramp(MEMORY_DEVICE), x = rig_ramp(MEMORY_DEVICE);
    struct launch launch = rig_launch(rig_kernel(rig_source(SAXPY)), y, x, 1);
    RIG_DO(begin_span, 0);
    for (int k = 0; k < 2999; k++)
        rig_run(0, launch);
    RIG_DO(end_span, 0);
    rig_finish();
    assert_int_equal(rig.span_count, 1);
    rig_expect_ramp(y, 0, 3000);
}

static size_t heap_after_timing(struct launch launch, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        for (unsigned queue = 0; queue < 2; queue++) {
            RIG_DO(begin_span, queue);
            RIG_DO(wait_for, queue, 1 - queue);
            for (int k = 0; k < 3; k++)
                rig_run(queue, launch);
            RIG_DO(end_span, queue);
        }
        rig_finish();
    }
    return mallinfo2().uordblks;
}

static void memory_stays_flat_over_many_spans(void **state)
{
    (void)state;
    enum { ROUNDS = 500, LESS_THAN_AN_EVENT = 64 };
    struct view y = rig_ramp(MEMORY_DEVICE), x = rig_ramp(MEMORY_DEVICE);
    struct launch launch = rig_launch(rig_kernel(rig_source(SAXPY)), y, x, 0);
    size_t before = heap_after_timing(launch, ROUNDS);
    assert_in_range(heap_after_timing(launch, ROUNDS), 0, before + ROUNDS * LESS_THAN_AN_EVENT);
}

static void the_clock_is_found_true(void **state)
{
    (void)state;
    const char *fault;
    assert_succeeds(clock_check(rig.backend, rig.device, &fault, &rig.error), rig.error);
    require(!fault, "%s", fault);
}

int run_common_cases(void)
{
    const struct CMUnitTest cases[] = {
        RIG_CASE(the_device_describes_itself),
        RIG_CASE(a_device_without_sensors_is_never_throttled),
        RIG_CASE(transfers_take_any_offset_and_size),
        RIG_CASE(fills_and_copies_touch_only_their_views),
        RIG_CASE(a_kernel_computes_in_device_memory),
        RIG_CASE(a_kernel_computes_in_host_memory),
        RIG_CASE(a_kernel_computes_in_unified_memory),
        RIG_CASE(too_large_a_buffer_is_refused),
        RIG_CASE(a_write_past_a_view_lands_in_its_slack),
        RIG_CASE(many_views_of_one_buffer_stay_apart),
        RIG_CASE(macros_and_unroll_hints_reach_the_kernel),
        RIG_CASE(a_compile_error_names_the_file_and_line),
        RIG_CASE(a_damaged_binary_is_refused),
        RIG_CASE(a_kernel_is_found_once_and_has_a_best_block),
        RIG_CASE(arguments_that_do_not_fit_are_refused),
        RIG_CASE(spans_follow_each_other_and_an_open_one_is_dropped),
        RIG_CASE(the_clock_is_found_true),
        RIG_CASE(queues_wait_for_each_other),
        RIG_CASE(a_long_span_does_not_block_behind_its_gate),
        RIG_CASE(memory_stays_flat_over_many_spans),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
