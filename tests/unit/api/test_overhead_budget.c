#include "api/online/overhead_budget.h"
#include "base/rng.h"
#include "unit/testing.h"

static void debt_is_worked_off_at_the_share(void **state)
{
    (void)state;
    struct overhead_budget overhead = {0.1, .updated_at = 100};
    assert_true(overhead_delay(&overhead, 100) == 0);
    overhead_charge(&overhead, 101, 1);
    assert_float_equal(overhead_delay(&overhead, 101), 9, 1e-6);
    assert_float_equal(overhead_delay(&overhead, 108), 2, 1e-6);
    assert_true(overhead_delay(&overhead, 110.001) == 0);
}

static void idleness_saves_up_little(void **state)
{
    (void)state;
    struct overhead_budget overhead = {0.1, .updated_at = 0};
    overhead_charge(&overhead, 3600, 0.5);
    assert_float_equal(overhead_delay(&overhead, 3600), 3.5, 1e-6);
}

static void a_whole_share_is_no_limit(void **state)
{
    (void)state;
    struct overhead_budget overhead = {1, .updated_at = 0};
    overhead_charge(&overhead, 1, 50);
    assert_true(overhead_delay(&overhead, 1) == 0);
}

static void eager_work_takes_the_share_to_within_one_piece(void **state)
{
    (void)state;
    struct rng rng = {9};
    for (int round = 0; round < 50; round++) {
        double share = 0.01 + 0.9 * rng_uniform(&rng), longest = 0.5 * rng_uniform(&rng), now = 0;
        struct overhead_budget overhead = {share, .updated_at = now};
        for (int k = 0; k < 500; k++) {
            double piece = longest * rng_uniform(&rng);
            now += overhead_delay(&overhead, now) + piece;
            overhead_charge(&overhead, now, piece);
            assert_true(overhead.spent <= share * now + longest + 1e-9);
            assert_true(overhead.spent >= share * now - 1e-9);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(debt_is_worked_off_at_the_share),
        cmocka_unit_test(idleness_saves_up_little),
        cmocka_unit_test(a_whole_share_is_no_limit),
        cmocka_unit_test(eager_work_takes_the_share_to_within_one_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
