/* Searches that wait for their compilers, on a simulated clock. */
#include "unit/testing.h"

#include <sqlite3.h>
#include <unistd.h>

#include "base/file.h"
#include "unit/tune/simulation.h"

enum { SIDE = 24, POINTS = SIDE * SIDE, COMPILERS = 6, EVALUATIONS = 60, MOST_DEVICES = 3 };

static const double QUICK_MS = 500, VERY_SLOW_SECONDS = 100;

/* The run time is least at X = 13 and Y = 6. */
struct world {
    struct simulation devices[MOST_DEVICES];
    size_t device_count;
    struct engine_options options;
    struct engine_state state;

    double ms_for_each_y; /* that compiling takes besides */
    size_t
        slow_turn; /* the configuration, counted from 1 as they are proposed, that is very slow */
    int slow_point;
    bool has_failures; /* a third of the configurations */
    double run_seconds;

    bool is_proposed[POINTS];
    size_t proposed;
    struct value values[SIDE];
    struct axis axes[2];
    struct space *space;
    char folder[32];
    char *database;
};

static void measure(struct measurement *row, void *context)
{
    struct world *world = context;
    int x = (int)config_get(row->config, "X").integer,
        y = (int)config_get(row->config, "Y").integer;
    int point = x * SIDE + y;
    if (!world->is_proposed[point] && ++world->proposed == world->slow_turn)
        world->slow_point = point;
    world->is_proposed[point] = true;
    row->compile_ms =
        point == world->slow_point ? 1000 * VERY_SLOW_SECONDS : QUICK_MS + y * world->ms_for_each_y;
    bool fails = world->has_failures && point % 3 == 2;
    row->status = fails ? STATUS_WRONG_RESULT : STATUS_OK;
    row->time_ms = fails ? NAN : 0.1 + 0.01 * hypot(x - 13, 1.1 * (y - 6));
    row->message = fails ? xstrdup("scripted") : NULL;
}

static void score(struct measurement *row, void *context)
{
    (void)context;
    row->objective = row->time_ms;
}

static int set_up(void **state)
{
    static const char *const PARAMETERS[] = {"X", "Y"};
    struct world *world = *state = xmalloc(sizeof *world);
    *world = (struct world){.device_count = 1,
                            .slow_point = -1,
                            .run_seconds = 0.005,
                            .folder = "/tmp/ktune-test-XXXXXX"};
    uint32_t points[2 * POINTS];
    for (size_t k = 0; k < POINTS; k++) {
        points[2 * k] = (uint32_t)(k / SIDE);
        points[2 * k + 1] = (uint32_t)(k % SIDE);
        world->values[k % SIDE] = value_int((int64_t)(k % SIDE));
    }
    for (size_t k = 0; k < 2; k++)
        world->axes[k] = (struct axis){PARAMETERS[k], world->values, SIDE, 0};
    struct error error;
    world->space = space_from_rows(world->axes, 2, points, POINTS, &error);
    world->database = path_join(mkdtemp(world->folder) ? world->folder : "/", "ktune.db");
    world->options = (struct engine_options){
        world->space,
        {"time_ms", .score = score},
        {EVALUATIONS, .target = NAN},
        {"auto", .seed = 1},
        .revision = {.name = "spec",
                     .backend = "cuda",
                     .device = "simulated",
                     .parameters = PARAMETERS,
                     .parameter_count = 2},
        .command = "",
    };
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    folder_remove(world->folder);
    space_free(world->space);
    free(world->database);
    free(world);
    return 0;
}

static void tune(struct world *world)
{
    struct error error;
    for (size_t k = 0; k < world->device_count; k++) {
        simulation_open(&world->devices[k], COMPILERS, measure, world);
        world->devices[k].run_seconds = world->run_seconds;
    }
    assert_succeeds(world->options.store = store_open(world->database, STORE_WRITE, &error), error);
    assert_succeeds(
        simulation_run(world->devices, world->device_count, world->options, &world->state, &error),
        error);
    store_close(world->options.store);
}

