#include "api/online/ledger.h"
#include "base/rng.h"
#include "unit/testing.h"

static void debt_is_worked_off_at_the_share(void **state)
{
    (void)state;
    struct ledger ledger = {0.1, .updated_at = 100};
    assert_true(ledger_delay(&ledger, 100) == 0);
    ledger_charge(&ledger, 101, 1);
    assert_float_equal(ledger_delay(&ledger, 101), 9, 1e-6);
    assert_float_equal(ledger_delay(&ledger, 108), 2, 1e-6);
    assert_true(ledger_delay(&ledger, 110.001) == 0);
}

static void idleness_saves_up_little(void **state)
{
    (void)state;
    struct ledger ledger = {0.1, .updated_at = 0};
    ledger_charge(&ledger, 3600, 0.5);
    assert_float_equal(ledger_delay(&ledger, 3600), 3.5, 1e-6);
}

static void a_whole_share_is_no_limit(void **state)
{
    (void)state;
    struct ledger ledger = {1, .updated_at = 0};
    ledger_charge(&ledger, 1, 50);
    assert_true(ledger_delay(&ledger, 1) == 0);
}

static void eager_work_takes_the_share_to_within_one_piece(void **state)
{
    (void)state;
    struct rng rng = {9};
    for (int round = 0; round < 50; round++) {
        double share = 0.01 + 0.9 * rng_uniform(&rng), longest = 0.5 * rng_uniform(&rng), now = 0;
        struct ledger ledger = {share, .updated_at = now};
        for (int k = 0; k < 500; k++) {
            double piece = longest * rng_uniform(&rng);
            now += ledger_delay(&ledger, now) + piece;
            ledger_charge(&ledger, now, piece);
            assert_true(ledger.spent <= share * now + longest + 1e-9);
            assert_true(ledger.spent >= share * now - 1e-9);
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
