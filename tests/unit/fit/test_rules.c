/* What the estimates pick at sizes that were never measured. */
#include <math.h>

#include "made_up.h"

#define assert_loses_under(made, size, most)                                                       \
    do {                                                                                           \
        double loss = made_up_loss(made, size);                                                    \
        require(loss < (most), "it loses %g, with %s", loss, (made)->dispatch.estimates->cost);    \
    } while (0)

#define TWO_SIZES "[int(64 * 64 ** u[0]), int(64 * 32 ** u[1])]"
#define ONE_SIZE "[int(16 * 1000 ** u[0])]"

static const struct cost_recipe TILES = {
    .names = {"m", "k"},
    .parameters = {"TILE", "DEPTH"},
    .size = TWO_SIZES,
    .configs = "[[t, d] for t in [8, 16, 32, 64] for d in [8, 64]]",
    .cost = "100 + ceil_div(ceil_div(m, TILE), 20) * ceil_div(k, DEPTH) * (DEPTH + 4) * (TILE + 8)",
    .size_count = 40,
    .noise = 0.01,
    .compute_units = 20,
};

#define SPEC_START                                                                                 \
    "problem: {m: {from: 1, to: 9999}, k: {from: 1, to: 9999}}\n"                                  \
    "parameters: {TILE: [8], DEPTH: [8]}\n"

static void waves_come_from_the_spec(void **state)
{
    (void)state;
    static const char *const LAUNCHES[] = {"block: 1, grid: m / TILE",
                                           "block: [1, TILE], threads: [1, m]"};
    for (size_t k = 0; k < COUNT_OF(LAUNCHES); k++) {
        struct cost_recipe recipe = TILES;
        char *spec = xasprintf(SPEC_START "kernels: {k: {source: k.cl, %s}}", LAUNCHES[k]);
        recipe.spec = spec;
        struct made_up made;
        made_up_create(&made, recipe);
        assert_estimates_hold(made_up_fit(&made), "waves = ceil_div(blocks, 20)");
        assert_loses_under(&made, TWO_SIZES, 0.003);
        assert_loses_under(&made, "[int(1e4 * 1e5 ** u[0]), int(1e4 * 1e5 ** u[1])]", 0.01);
        assert_loses_under(&made, "[1 + i % 7, 1 + i % 5]", 0.1);
        made_up_release(&made);
        free(spec);
    }
}

static void waves_are_found_without_a_spec(void **state)
{
    (void)state;
    struct cost_recipe recipe = TILES;
    recipe.names[0] = "row count", recipe.names[1] = "steps";
    recipe.cost = "100 + ceil_div(ceil_div(_row_20count, TILE), 20) * steps * (TILE + 8)";
    struct made_up made;
    made_up_create(&made, recipe);
    assert_estimates_hold(made_up_fit(&made), "waves = ceil_div(blocks, 20)");
    assert_loses_under(&made, TWO_SIZES, 0.003);
    made_up_release(&made);
}

static void blocks_may_share_the_steps_and_clusters_leave_units_idle(void **state)
{
    (void)state;
#define SPLITS "max(1, min(8, 60 // ceil_div(m, TILE)))"
    struct cost_recipe recipe = TILES;
    recipe.spec = SPEC_START "derived: {splits: '" SPLITS "'}\n"
                             "kernels: {k: {source: k.cu, block: 1, grid: [m / TILE, splits],\n"
                             "              cluster: [1, splits]}}";
    recipe.cost = "100 + ceil_div(ceil_div(m, TILE) * " SPLITS ", 20 if " SPLITS
                  " < 3 else 18 if " SPLITS " < 5 else 16)"
                  " * ceil_div(ceil_div(k, DEPTH), " SPLITS ") * (DEPTH + 4) * (TILE + 8)";
    struct made_up made;
    made_up_create(&made, recipe);
    assert_estimates_hold(made_up_fit(&made), "ceil_div(blocks, 20 if parts <= 2 else 18 if");
    assert_loses_under(&made, TWO_SIZES, 0.003);
    made_up_release(&made);
}

static void each_timed_launch_counts_where_it_is_made(void **state)
{
    (void)state;
    struct cost_recipe recipe = TILES;
    recipe.spec = SPEC_START "kernels: {a: {source: k.cl, block: 1, grid: m / TILE},\n"
                             "          b: {source: k.cl, block: 1, grid: k / 3}}\n"
                             "steps:\n"
                             "  - launch: a\n"
                             "  - {if: DEPTH > 8, then: [{if: m % 3 == 1, then: [{launch: b}]}]}";
    recipe.cost = "100 + ceil_div(ceil_div(m, TILE), 20) * (TILE + 8) * (2 if DEPTH > 8 else 5)"
                  " + (20 * ceil_div(k, 60) if DEPTH > 8 and m % 3 == 1 else 0)";
    struct made_up made;
    made_up_create(&made, recipe);
    const struct dispatch *dispatch = made_up_fit(&made);
    for (size_t k = 0; k < dispatch->estimate_count; k++) {
        const struct dispatch_estimate *estimate = &dispatch->estimates[k];
        assert_int_equal(strstr(estimate->cost, "ceil_div(k, 3) if (m % 3 == 1) else 0") != NULL,
                         config_get(dispatch->variants[estimate->variant].config, "DEPTH").integer >
                             8);
    }
    assert_loses_under(&made, TWO_SIZES, 0.003);
    made_up_release(&made);
}

