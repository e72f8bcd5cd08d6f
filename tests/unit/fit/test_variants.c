/* Which candidates become variants, and what the dispatch says that they lose. */
#include <math.h>

#include "choose/fit/losses.h"
#include "made_up.h"

/* Kind 0 is best at small sizes and kind 1 at large ones. The others are always behind. */
static const struct cost_recipe KINDS = {
    .names = {"n"},
    .parameters = {"KIND"},
    .size = "[10 * 2 ** i]",
    .configs = "[[0], [1], [2], [3]]",
    .cost = "[10 + 2 * n, 500 + n, 600 + 3 * n, 10.01 + 2 * n][KIND]",
    .size_count = 12,
};

/* A bit for each kind that is a variant. */
static unsigned fitted_kinds(struct made_up *made)
{
    const struct dispatch *dispatch = made_up_fit(made);
    unsigned kinds = 0;
    for (size_t k = 0; k < dispatch->variant_count; k++)
        kinds |= 1U << dispatch->variants[k].config->items->value.integer;
    return kinds;
}

static void only_variants_that_gain_are_taken(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made, KINDS);
    assert_int_equal(fitted_kinds(&made), 0x3);
    const struct dispatch *dispatch = &made.dispatch;
    assert_int_equal(dispatch->loss_count, 4);
    assert_float_equal(dispatch->variants[0].share, 0.5, 1e-6);
    double sum = 0, worst = (10 + 2 * 20480.0) / (500 + 20480) - 1;
    for (int n = 640; n <= 20480; n *= 2)
        sum += log((10 + 2.0 * n) / (500 + n));
    assert_float_equal(dispatch->losses[0].measured.mean, expm1(sum / 12), 1e-6);
    assert_float_equal(dispatch->losses[0].measured.worst, worst, 1e-6);
    assert_float_equal(dispatch->losses[0].measured.p95, worst, 1e-6);
    assert_float_equal(dispatch->losses[1].measured.worst, 0, 1e-6);
    assert_float_equal(dispatch->losses[1].unseen.worst, 0, 1e-6);
    made_up_release(&made);
}

static void weights_count(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made, KINDS);
    made.input.most_variants = 1;
    for (size_t k = 0; k < made.input.size_count; k++)
        made.sizes[k].weight = 0;
    assert_int_equal(fitted_kinds(&made), 0x1);
    assert_int_equal(made.dispatch.loss_count, 3);
    made.sizes[10].weight = made.sizes[11].weight = 1e308;
    assert_int_equal(fitted_kinds(&made), 0x2);
    assert_float_equal(made.dispatch.losses->measured.worst, 0, 1e-6);
    made_up_release(&made);
}

static void every_measured_size_is_served_if_it_can_be(void **state)
{
    (void)state;
    struct cost_recipe recipe = KINDS;
    recipe.cost =
        "inf if n == 20 or n == 10 and KIND != 2 else n * (100 if KIND == 2 else 1 + KIND)";
    struct made_up made;
    made_up_create(&made, recipe);
    made.sizes[0].weight = 0;
    assert_int_equal(fitted_kinds(&made), 0x5);
    assert_int_equal(made.dispatch.sizes[1].variant, DISPATCH_NO_VARIANT);
    made.input.most_variants = 1;
    assert_int_equal(fitted_kinds(&made), 0x4);
    made_up_release(&made);
}

static void a_probe_brings_in_a_variant_that_serves_it(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made, KINDS);
    static const bool SERVES[] = {false, false, true, false};
    for (size_t k = 0; k < COUNT_OF(SERVES); k++)
        made.candidates[k].serves = &SERVES[k];
    made.input.probes = &(const struct fit_probe){0.05};
    made.input.probe_count = 1;
    assert_int_equal(fitted_kinds(&made), 0x7);
    made.input.most_variants = 2;
    assert_int_equal(fitted_kinds(&made), 0x3);
    made_up_release(&made);
}

