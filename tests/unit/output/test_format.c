#include "unit/store/fixture.h"

#include <math.h>

#include "output/text/format.h"
#include "output/text/text_table.h"

static void assert_text(struct strbuf *text, const char *expected)
{
    assert_string_equal(strbuf_text(text), expected);
    strbuf_release(text);
}

static void assert_formats(const char *(*show)(struct arena *arena, double number), double number,
                           const char *expected)
{
    struct arena arena = {0};
    assert_string_equal(show(&arena, number), expected);
    arena_release(&arena);
}

static void times_have_four_digits_after_rounding(void **state)
{
    (void)state;
    assert_formats(shown_time, 0.002981, "2.981 µs");
    assert_formats(shown_time, 1.25, "1.250 ms");
    assert_formats(shown_time, 0.99996, "1.000 ms");
    assert_formats(shown_time, 0.99994, "999.9 µs");
    assert_formats(shown_time, 9.9996, "10.00 ms");
    assert_formats(shown_time, 999.96, "1.000 s");
    assert_formats(shown_time, 12345678, "12346 s");
    assert_formats(shown_time, 0.000512, "512.0 ns");
    assert_formats(shown_time, 0, "0 ns");
    assert_formats(shown_time, NAN, "-");
}

static void a_range_names_a_shared_unit_once(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_string_equal(shown_time_range(&arena, 1.24, 1.262), "1.240 to 1.262 ms");
    assert_string_equal(shown_time_range(&arena, 0.9, 1.1), "900.0 µs to 1.100 ms");
    arena_release(&arena);
}

static void wall_times_carry_into_the_next_unit(void **state)
{
    (void)state;
    assert_formats(shown_seconds, 0.42, "0.4s");
    assert_formats(shown_seconds, 9.96, "10s");
    assert_formats(shown_seconds, 59.6, "1m00s");
    assert_formats(shown_seconds, 185, "3m05s");
    assert_formats(shown_seconds, 3599.7, "1h00m");
    assert_formats(shown_seconds, 4800, "1h20m");
    assert_formats(shown_seconds, -1, "0.0s");
    assert_formats(shown_seconds, INFINITY, "-");
}

static void assignments_are_exact_with_text_bare(void **state)
{
    (void)state;
    struct config *config = config_of(parse("{'B':64,'T':'half','R':0.1,'F':true,'L':[1,2]}"));
    struct strbuf text = {0};
    format_config(&text, config);
    assert_text(&text, "B=64 T=half R=0.1 F=true L=[1,2]");
    config_release(config);
}

static void control_characters_are_shown(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_string_equal(shown_text(&arena, "é\033[2J\n\r\xc2\x9b\xff"),
                        "é\\x1b[2J\\n\\x0d\\xc2\\x9b\\xff");
    assert_string_equal(shown_lines(&arena, "a\tb\r\n\nc"), "a\tb\\x0d\n\nc\n");
    assert_string_equal(shown_lines(&arena, "a\n"), "a\n");
    assert_string_equal(shown_lines(&arena, ""), "\n");
    arena_release(&arena);
}

static void tables_align_by_width_on_the_screen(void **state)
{
    (void)state;
    static const char *const CELLS[][3] = {{"核", "2 µs", ""}, {"a\tb", "10.5 ms", "x"}};
    struct text_table table = {0};
    struct strbuf text = {0};
    for (size_t row = 0; row < COUNT_OF(CELLS); row++) {
        text_table_add(&table, "name", COLUMN_LEFT, CELLS[row][0]);
        text_table_add(&table, "time", COLUMN_RIGHT, CELLS[row][1]);
        text_table_add(&table, "unused", COLUMN_OPTIONAL, "");
        text_table_add(&table, "note", COLUMN_OPTIONAL, CELLS[row][2]);
        text_table_end_row(&table);
    }
    text_table_flush(&table, true, &text);
    assert_text(&text, "\033[1mname     time  note\033[0m\n"
                       "核       2 µs\n"
                       "a\\tb  10.5 ms  x\n");
    text_table_flush(&table, true, &text);
    assert_text(&text, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_have_four_digits_after_rounding),
        cmocka_unit_test(a_range_names_a_shared_unit_once),
        cmocka_unit_test(wall_times_carry_into_the_next_unit),
        cmocka_unit_test(assignments_are_exact_with_text_bare),
        cmocka_unit_test(control_characters_are_shown),
        cmocka_unit_test(tables_align_by_width_on_the_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