static void a_grid_without_a_form_in_c_is_found_from_the_costs(void **state)
{
    (void)state;
    struct cost_recipe recipe = TILES;
    recipe.spec =
        SPEC_START "kernels: {k: {source: k.cl, block: 1, grid: 'len(range(0, m, TILE))'}}";
    struct made_up made;
    made_up_create(&made, recipe);
    made_up_fit(&made);
    assert_loses_under(&made, TWO_SIZES, 0.003);
    made_up_release(&made);
}

static void caches_alignment_and_switches_get_conditions(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(
        &made, (struct cost_recipe){
                   .names = {"w", "h", "flag"},
                   .parameters = {"KIND"},
                   .size = "[int(64 * 64 ** u[0]), int(64 * 64 ** u[1]), int(2 * u[2])]",
                   .configs = "[[0], [1], [2], [3]]",
                   .cost = "(5000 + w * h) * (3 if w * h > 1e6 else 1) * [1.3, 2 if w % 2 else 1.2,"
                           " 2 if w * h > 1e5 else 1, 1.1 if flag else 2][KIND]",
                   .size_count = 80,
                   .noise = 0.01,
               });
    assert_int_equal(made_up_fit(&made)->variant_count, 4);
    assert_loses_under(&made, made.recipe.size, 0.02);
    made_up_release(&made);
}

static void costs_without_a_model_go_by_the_nearest_size(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made, (struct cost_recipe){
                              .names = {"n"},
                              .parameters = {"KIND"},
                              .size = "[int(16 * 1000 ** (i / 59))]",
                              .configs = "[[0], [1], [2]]",
                              .cost = "n * (2 + sin(4 * log(n) + 2 * KIND))",
                              .size_count = 60,
                          });
    assert_estimates_hold(made_up_fit(&made), "min(");
    assert_loses_under(&made, ONE_SIZE, 0.02);
    made_up_release(&made);
}

static void few_sizes_give_a_sensible_rule(void **state)
{
    (void)state;
    for (size_t count = 1; count <= 6; count++) {
        struct made_up made;
        made_up_create(&made, (struct cost_recipe){
                                  .names = {"n"},
                                  .parameters = {"START"},
                                  .size = "[[10, 100000, 30, 9000, 100, 3000][i]]",
                                  .configs = "[[10], [500]]",
                                  .cost = "START + n * (2 if START == 10 else 1)",
                                  .size_count = count,
                              });
        const struct dispatch *dispatch = made_up_fit(&made);
        assert_int_equal(dispatch->variant_count, count == 1 ? 1 : 2);
        assert_int_equal(isnan(dispatch->losses->unseen.mean) != 0, count < 5);
        assert_int_equal(made_up_pick(&made, "[1]")->items->value.integer, 10);
        assert_int_equal(made_up_pick(&made, "[50]")->items->value.integer, 10);
        assert_int_equal(made_up_pick(&made, "[2 ** 60]")->items->value.integer,
                         count == 1 ? 10 : 500);
        made_up_release(&made);
    }
}

static void each_text_has_its_own_estimates(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made,
                   (struct cost_recipe){
                       .names = {"n", "layout"},
                       .parameters = {"START"},
                       .size = "[int(16 * 1000 ** u[0]), ['rows', 'columns', 'tiles'][i % 3]]",
                       .configs = "[[10], [500]]",
                       .cost = "inf if layout == 'tiles' and START == 10 else"
                               " START + n * (2 if (START == 10) == (layout == 'rows') else 1)",
                       .size_count = 36,
                   });
    const struct dispatch *dispatch = made_up_fit(&made);
    assert_int_equal(dispatch->variant_count, 2);
    assert_int_equal(dispatch->estimate_count, 5);
    assert_loses_under(&made, made.recipe.size, 0.01);
    made_up_release(&made);
}

static void a_variant_has_no_estimate_for_a_boolean_that_it_never_ran_with(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made, (struct cost_recipe){
                              .names = {"n", "flag"},
                              .parameters = {"KIND"},
                              .size = "[100 * (i + 1), i % 2 == 1]",
                              .configs = "[[0], [1]]",
                              .cost = "2 * n if KIND else nan if flag else n",
                              .size_count = 12,
                          });
    assert_int_equal(made_up_fit(&made)->estimate_count, 3);
    assert_int_equal(made_up_pick(&made, "[150, false]")->items->value.integer, 0);
    assert_int_equal(made_up_pick(&made, "[150, true]")->items->value.integer, 1);
    made_up_release(&made);
}

static void costs_may_be_missing(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made, TILES);
    for (size_t k = 0; k < made.input.candidate_count; k++)
        for (size_t size = 0; size < made.input.size_count; size++)
            if (k ? rng_uniform(&made.rng) < 0.3 : size > 1)
                ((double *)made.candidates[k].costs)[size] = NAN;
    made_up_fit(&made);
    assert_loses_under(&made, TWO_SIZES, 0.02);
    made_up_release(&made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waves_come_from_the_spec),
        cmocka_unit_test(waves_are_found_without_a_spec),
        cmocka_unit_test(blocks_may_share_the_steps_and_clusters_leave_units_idle),
        cmocka_unit_test(each_timed_launch_counts_where_it_is_made),
        cmocka_unit_test(a_grid_without_a_form_in_c_is_found_from_the_costs),
        cmocka_unit_test(caches_alignment_and_switches_get_conditions),
        cmocka_unit_test(costs_without_a_model_go_by_the_nearest_size),
        cmocka_unit_test(few_sizes_give_a_sensible_rule),
        cmocka_unit_test(each_text_has_its_own_estimates),
        cmocka_unit_test(a_variant_has_no_estimate_for_a_boolean_that_it_never_ran_with),
        cmocka_unit_test(costs_may_be_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
