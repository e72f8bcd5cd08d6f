#include "unit/store/fixture.h"

#include <math.h>

#include "output/text/format.h"
#include "output/text/text_table.h"

static void assert_text(struct strbuf *text, const char *expected)
{
    assert_string_equal(strbuf_text(text), expected);
    strbuf_release(text);
}

static void assert_formats(void (*format)(struct strbuf *out, double number), double number,
                           const char *expected)
{
    struct strbuf text = {0};
    format(&text, number);
    assert_text(&text, expected);
}

static void times_have_four_digits_after_rounding(void **state)
{
    (void)state;
    assert_formats(format_time_ms, 0.002981, "2.981 µs");
    assert_formats(format_time_ms, 1.25, "1.250 ms");
    assert_formats(format_time_ms, 0.99996, "1.000 ms");
    assert_formats(format_time_ms, 0.99994, "999.9 µs");
    assert_formats(format_time_ms, 9.9996, "10.00 ms");
    assert_formats(format_time_ms, 999.96, "1.000 s");
    assert_formats(format_time_ms, 12345678, "12346 s");
    assert_formats(format_time_ms, 0.000512, "512.0 ns");
    assert_formats(format_time_ms, 0, "0 ns");
    assert_formats(format_time_ms, NAN, "-");
}

static void a_range_names_a_shared_unit_once(void **state)
{
    (void)state;
    struct strbuf text = {0};
    format_time_range_ms(&text, 1.24, 1.262);
    assert_text(&text, "1.240 to 1.262 ms");
    format_time_range_ms(&text, 0.9, 1.1);
    assert_text(&text, "900.0 µs to 1.100 ms");
}

static void wall_times_carry_into_the_next_unit(void **state)
{
    (void)state;
    assert_formats(format_seconds, 0.42, "0.4s");
    assert_formats(format_seconds, 9.96, "10s");
    assert_formats(format_seconds, 59.6, "1m00s");
    assert_formats(format_seconds, 185, "3m05s");
    assert_formats(format_seconds, 3599.7, "1h00m");
    assert_formats(format_seconds, 4800, "1h20m");
    assert_formats(format_seconds, -1, "0.0s");
    assert_formats(format_seconds, INFINITY, "-");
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
    struct strbuf text = {0};
    format_text(&text, "é\033[2J\n\r\xc2\x9b\xff");
    assert_text(&text, "é\\x1b[2J\\n\\x0d\\xc2\\x9b\\xff");
}

static void tables_align_by_width_on_the_screen(void **state)
{
    (void)state;
    static const struct text_column COLUMNS[] = {{"name", ALIGN_LEFT, false},
                                                 {"time", ALIGN_RIGHT, false},
                                                 {"unused", ALIGN_LEFT, true},
                                                 {"note", ALIGN_LEFT, true}};
    static const char *const CELLS[][4] = {{"核", "2 µs", "", ""}, {"a\tb", "10.5 ms", "", "x"}};
    struct text_table table = {0};
    struct strbuf text = {0};
    for (size_t k = 0; k < COUNT_OF(COLUMNS); k++)
        text_table_add_column(&table, COLUMNS[k]);
    for (size_t row = 0; row < COUNT_OF(CELLS); row++) {
        struct strbuf *cells = text_table_add_row(&table);
        for (size_t k = 0; k < COUNT_OF(COLUMNS); k++)
            strbuf_puts(&cells[k], CELLS[row][k]);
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
