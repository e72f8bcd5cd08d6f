#include "unit/store/fixture.h"

#include <math.h>

#include "base/rng.h"
#include "output/importance.h"

enum { A, B, C, PARAMETER_COUNT };

/* Draws the three parameters of row `index`, and gives the logarithm of its time. */
typedef double draw_row(struct rng *rng, size_t index, int values[PARAMETER_COUNT]);

static bool estimate(struct fixture *fixture, size_t count, draw_row *draw,
                     double shares[PARAMETER_COUNT])
{
    struct rng rng = {7};
    struct measurement *rows = xcalloc(count, sizeof *rows);
    for (size_t k = 0; k < count; k++) {
        int values[PARAMETER_COUNT];
        rows[k] = timed("{}", exp(draw(&rng, k, values)));
        set_config(&rows[k],
                   json_pack("{si si si}", "A", values[A], "B", values[B], "C", values[C]));
    }
    fixture->revision.parameter_count = 0;
    begin(fixture);
    struct error *error = &fixture->error;
    assert_succeeds(
        store_add(fixture->store, fixture->run, fixture->revision_id, NULL, rows, count, error),
        *error);
    measurements_free(rows, count);
    struct arena arena = {0};
    struct result result;
    struct row_columns columns = {0};
    assert_succeeds(result_read(&arena, fixture->store, fixture->revision_id, &result, error) &&
                        row_columns_read(&result, &columns, error),
                    *error);
    assert_int_equal(columns.parameter_names.count, PARAMETER_COUNT);
    bool known = importance_estimate(&columns, shares);
    row_columns_release(&columns);
    arena_release(&arena);
    return known;
}

static void assert_shares(struct fixture *fixture, size_t count, draw_row *draw,
                          const double wanted[PARAMETER_COUNT], double margin)
{
    double shares[PARAMETER_COUNT] = {0};
    assert_true(estimate(fixture, count, draw, shares));
    for (int k = 0; k < PARAMETER_COUNT; k++)
        require(fabs(shares[k] - wanted[k]) <= margin, "the share of %c is %.3f, not %.3f", 'A' + k,
                shares[k], wanted[k]);
}

static void draw_grid(size_t index, int values[PARAMETER_COUNT])
{
    values[A] = (int)(index % 4);
    values[B] = (int)(index / 4 % 4);
    values[C] = (int)(index / 16);
}

static double additive(struct rng *rng, size_t index, int values[PARAMETER_COUNT])
{
    (void)rng;
    draw_grid(index, values);
    return 2 * values[A] + values[B];
}

static void a_full_grid_gives_the_shares_of_variance(void **state)
{
    assert_shares(*state, 320, additive, (double[]){0.8, 0.2, 0}, 0.02);
}

static double interacting(struct rng *rng, size_t index, int values[PARAMETER_COUNT])
{
    (void)rng;
    draw_grid(index, values);
    return values[A] == values[B];
}

static void parameters_that_only_act_together_share_the_credit(void **state)
{
    assert_shares(*state, 320, interacting, (double[]){0.5, 0.5, 0}, 0.1);
}

static double constrained(struct rng *rng, size_t index, int values[PARAMETER_COUNT])
{
    values[A] = (int)rng_below(rng, 8);
    values[B] = values[A] + (int)rng_below(rng, 3);
    values[C] = (int)index;
    return values[A];
}

static void following_another_through_a_constraint_earns_nothing(void **state)
{
    assert_shares(*state, 400, constrained, (double[]){1, 0, 0}, 0.02);
}

static double greedy(struct rng *rng, size_t index, int values[PARAMETER_COUNT])
{
    bool near_the_best = rng_below(rng, 10) < 8;
    values[A] = near_the_best ? 0 : (int)rng_below(rng, 4);
    values[B] = near_the_best ? 0 : (int)rng_below(rng, 4);
    values[C] = (int)index;
    return values[A];
}

static void being_sampled_beside_the_best_earns_nothing(void **state)
{
    assert_shares(*state, 400, greedy, (double[]){1, 0, 0}, 0.02);
}

static double noisy(struct rng *rng, size_t index, int values[PARAMETER_COUNT])
{
    values[A] = (int)rng_below(rng, 2);
    values[B] = (int)rng_below(rng, 50);
    values[C] = (int)index;
    return 2 * values[A] + rng_normal(rng);
}

static void noise_goes_to_no_parameter_however_many_its_values(void **state)
{
    assert_shares(*state, 1000, noisy, (double[]){0.5, 0, 0}, 0.04);
}

static void too_few_rows_give_no_shares(void **state)
{
    double shares[PARAMETER_COUNT];
    assert_false(estimate(*state, 7, additive, shares));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_full_grid_gives_the_shares_of_variance),
        fixture_test(parameters_that_only_act_together_share_the_credit),
        fixture_test(following_another_through_a_constraint_earns_nothing),
        fixture_test(being_sampled_beside_the_best_earns_nothing),
        fixture_test(noise_goes_to_no_parameter_however_many_its_values),
        fixture_test(too_few_rows_give_no_shares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
