#include "unit/vulkan/fixture.h"

#include <unistd.h>

#include "base/rng.h"

static const char INCREMENT[] = "layout(binding = 0) buffer Out { uint count; };\n"
                                "void main() { count++; }";

static size_t finish(struct fixture *fixture, const struct span **spans)
{
    size_t count;
    assert_works(fixture,
                 fixture->backend->finish(fixture->device, spans, &count, &fixture->error));
    return count;
}

static void time_launches(struct fixture *fixture, unsigned queue, struct kernel *kernel,
                          struct view view, int count)
{
    assert_works(fixture, fixture->backend->begin_span(fixture->device, queue, &fixture->error));
    for (int k = 0; k < count; k++)
        assert_works(fixture, launch_on(fixture, queue, kernel, 1, ARGUMENTS(buffer(view))));
    assert_works(fixture, fixture->backend->end_span(fixture->device, queue, &fixture->error));
}

static void commands_and_spans_keep_their_order_across_batches(void **state)
{
    enum { SHORT_SPANS = 700, LONG_SPAN = 2500 };
    struct fixture *fixture = with_device(state);
    struct kernel *kernel = build(fixture, INCREMENT);
    struct view counter = new_view(fixture, 4);
    for (int k = 0; k < SHORT_SPANS; k++)
        time_launches(fixture, 0, kernel, counter, 1);
    time_launches(fixture, 0, kernel, counter, LONG_SPAN);
    assert_int_equal(word_at(fixture, counter, 0), SHORT_SPANS + LONG_SPAN);

    const struct span *spans;
    assert_int_equal(finish(fixture, &spans), SHORT_SPANS + 1);
    for (int k = 0; k < SHORT_SPANS; k++)
        assert_true(spans[k].start <= spans[k].end && spans[k].end <= spans[k + 1].start);
    assert_true(spans[SHORT_SPANS].start < spans[SHORT_SPANS].end);
    assert_int_equal(finish(fixture, &spans), 0);
}

static void waiting_orders_queues_even_through_an_idle_one(void **state)
{
    struct fixture *fixture = with_device(state);
    const struct backend *backend = fixture->backend;
    struct kernel *kernel = build(fixture, INCREMENT);
    struct view counter = new_view(fixture, 4), copy = new_view(fixture, 4);
    assert_works(fixture, backend->wait_for(fixture->device, 1, 0, &fixture->error));
    assert_works(fixture, launch_on(fixture, 1, kernel, 1, ARGUMENTS(buffer(counter))));
    assert_works(fixture, backend->wait_for(fixture->device, 2, 1, &fixture->error));
    assert_works(fixture, backend->wait_for(fixture->device, 3, 2, &fixture->error));
    assert_works(fixture, backend->copy(fixture->device, 3, counter, copy, &fixture->error));
    assert_int_equal(word_at(fixture, copy, 0), 1);
}

static void spans_of_two_queues_are_both_given_and_an_open_one_is_not(void **state)
{
    struct fixture *fixture = with_device(state);
    struct kernel *kernel = build(fixture, INCREMENT);
    struct view left = new_view(fixture, 4), right = new_view(fixture, 4);
    time_launches(fixture, 1, kernel, left, 3);
    time_launches(fixture, 2, kernel, right, 3);
    assert_works(fixture, fixture->backend->begin_span(fixture->device, 0, &fixture->error));
    const struct span *spans;
    assert_int_equal(finish(fixture, &spans), 2);
    assert_true(spans[0].start < spans[0].end && spans[1].start < spans[1].end);
}

static void transfers_of_many_chunks_keep_every_byte(void **state)
{
    enum { SIZE = (17 << 20) + 3 };
    struct fixture *fixture = with_device(state);
    struct view whole = new_view(fixture, SIZE + 5);
    struct view part = {whole.buffer, 1, SIZE, 0};
    unsigned char *sent = arena_alloc(&fixture->arena, SIZE + 5, 1);
    unsigned char *received = arena_alloc(&fixture->arena, SIZE + 5, 1);
    struct rng rng = {1};
    for (size_t k = 1; k <= SIZE; k++)
        sent[k] = (unsigned char)rng_next(&rng);
    assert_works(fixture,
                 fixture->backend->upload(fixture->device, part, sent + 1, &fixture->error));
    assert_works(fixture,
                 fixture->backend->download(fixture->device, whole, received, &fixture->error));
    assert_int_equal(memcmp(sent, received, SIZE + 5), 0);
}

static void an_allocation_past_the_limit_is_refused(void **state)
{
    struct fixture *fixture = with_device(state);
    assert_refused(fixture,
                   fixture->backend->allocate(fixture->device, (size_t)1 << 46, MEMORY_DEVICE,
                                              &fixture->error),
                   "cannot allocate");
}

static void a_race_between_queues_is_caught_by_the_validation_layer(void **state)
{
    struct fixture *fixture = with_device(state);
    const struct backend *backend = fixture->backend;
    struct view view = new_view(fixture, 4);
    assert_works(fixture, backend->fill(fixture->device, 1, view, 1, &fixture->error));
    const struct span *spans;
    size_t count;
    assert_false(backend->finish(fixture->device, &spans, &count, &fixture->error));
    assert_contains(fixture->error.message, "SYNC-HAZARD");

    backend->free_buffer(fixture->device, view.buffer);
    backend->close_device(fixture->device);
    fixture->device = NULL;
    assert_int_equal(truncate(fixture->layer_log, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VULKAN_TEST(commands_and_spans_keep_their_order_across_batches),
        VULKAN_TEST(waiting_orders_queues_even_through_an_idle_one),
        VULKAN_TEST(spans_of_two_queues_are_both_given_and_an_open_one_is_not),
        VULKAN_TEST(transfers_of_many_chunks_keep_every_byte),
        VULKAN_TEST(an_allocation_past_the_limit_is_refused),
        VULKAN_TEST(a_race_between_queues_is_caught_by_the_validation_layer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
