#include <math.h>

#include "base/rng.h"
#include "search/auto/process.h"
#include "unit/testing.h"

enum { COUNT = 61, WIDTH = 5 };

/* Two coordinates, a label and a trend. Only the first coordinate matters. */
static const struct layout LAYOUT = {2, 1, 1, (const float[]){0.3F, 0.3F, 0.3F}};

struct sample {
    float points[COUNT][WIDTH], residuals[COUNT];
};

static struct sample draw(uint64_t seed)
{
    struct rng rng = {seed};
    struct sample sample = {0};
    for (size_t k = 0; k < COUNT; k++) {
        for (size_t place = 0; place < WIDTH - 1; place++)
            sample.points[k][place] =
                (float)(place == 2 ? (double)rng_below(&rng, 3) : rng_uniform(&rng));
        sample.residuals[k] = 2 * sinf(8 * sample.points[k][0]);
    }
    return sample;
}

static void fitting_finds_the_feature_that_matters(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct sample sample = draw(1);
    struct process process = process_make(&arena, LAYOUT);
    process_fit(&process, sample.points[0], sample.residuals, COUNT);
    assert_true(process.weights[0] > 10 * fmaxf(process.weights[1], process.weights[2]));
    arena_release(&arena);
}

static void points_without_a_value_change_no_prediction(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct sample sample = draw(2);
    struct process all = process_make(&arena, LAYOUT), known = process_make(&arena, LAYOUT);
    struct batch batch = batch_make(&arena, &LAYOUT);
    float residuals[COUNT], coefficients[COUNT], evidence[COUNT], predicted[BATCH];
    for (size_t k = 0; k < COUNT; k++) {
        process_add(&all, sample.points[k]);
        if (k % 4 == 0) {
            sample.residuals[k] = NAN;
            batch_put(&batch, &LAYOUT, k / 4, sample.points[k]);
        } else {
            residuals[known.count] = sample.residuals[k];
            process_add(&known, sample.points[k]);
        }
    }
    process_weigh(&known, residuals, coefficients);
    process_coefficients(&known, coefficients);
    process_weigh(&all, sample.residuals, evidence);
    batch_predict(&batch, &all, evidence, predicted);
    for (size_t k = 0; k < COUNT; k += 4) {
        float expected = process_predict(&known, coefficients, sample.points[k]);
        assert_true(fabsf(sample.residuals[k] - expected) < 1e-3F);
        assert_true(fabsf(predicted[k / 4] - expected) < 1e-3F);
        assert_true(batch.variance[k / 4] > 0 && batch.variance[k / 4] < all.noise);
    }
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fitting_finds_the_feature_that_matters),
        cmocka_unit_test(points_without_a_value_change_no_prediction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
