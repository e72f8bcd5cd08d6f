/* Integers past int64_t. The expected values are Python's. */
#include "fixture.h"

static const char *outcome_of(struct fixture *fixture, const struct expr *expr)
{
    struct value value;
    return expr_eval_wide(expr, fixture->slots, &fixture->arena, &value, &fixture->error)
               ? fixture_print(fixture, value)
               : fixture->error.message;
}

static void data_is_exact_to_128_bits(void **state)
{
    static const struct example EXAMPLES[] = {
        {"(2**64 - i) * 0x9E3779B97F4A7C15 % 2**64", "2691343689449507777"},
        {"(2**64 - i) * (2**64 - 1) >> 64", "18446744073709551612"},
        {"((2**64 - i) * 0xBF58476D1CE4E5B9 + n) & 0xFFFFFFFFFFFFFFFF", "13976685841659023125"},
        {"(2**64 - i) ^ (2**64 - i) >> 31", "18446744065119617026"},
        {"(i << 63 | 1) % 2**64", "9223372036854775809"},
        {"~i & 2**64 - 1", "18446744073709551612"},
        {"-(2**70) // i", "-393530540239137101142"},
        {"-(2**70) % i", "2"},
        {"2**70 % -i", "-2"},
        {"(-(2**70) - 1) >> 69", "-3"},
        {"-(2**70) | i", "-1180591620717411303421"},
        {"-(2**70) ^ -i", "1180591620717411303421"},
        {"2**64 - 2**64 - i", "-3"},
        {"-(2**63) - 1", "-9223372036854775809"},
        {"sum((2**64 - k) * i for k in range(n)) % 2**64", "18446744073709545568"},
        {"max([2**64 + k for k in range(i)])", "18446744073709551618"},
        {"[2**64 - 1 < 2.0**64, 2**64 == 2.0**64, -(2**64) < i]", "[True, True, True]"},
        {"2**64 - 1 in [2**64 - 2, -1]", "False"},
        {"2**63 / 2**64", "0.5"},
        {"int(1e19) + floor(2**64 - 1)", "28446744073709551615"},
        {"abs(-(2**64))", "18446744073709551616"},
        {"pow(i, 2**64 - 1, 2**64 - 59)", "17268082312041408519"},
        {"ceil_div(2**64 - 1, 2)", "9223372036854775808"},
        {"1 if 2**64 else 0", "1"},
    };
    struct fixture *fixture = *state;
    const bool varying[SLOT_COUNT] = {[SLOT_I] = true};
    for (size_t k = 0; k < COUNT_OF(EXAMPLES); k++) {
        const struct expr *expr = fixture_parse(fixture, EXAMPLES[k].text);
        assert_string_equal(outcome_of(fixture, expr), EXAMPLES[k].outcome);
        expr = expr_specialize_wide(&fixture->arena, expr, fixture->slots, varying);
        assert_string_equal(outcome_of(fixture, expr), EXAMPLES[k].outcome);
    }
}

static void what_cannot_be_exact_is_refused(void **state)
{
    static const struct example EXAMPLES[] = {
        {"2**64 * 2**64", "does not fit in 128 bits"},
        {"1 << 128", "does not fit in 128 bits"},
        {"2**127 + 2**127", "does not fit in 128 bits"},
        {"~(2**127 - 1 + 2**127)", "does not fit in 128 bits"},
        {"2**64 % 0", "division by zero"},
        {"2**64 >> -1", "negative count"},
        {"gcd(2**64, 2)", "overflow"},
        {"x[2**64]", "overflow"},
    };
    for (size_t k = 0; k < COUNT_OF(EXAMPLES); k++) {
        const char *got = outcome_of(*state, fixture_parse(*state, EXAMPLES[k].text));
        assert_contains(got, EXAMPLES[k].outcome);
    }
}

static void other_expressions_read_large_integers_but_make_none(void **state)
{
    static const struct example VALUES[] = {
        {"0xFFFFFFFFFFFFFFFF", "18446744073709551615"},
        {"[0xF000000000000000 >> 60, 0xF000000000000000 > n]", "[15, True]"},
    };
    static const struct example FAILURES[] = {{"0xFFFFFFFFFFFFFFFF - 1", "overflow"}};
    EXPECT_VALUES(*state, VALUES);
    EXPECT_FAILURES(*state, FAILURES, ERROR_INPUT);
}

static void a_large_integer_is_not_the_same_as_its_bits_or_its_neighbour(void **state)
{
    (void)state;
    assert_false(value_same(value_uint(UINT64_MAX), value_int(-1)));
    assert_false(value_same(value_uint(UINT64_MAX), value_uint(UINT64_MAX - 1)));
    assert_true(value_same(value_uint(7), value_int(7)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(data_is_exact_to_128_bits),
        fixture_test(what_cannot_be_exact_is_refused),
        fixture_test(other_expressions_read_large_integers_but_make_none),
        cmocka_unit_test(a_large_integer_is_not_the_same_as_its_bits_or_its_neighbour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