static void one_that_keeps_to_measured_sizes_has_no_estimate(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made, KINDS);
    made.candidates[1].keeps_to_measured_sizes = true;
    assert_int_equal(fitted_kinds(&made), 0x3);
    assert_int_equal(made.dispatch.estimate_count, 1);
    assert_int_equal(made_up_pick(&made, "[9999]")->items->value.integer, 0);
    assert_true(made.dispatch.sizes[11].loss == 0 && made.dispatch.sizes[11].unseen_loss > 0.9);
    for (size_t k = 0; k < made.input.candidate_count; k++)
        made.candidates[k].keeps_to_measured_sizes = true;
    assert_int_equal(fitted_kinds(&made), 0x3);
    assert_int_equal(made.dispatch.estimate_count, 0);
    made_up_release(&made);
}

static void nothing_has_passed(void **state)
{
    (void)state;
    struct cost_recipe recipe = KINDS;
    recipe.cost = "inf if KIND else nan";
    struct made_up made;
    made_up_create(&made, recipe);
    assert_int_equal(fitted_kinds(&made), 0);
    made_up_release(&made);
}

static const struct cost_recipe NOISE = {
    .names = {"a", "b"},
    .parameters = {"KIND"},
    .size = "[int(16 * 1000 ** u[0]), 10 * u[1] - 5]",
    .configs = "[[k] for k in range(6)]",
    .cost = "a",
    .size_count = 50,
    .noise = 0.1,
};

/* The least of six normal numbers lies 1.27 deviations below their mean, whatever a rule picks. */
static void unseen_losses_know_nothing_of_their_sizes(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made, NOISE);
    const struct dispatch *dispatch = made_up_fit(&made);
    assert_true(dispatch->losses[5].measured.mean < 0.05);
    for (size_t k = 0; k < dispatch->loss_count; k++)
        assert_float_equal(log1p(dispatch->losses[k].unseen.mean), 0.127, 0.035);
    made_up_release(&made);
}

static void only_a_steady_gain_at_held_out_sizes_is_clear(void **state)
{
    (void)state;
    static const double WEIGHTS[] = {0.2, 0.2, 0.2, 0.2, 0.2};
    static const double STEADY[] = {0.1, 0.1, 0.1, 0.1, NAN}, WORSE[] = {0.2, 0.15, 0.1, 0.2, 0};
    static const double ONCE_FAR_WORSE[] = {0.1, 0.1, 0.1, 2, 0.1};
    const struct fit_input input = {.size_count = COUNT_OF(WEIGHTS)};
    const struct fit_plan plan = {.input = &input, .weights = WEIGHTS};
    assert_true(losses_are_clearly_less(&plan, STEADY, WORSE));
    assert_false(losses_are_clearly_less(&plan, WORSE, STEADY));
    assert_false(losses_are_clearly_less(&plan, STEADY, STEADY));
    assert_false(losses_are_clearly_less(&plan, STEADY, ONCE_FAR_WORSE));
}

static void the_same_input_gives_the_same_dispatch(void **state)
{
    (void)state;
    struct made_up made;
    made_up_create(&made, NOISE);
    const struct dispatch *first = made_up_fit(&made);
    struct dispatch second;
    fit_dispatch(&made.input, &second);
    assert_int_equal(first->estimate_count, second.estimate_count);
    for (size_t k = 0; k < second.estimate_count; k++)
        assert_string_equal(first->estimates[k].cost, second.estimates[k].cost);
    assert_memory_equal(first->losses, second.losses, second.loss_count * sizeof *second.losses);
    dispatch_release(&second);
    made_up_release(&made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_variants_that_gain_are_taken),
        cmocka_unit_test(weights_count),
        cmocka_unit_test(every_measured_size_is_served_if_it_can_be),
        cmocka_unit_test(a_probe_brings_in_a_variant_that_serves_it),
        cmocka_unit_test(one_that_keeps_to_measured_sizes_has_no_estimate),
        cmocka_unit_test(nothing_has_passed),
        cmocka_unit_test(unseen_losses_know_nothing_of_their_sizes),
        cmocka_unit_test(only_a_steady_gain_at_held_out_sizes_is_clear),
        cmocka_unit_test(the_same_input_gives_the_same_dispatch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