/* Of the search's rows. */
static int count_rows(const struct world *world, const char *condition)
{
    sqlite3 *database;
    sqlite3_stmt *statement;
    char *query =
        xasprintf("SELECT count(*) FROM measurements WHERE phase = 'search' AND %s", condition);
    assert_int_equal(sqlite3_open(world->database, &database), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(database, query, -1, &statement, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    int count = sqlite3_column_int(statement, 0);
    sqlite3_finalize(statement);
    sqlite3_close(database);
    free(query);
    return count;
}

static const char IS_OPTIMUM[] =
    "json_extract(config, '$.X') = 13 AND json_extract(config, '$.Y') = 6";

static void a_straggler_is_dropped_and_the_count_holds(void **state)
{
    struct world *world = *state;
    world->slow_turn = 3;
    tune(world);
    assert_true(simulated_seconds < 10);
    assert_int_equal(count_rows(world, "status = 'ok'"), EVALUATIONS);
    assert_int_equal(count_rows(world, "1"), EVALUATIONS);
    assert_int_equal(count_rows(world, IS_OPTIMUM), 1);

    tune(world);
    assert_int_equal(world->state.measured, 0);
    world->options.budget.evaluations = POINTS;
    tune(world);
    assert_int_equal(count_rows(world, "1"), POINTS);
    assert_true(simulated_seconds >= VERY_SLOW_SECONDS);
}

static void the_count_holds_with_failures_and_several_devices(void **state)
{
    struct world *world = *state;
    world->has_failures = true;
    world->ms_for_each_y = 300;
    size_t spares = 0;
    for (size_t run = 0; run < 9; run++) {
        world->device_count = 1 + run % MOST_DEVICES;
        world->options.budget.evaluations = 30 * (run + 1);
        tune(world);
        assert_int_equal(world->state.measured, 30);
        assert_int_equal(count_rows(world, "1"), world->options.budget.evaluations);
        for (size_t k = 0; k < world->device_count; k++)
            spares += world->devices[k].submitted;
        spares -= world->state.measured;
    }
    assert_true(spares > 20);
}

static void a_promising_straggler_is_waited_for(void **state)
{
    struct world *world = *state;
    world->slow_point = 13 * SIDE + 6;
    tune(world);
    assert_int_equal(count_rows(world, IS_OPTIMUM), 1);
    assert_int_equal(count_rows(world, "1"), EVALUATIONS);
    assert_true(world->devices->measured <= EVALUATIONS + COMPILERS + 2);
}

static void a_search_without_a_budget_ends_without_its_straggler(void **state)
{
    struct world *world = *state;
    world->options.budget = (struct budget){.target = NAN};
    world->slow_turn = 150;
    tune(world);
    assert_true(world->state.measured > 200);
    assert_true(simulated_seconds < VERY_SLOW_SECONDS / 2);
}

static void alike_compiles_get_no_spares(void **state)
{
    struct world *world = *state;
    tune(world);
    assert_int_equal(world->devices->submitted, EVALUATIONS);
}

static void a_busy_device_gets_no_spares(void **state)
{
    struct world *world = *state;
    world->run_seconds = 20;
    world->options.budget.evaluations = COMPILERS + 1;
    tune(world);
    assert_int_equal(world->devices->submitted, COMPILERS + 1);
}

static void a_fixed_order_loses_no_configuration(void **state)
{
    struct world *world = *state;
    world->options.searcher.searcher = "random";
    world->device_count = 2;
    world->slow_turn = 3;
    tune(world);
    assert_int_equal(world->proposed, EVALUATIONS);
    assert_int_equal(count_rows(world, "1"), EVALUATIONS);
    assert_true(simulated_seconds >= VERY_SLOW_SECONDS);
}

/* With equal compiles, half of the last 50 would lie on either side of the optimum. */
static void late_proposals_compile_quickly_and_a_slow_optimum_is_still_found(void **state)
{
    struct world *world = *state;
    world->options.budget.evaluations = 150;
    world->ms_for_each_y = 500;
    tune(world);
    assert_int_equal(count_rows(world, IS_OPTIMUM), 1);
    int slower = count_rows(world, "id > 100 AND json_extract(config, '$.Y') > 6");
    assert_in_range(slower, 1, 50 / 3);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_straggler_is_dropped_and_the_count_holds),
        TEST(the_count_holds_with_failures_and_several_devices),
        TEST(a_promising_straggler_is_waited_for),
        TEST(a_search_without_a_budget_ends_without_its_straggler),
        TEST(alike_compiles_get_no_spares),
        TEST(a_busy_device_gets_no_spares),
        TEST(a_fixed_order_loses_no_configuration),
        TEST(late_proposals_compile_quickly_and_a_slow_optimum_is_still_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
