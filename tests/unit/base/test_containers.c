#include "base/arena.h"
#include "base/strbuf.h"
#include "base/table.h"
#include "unit/testing.h"

static void arena_memory_is_aligned_and_zeroed_even_after_a_reset(void **state)
{
    (void)state;
    struct arena arena = {0};
    for (int round = 0; round < 2; round++) {
        for (size_t size = 1; size < 100000; size = 3 * size + 1) {
            char *bytes = arena_alloc(&arena, size, 1);
            assert_int_equal((uintptr_t)bytes % _Alignof(max_align_t), 0);
            for (size_t k = 0; k < size; k++)
                assert_int_equal(bytes[k], 0);
            memset(bytes, 0xff, size);
        }
        size_t held = arena.held;
        arena_reset(&arena);
        assert_in_range(arena.held, 1, held / 4);
    }
    arena_release(&arena);
    assert_int_equal(arena.held, 0);
}

static void an_impossible_size_is_refused(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_null(arena_try_alloc(&arena, SIZE_MAX / 2 + 2, 2));
    assert_null(arena_try_alloc(&arena, 1, SIZE_MAX));
    assert_int_equal(arena.held, 0);
}

static void copied_text_is_terminated(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_string_equal(arena_strndup(&arena, "abcdef", 3), "abc");
    assert_string_equal(arena_strndup(&arena, NULL, 0), "");
    assert_string_equal(arena_printf(&arena, "%s-%d", arena_strdup(&arena, "a"), 7), "a-7");
    arena_release(&arena);
}

static void growing_arrays_keep_their_items(void **state)
{
    (void)state;
    struct arena arena = {0};
    size_t *on_heap = NULL, *in_arena = NULL, heap_count = 0, arena_count = 0;
    for (size_t k = 0; k < 5000; k++) {
        ARRAY_PUSH(on_heap, heap_count, k);
        ARENA_PUSH(&arena, in_arena, arena_count, k);
    }
    for (size_t k = 0; k < 5000; k++)
        assert_true(on_heap[k] == k && in_arena[k] == k);
    free(on_heap);
    arena_release(&arena);
}

static void a_string_buffer_stays_terminated_as_it_grows(void **state)
{
    (void)state;
    struct strbuf buffer = {0};
    assert_string_equal(strbuf_text(&buffer), "");
    for (size_t k = 0; k < 1000; k++) {
        strbuf_printf(&buffer, "%03zu", k);
        strbuf_putc(&buffer, ',');
        assert_int_equal(strlen(strbuf_text(&buffer)), 4 * (k + 1));
    }
    strbuf_set_length(&buffer, 8);
    strbuf_puts(&buffer, "end");
    char *text = strbuf_detach(&buffer), *empty = strbuf_detach(&buffer);
    assert_string_equal(text, "000,001,end");
    assert_string_equal(empty, "");
    free(text);
    free(empty);
}

static void a_table_finds_the_last_index_put_for_each_key(void **state)
{
    (void)state;
    struct table table = {0};
    size_t index = 0;
    assert_false(table_get(&table, (struct hash){0}, &index));
    /* Keys that share their low half collide. */
    for (size_t k = 0; k < 2000; k++)
        table_put(&table, (struct hash){k % 10, k % 1000}, k);
    assert_int_equal(table.count, 1000);
    for (size_t k = 0; k < 1000; k++)
        assert_true(table_get(&table, (struct hash){k % 10, k}, &index) && index == k + 1000);
    assert_false(table_get(&table, (struct hash){1, 0}, NULL));
    table_release(&table);
}

static void adding_a_known_key_changes_nothing(void **state)
{
    (void)state;
    struct table table = {0};
    size_t index = 0;
    assert_true(table_add(&table, hash_of_text("a"), 1));
    assert_false(table_add(&table, hash_of_text("a"), 2));
    assert_true(table_get(&table, hash_of("a", 1), &index) && index == 1);
    table_release(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_memory_is_aligned_and_zeroed_even_after_a_reset),
        cmocka_unit_test(an_impossible_size_is_refused),
        cmocka_unit_test(copied_text_is_terminated),
        cmocka_unit_test(growing_arrays_keep_their_items),
        cmocka_unit_test(a_string_buffer_stays_terminated_as_it_grows),
        cmocka_unit_test(a_table_finds_the_last_index_put_for_each_key),
        cmocka_unit_test(adding_a_known_key_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
