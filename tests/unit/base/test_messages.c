#include "base/memory.h"
#include "base/status.h"
#include "base/suggest.h"
#include "unit/testing.h"

static void a_prefix_keeps_the_message_and_its_kind(void **state)
{
    (void)state;
    struct error error;
    assert_false(error_set(&error, ERROR_MACHINE, "no device %d", 2));
    assert_false(error_prefix(&error, "%s: ", "cuda"));
    assert_string_equal(error.message, "cuda: no device 2");
    assert_int_equal(error.kind, ERROR_MACHINE);
}

static void a_long_message_is_cut(void **state)
{
    (void)state;
    struct error error;
    error_format(&error, ERROR_INPUT, "%9000d", 1);
    error_format_prefix(&error, "first");
    assert_int_equal(strlen(error.message), sizeof error.message - 1);
    assert_memory_equal(error.message, "first ", 6);
}

static void only_a_near_name_is_suggested(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"n", "block", "blocks", "threads"};
    static const char *const CASES[][2] = {
        {"blcok", "; did you mean 'block'?"},
        {"BLOCKS", "; did you mean 'blocks'?"},
        {"thread", "; did you mean 'threads'?"},
        {"m", ""},
        {"grid", ""},
        {"", ""},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        struct suggestion suggestion = {.typed = CASES[k][0]};
        for (size_t at = 0; at < COUNT_OF(NAMES); at++)
            suggestion_offer(&suggestion, NAMES[at]);
        assert_string_equal(suggestion_hint(&suggestion), CASES[k][1]);
    }
}

static void each_status_is_found_by_its_name(void **state)
{
    (void)state;
    enum status status;
    for (int k = 0; k < STATUS_COUNT; k++)
        assert_true(status_from_name(status_name((enum status)k), &status) && (int)status == k);
    assert_string_equal(status_name(STATUS_OUT_OF_BOUNDS), "out_of_bounds");
    assert_false(status_from_name("OK", &status));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prefix_keeps_the_message_and_its_kind),
        cmocka_unit_test(a_long_message_is_cut),
        cmocka_unit_test(only_a_near_name_is_suggested),
        cmocka_unit_test(each_status_is_found_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
