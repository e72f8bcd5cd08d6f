#include "unit/store/fixture.h"

#include "output/printer.h"

static void add_two_winners(struct fixture *fixture)
{
    begin(fixture);
    add(fixture, timed("{'BLOCK':64}", 1.25));
    fixture->revision.name = "gemm";
    fixture->revision.backend = "opencl";
    fixture->revision.device = "100% CPU";
    fixture->revision.objective.text = "gflops";
    fixture->revision.objective.maximize = true;
    begin(fixture);
    struct measurement row = timed("{'TILE':8}", 20);
    row.objective = 51.6;
    add(fixture, row);
}

static json_t *winners(struct fixture *fixture, struct target_filter filter)
{
    json_t *rows = best_rows(fixture->store, filter, &fixture->error);
    assert_succeeds(rows, fixture->error);
    return rows;
}

static void filters_pick_winners(void **state)
{
    static const struct {
        struct target_filter filter;
        size_t count;
    } CASES[] = {
        {{0}, 2},
        {{.name = "gemm"}, 1},
        {{.name = "gem"}, 0},
        {{.backend = "CUDA"}, 1},
        {{.device = "big g"}, 1},
        {{.device = "%"}, 1},
        {{.name = "gemm", .backend = "cuda"}, 0},
    };
    add_two_winners(*state);
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        json_t *rows = winners(*state, CASES[k].filter);
        assert_int_equal(json_array_size(rows), CASES[k].count);
        json_decref(rows);
    }
}

static void json_columns_are_objects(void **state)
{
    add_two_winners(*state);
    json_t *rows = winners(*state, (struct target_filter){.name = "saxpy"});
    int block, n;
    double time_ms;
    assert_int_equal(json_unpack(rows, "[{s{si} s{si} s{} sf sn}]", "config", "BLOCK", &block,
                                 "problem", "n", &n, "metrics", "time_ms", &time_ms, "message"),
                     0);
    assert_true(block == 64 && n == 8 && time_ms == 1.25);
    json_decref(rows);
}

static void assert_table(struct fixture *fixture, const char *name, const char *expected)
{
    struct strbuf text = {0};
    assert_succeeds(print_winners(fixture->store, (struct target_filter){.name = name},
                                  &TEXT_PRINTER, &text, &fixture->error),
                    fixture->error);
    assert_string_equal(strbuf_text(&text), expected);
    strbuf_release(&text);
}

static void the_table_has_only_the_columns_in_use(void **state)
{
    add_two_winners(*state);
    assert_table(*state, NULL,
                 "name   backend  device    problem      time  objective     configuration\n"
                 "gemm   opencl   100% CPU  n=8      20.00 ms  gflops=51.60  TILE=8\n"
                 "saxpy  cuda     Big GPU   n=8      1.250 ms                BLOCK=64\n");
    assert_table(*state, "saxpy",
                 "name   backend  device   problem      time  configuration\n"
                 "saxpy  cuda     Big GPU  n=8      1.250 ms  BLOCK=64\n");
    assert_table(*state, "none", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(filters_pick_winners),
        fixture_test(json_columns_are_objects),
        fixture_test(the_table_has_only_the_columns_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
