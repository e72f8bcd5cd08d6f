#include "unit/store/fixture.h"

#include "base/rng.h"

static int64_t add_costs(struct fixture *fixture, const char *config, const char *costs)
{
    struct measurement row = timed(config, 1);
    row.costs = parse(costs);
    row.objective = json_number_value(json_array_get(row.costs, 0));
    return add(fixture, row);
}

static void the_front_keeps_equals_and_drops_the_dominated(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add_costs(fixture, "{'K':1}", "[3,3]");
    add_costs(fixture, "{'K':2}", "[3,2]");
    add_costs(fixture, "{'K':3}", "[1,5]");
    add_costs(fixture, "{'K':4}", "[1,5]");
    add_costs(fixture, "{'K':5}", "[2,null]");
    assert_answer(fixture, "SELECT id, costs FROM pareto", "3|[1,5]; 4|[1,5]; 2|[3,2]");
    add(fixture, failed("{'K':2}", STATUS_CRASHED, NULL));
    assert_answer(fixture, "SELECT id FROM pareto", "3; 4; 1");
    fixture->revision.key.low = 2;
    begin(fixture);
    assert_answer(fixture, "SELECT id FROM pareto", "");
}

static void score_time_against_its_opposite(struct measurement *row, void *context)
{
    (void)context;
    row->objective = row->time_ms;
    row->costs = json_pack("[ff]", row->time_ms, -row->time_ms);
}

static void a_second_objective_makes_a_front_of_stored_rows(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    add(fixture, timed("{'K':1}", 2));
    add(fixture, timed("{'K':2}", 1));
    assert_answer(fixture, "SELECT id FROM pareto", "");
    fixture->revision.objective.digest.low = 2;
    fixture->revision.objective.score = score_time_against_its_opposite;
    begin(fixture);
    assert_answer(fixture, "SELECT id FROM pareto", "2; 1");
}

static void the_front_always_matches_its_definition(void **state)
{
    static const char DEFINITION[] =
        "WITH p AS MATERIALIZED (SELECT id, json_extract(costs, '$[0]') AS x,"
        " json_extract(costs, '$[1]') AS y, json_extract(costs, '$[2]') AS z FROM kt_measurement"
        " WHERE id IN (SELECT max(id) FROM measurements GROUP BY config))"
        " SELECT id FROM p WHERE NOT EXISTS (SELECT 1 FROM p AS q"
        " WHERE q.x <= p.x AND q.y <= p.y AND q.z <= p.z AND q.x + q.y + q.z < p.x + p.y + p.z)"
        " ORDER BY id";
    struct fixture *fixture = *state;
    struct rng rng = {5};
    begin(fixture);
    for (int step = 0; step < 300; step++) {
        struct measurement row = timed("{}", 1);
        set_config(&row, json_pack("{si}", "K", (int)rng_below(&rng, 25)));
        row.costs = json_array();
        for (int k = 0; k < 3; k++)
            json_array_append_new(row.costs, json_integer((json_int_t)rng_below(&rng, 6)));
        int64_t id = add(fixture, row);
        if (id > 10 && rng_below(&rng, 3) == 0)
            assert_true(
                store_retract(fixture->store, id - (int64_t)rng_below(&rng, 10), &fixture->error));
        char *expected = xstrdup(ask(fixture, DEFINITION));
        assert_answer(fixture, "SELECT id FROM pareto ORDER BY id", expected);
        free(expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(the_front_keeps_equals_and_drops_the_dominated),
        fixture_test(a_second_objective_makes_a_front_of_stored_rows),
        fixture_test(the_front_always_matches_its_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
