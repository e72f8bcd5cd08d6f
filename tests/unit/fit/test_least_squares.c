#include <math.h>

#include "base/rng.h"
#include "choose/fit/least_squares.h"
#include "unit/testing.h"

enum { ROWS = 30, COLUMNS = 12 };

/* At the optimum no column points along the errors, and those in use are square to them. */
static void the_solution_is_optimal(void **state)
{
    (void)state;
    struct rng rng = {1};
    for (int round = 0; round < 50; round++) {
        double matrix[COLUMNS][ROWS], target[ROWS], errors[ROWS], coefficients[COLUMNS];
        for (size_t row = 0; row < ROWS; row++) {
            errors[row] = target[row] = rng_uniform(&rng);
            matrix[0][row] = 0;
            for (size_t k = 1; k < COLUMNS; k++)
                matrix[k][row] =
                    k == 2 ? 3 * matrix[1][row] : rng_uniform(&rng) * pow(10, (double)k);
        }
        struct arena scratch = {0};
        struct squares squares = {.row_count = ROWS,
                                  .column_count = COLUMNS,
                                  .matrix = (double *)matrix,
                                  .target = target};
        double sum = squares_solve(&scratch, &squares, coefficients);
        arena_release(&scratch);
        for (size_t k = 0; k < COLUMNS; k++)
            for (size_t row = 0; row < ROWS; row++)
                errors[row] -= coefficients[k] * matrix[k][row];
        assert_float_equal(sum, dot_product(errors, errors, ROWS), 1e-5);
        for (size_t k = 1; k < COLUMNS; k++) {
            double slope = dot_product(errors, matrix[k], ROWS) /
                           sqrt(dot_product(matrix[k], matrix[k], ROWS));
            assert_true(coefficients[k] >= 0 && slope < 1e-4);
            assert_true(coefficients[k] == 0 || slope > -1e-4);
        }
    }
}

static void the_weakest_columns_go(void **state)
{
    (void)state;
    static const double MATRIX[] = {1, 0, 0, 0, 1, 0, 0, 0, 1}, TARGET[] = {1, 3, 0.1};
    struct arena scratch = {0};
    double coefficients[3];
    struct squares squares = {3, 3, MATRIX, TARGET, .most_columns = 3, .least_gain = 0.02};
    assert_float_equal(squares_solve(&scratch, &squares, coefficients), 0.01, 1e-6);
    squares.most_columns = 1;
    assert_float_equal(squares_solve(&scratch, &squares, coefficients), 1.01, 1e-6);
    assert_float_equal(coefficients[1], 3, 1e-6);
    arena_release(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_solution_is_optimal),
        cmocka_unit_test(the_weakest_columns_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
