#include <float.h>
#include <math.h>

#include "base/data/number.h"
#include "unit/testing.h"

static const struct {
    enum number number;
    unsigned one, largest, nan_count;
    double smallest_value, largest_value;
} SMALL_REALS[] = {
    {NUMBER_FP8_E4M3, 0x38, 0x7e, 2, 0x1p-9, 448},
    {NUMBER_FP8_E5M2, 0x3c, 0x7b, 6, 0x1p-16, 57344},
    {NUMBER_HALF, 0x3c00, 0x7bff, 2046, 0x1p-24, 65504},
    {NUMBER_BFLOAT16, 0x3f80, 0x7f7f, 254, 0x1p-133, 0x1.fep127},
};

static double decoded(enum number number, unsigned bits)
{
    return number_load(number, &bits).real;
}

static uint64_t encoded(enum number number, struct value value)
{
    uint64_t bits = 0;
    struct error error;
    assert_succeeds(number_store(number, value, &bits, &error), error);
    return bits;
}

static void assert_refused(enum number number, struct value value, const char *cause)
{
    uint64_t bits = 0;
    struct error error;
    assert_false(number_store(number, value, &bits, &error));
    assert_contains(error.message, cause);
    assert_int_equal(bits, 0);
}

static void small_reals_have_their_formats_landmarks(void **state)
{
    (void)state;
    for (size_t k = 0; k < COUNT_OF(SMALL_REALS); k++) {
        enum number number = SMALL_REALS[k].number;
        assert_true(decoded(number, 1) == SMALL_REALS[k].smallest_value);
        assert_true(decoded(number, SMALL_REALS[k].one) == 1);
        assert_true(decoded(number, SMALL_REALS[k].largest) == SMALL_REALS[k].largest_value);
    }
}

static void every_small_real_survives_a_round_trip(void **state)
{
    (void)state;
    for (size_t k = 0; k < COUNT_OF(SMALL_REALS); k++) {
        enum number number = SMALL_REALS[k].number;
        unsigned nan_count = 0;
        for (unsigned bits = 0; bits < 1u << 8 * number_info(number)->size; bits++) {
            double real = decoded(number, bits);
            unsigned again = (unsigned)encoded(number, value_real(real));
            assert_true(isnan(real) ? isnan(decoded(number, again)) : again == bits);
            nan_count += isnan(real) != 0;
        }
        assert_int_equal(nan_count, SMALL_REALS[k].nan_count);
    }
}

static void bfloat16_and_e5m2_are_the_tops_of_wider_formats(void **state)
{
    (void)state;
    for (unsigned bits = 0; bits <= 0x7f80; bits++)
        assert_true(decoded(NUMBER_BFLOAT16, bits) == decoded(NUMBER_FLOAT, bits << 16));
    for (unsigned bits = 0; bits <= 0x7c; bits++)
        assert_true(decoded(NUMBER_FP8_E5M2, bits) == decoded(NUMBER_HALF, bits << 8));
}

static void every_gap_rounds_to_the_nearest_and_a_tie_to_even(void **state)
{
    (void)state;
    for (size_t k = 0; k < COUNT_OF(SMALL_REALS); k++) {
        enum number number = SMALL_REALS[k].number;
        for (unsigned bits = 0; bits < SMALL_REALS[k].largest; bits++) {
            double middle = (decoded(number, bits) + decoded(number, bits + 1)) / 2;
            assert_int_equal(encoded(number, value_real(nextafter(middle, 0))), bits);
            assert_int_equal(encoded(number, value_real(middle)), bits + bits % 2);
            assert_int_equal(encoded(number, value_real(nextafter(middle, INFINITY))), bits + 1);
        }
    }
}

static void a_real_that_would_become_infinite_is_refused(void **state)
{
    (void)state;
    assert_int_equal(encoded(NUMBER_HALF, value_real(65519.9)), 0x7bff);
    assert_refused(NUMBER_HALF, value_int(65520), "65520 does not fit in half");
    assert_int_equal(encoded(NUMBER_FP8_E4M3, value_int(464)), 0x7e);
    assert_refused(NUMBER_FP8_E4M3, value_int(465), "does not fit");
    assert_refused(NUMBER_FP8_E4M3, value_real(INFINITY), "does not fit");
    assert_refused(NUMBER_BFLOAT16, value_real(-DBL_MAX), "does not fit");
    assert_refused(NUMBER_FLOAT, value_real(1e39), "does not fit in float");
    assert_int_equal(encoded(NUMBER_FLOAT, value_real(INFINITY)), 0x7f800000);
    assert_int_equal(encoded(NUMBER_DOUBLE, value_int(1)), 0x3ff0000000000000);
}

static void integers_hold_exactly_their_range(void **state)
{
    (void)state;
    static const int64_t RANGES[][2] = {
        [NUMBER_INT8] = {INT8_MIN, INT8_MAX},    [NUMBER_INT16] = {INT16_MIN, INT16_MAX},
        [NUMBER_INT32] = {INT32_MIN, INT32_MAX}, [NUMBER_INT64] = {INT64_MIN, INT64_MAX},
        [NUMBER_UINT8] = {0, UINT8_MAX},         [NUMBER_UINT16] = {0, UINT16_MAX},
        [NUMBER_UINT32] = {0, UINT32_MAX},       [NUMBER_UINT64] = {0, INT64_MAX},
    };
    for (enum number number = NUMBER_INT8; number <= NUMBER_UINT64; number++)
        for (int end = 0; end < 2; end++) {
            int64_t limit = RANGES[number][end], beyond;
            uint64_t bits = encoded(number, value_int(limit));
            assert_true(number_load(number, &bits).integer == limit);
            if (!__builtin_add_overflow(limit, end ? 1 : -1, &beyond))
                assert_refused(number, value_int(beyond), "does not fit");
        }
}

static void an_integer_takes_only_a_whole_real(void **state)
{
    (void)state;
    assert_int_equal(encoded(NUMBER_INT32, value_real(1e6)), 1000000);
    uint64_t bits = encoded(NUMBER_UINT64, value_real(0x1p63));
    assert_true(bits == UINT64_C(1) << 63 && number_load(NUMBER_UINT64, &bits).natural == bits);
    assert_int_equal(encoded(NUMBER_UINT64, value_uint(UINT64_MAX)), UINT64_MAX);
    assert_refused(NUMBER_INT64, value_uint(UINT64_MAX), "18446744073709551615 does not fit");
    assert_refused(NUMBER_UINT64, value_real(0x1p64), "does not fit");
    assert_refused(NUMBER_INT32, value_real(2.5), "2.5 does not fit in int32");
    assert_refused(NUMBER_INT32, value_real(NAN), "does not fit");
    assert_refused(NUMBER_INT32, value_text("1"), "int32 needs a number, not text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_reals_have_their_formats_landmarks),
        cmocka_unit_test(every_small_real_survives_a_round_trip),
        cmocka_unit_test(bfloat16_and_e5m2_are_the_tops_of_wider_formats),
        cmocka_unit_test(every_gap_rounds_to_the_nearest_and_a_tie_to_even),
        cmocka_unit_test(a_real_that_would_become_infinite_is_refused),
        cmocka_unit_test(integers_hold_exactly_their_range),
        cmocka_unit_test(an_integer_takes_only_a_whole_real),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
