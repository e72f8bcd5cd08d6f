/* NAME_results: its name and its columns. */
#include "unit/store/fixture.h"

#include <stdio.h>

#define FIXED "backend; device; status; time_ms; measurement_id"
#define assert_columns(fixture, expected)                                                          \
    assert_answer(fixture, "SELECT name FROM pragma_table_info('saxpy_results')", expected)

static void columns_come_in_the_order_of_the_spec_with_real_types(void **state)
{
    struct fixture *fixture = *state;
    fixture->revision.parameters = (const char *[]){"Z", "T", "F", "R"};
    fixture->revision.parameter_count = 4;
    fixture->revision.metrics = (const char *[]){"rate"};
    fixture->revision.metric_count = 1;
    begin(fixture);
    assert_columns(fixture, "Z; T; F; R; n; rate; " FIXED);
    struct measurement row = timed("{'F':true,'R':0.5,'T':'64','Z':64}", 1);
    row.metrics = parse("{'registers':32,'rate':2.5}");
    add(fixture, row);
    assert_columns(fixture, "Z; T; F; R; n; rate; registers; " FIXED);
    assert_answer(fixture,
                  "SELECT typeof(Z), typeof(T), F, typeof(R), typeof(n), Z * rate, registers"
                  " FROM saxpy_results",
                  "integer|text|1|real|integer|160.0|32");
}

static void columns_are_those_of_every_revision_shown(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'OLD':1}", 1));
    fixture->revision.device = "Another GPU";
    begin(fixture);
    add(fixture, timed("{'NEW':2}", 1));
    assert_answer(fixture, "SELECT OLD, NEW FROM saxpy_results ORDER BY device", "NULL|2; 1|NULL");
    fixture->revision.device = "Big GPU";
    fixture->revision.key.low = 2;
    begin(fixture);
    assert_columns(fixture, "NEW; n; " FIXED);
}

static void unchanged_columns_leave_the_schema_alone(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'K':1}", 1));
    char *version = xstrdup(ask(fixture, "PRAGMA schema_version"));
    finish(fixture);
    begin(fixture);
    add(fixture, timed("{'K':2}", 1));
    assert_answer(fixture, "PRAGMA schema_version", version);
    free(version);
}

static void clashing_columns_get_a_suffix(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'N':1,'Status':2,'n_2':3,'TRUE':4}", 1));
    assert_columns(fixture, "N; Status_2; n_2; TRUE_2; n_3; " FIXED);
    assert_answer(fixture, "SELECT N, Status_2, n_2, TRUE_2, n_3, status FROM saxpy_results",
                  "1|2|3|4|8|ok");
}

static void any_text_can_name_a_column(void **state)
{
    struct fixture *fixture = *state;
    static const char *const NAMES[] = {
        "counter:dram__bytes_read.sum",
        "a\"b",
        "it's",
        "back\\slash",
        "x[0]",
        "new\nline",
        "größe",
        "%s",
        "",
        "select",
    };
    begin(fixture);
    struct measurement row = timed("{}", 1);
    row.metrics = json_object();
    for (size_t k = 0; k < COUNT_OF(NAMES); k++)
        json_object_set_new(row.metrics, NAMES[k], json_integer((json_int_t)k));
    add(fixture, row);
    assert_answer(fixture, "SELECT * FROM saxpy_results",
                  "8|0|1|2|3|4|5|6|7|8|9|cuda|Big GPU|ok|1.0|1");
    assert_answer(fixture, "SELECT `counter:dram__bytes_read.sum`, `a\"b` FROM saxpy_results",
                  "0|1");
}

static void any_text_can_name_a_spec(void **state)
{
    struct fixture *fixture = *state;
    static const char *const CASES[][2] = {
        {"gemm", "gemm_results"},
        {"GEMM", "GEMM_results_2"},
        {"Gemm", "Gemm_results_3"},
        {"SQLite", "_SQLite_results"},
        {"sqlite_x", "_sqlite_x_results"},
        {"mine", "mine_results_2"},
        {"w'\"); DROP VIEW best; --", "w'\"); DROP VIEW best; --_results"},
        {"bad\xff", "bad�_results"},
        {"", "_results"},
    };
    begin(fixture);
    ask(fixture, "CREATE TABLE mine_results AS SELECT 'kept'");
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        fixture->revision.name = CASES[k][0];
        begin(fixture);
        assert_true(try_add(fixture, (int)k));
    }
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        char sql[128];
        snprintf(sql, sizeof sql, "SELECT K = %zu FROM `%s`", k, CASES[k][1]);
        assert_answer(fixture, sql, "1");
    }
    assert_answer(fixture, "SELECT results_view FROM runs WHERE name = 'GEMM'", "GEMM_results_2");
    assert_answer(fixture, "SELECT count(*) FROM best", "9");
    assert_answer(fixture, "SELECT * FROM mine_results", "kept");
}

static void too_many_columns_lose_no_row(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    struct measurement row = timed("{}", 1);
    json_t *wide = json_object();
    for (int k = 0; k < 2100; k++) {
        char name[16];
        snprintf(name, sizeof name, "P%d", k);
        json_object_set_new(wide, name, json_integer(k));
    }
    set_config(&row, wide);
    add(fixture, row);
    assert_answer(fixture, "SELECT P7, status FROM saxpy_results", "7|ok");
    assert_answer(fixture, "SELECT json_extract(config, '$.P2099') FROM best", "2099");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(columns_come_in_the_order_of_the_spec_with_real_types),
        fixture_test(columns_are_those_of_every_revision_shown),
        fixture_test(unchanged_columns_leave_the_schema_alone),
        fixture_test(clashing_columns_get_a_suffix),
        fixture_test(any_text_can_name_a_column),
        fixture_test(any_text_can_name_a_spec),
        fixture_test(too_many_columns_lose_no_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
