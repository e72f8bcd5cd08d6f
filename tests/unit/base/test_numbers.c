#include <math.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/rng.h"
#include "base/stats.h"
#include "unit/testing.h"

static void keys_are_xxh3_128(void **state)
{
    (void)state;
    char hex[HASH_HEX_SIZE];
    hash_to_hex(hash_of("", 0), hex);
    assert_string_equal(hex, "99aa06d3014798d86001c324468d497f");
}

static struct hash hash_pieces(const char *first, const char *second)
{
    struct hash hash = {0};
    hash_add_text(&hash, first);
    hash_add_text(&hash, second);
    return hash;
}

static void a_key_depends_on_the_order_and_the_ends_of_its_pieces(void **state)
{
    (void)state;
    assert_false(hash_equal(hash_pieces("ab", "c"), hash_pieces("a", "bc")));
    assert_false(hash_equal(hash_pieces("a", "b"), hash_pieces("b", "a")));
    assert_true(hash_equal(hash_pieces("a", NULL), hash_pieces("a", "")));
}

static void random_numbers_are_splitmix64(void **state)
{
    (void)state;
    struct rng rng = {0};
    assert_true(rng_next(&rng) == UINT64_C(0xe220a8397b1dcdaf));
    assert_true(rng_next(&rng) == UINT64_C(0x6e789e6aa1b965f4));
}

static void random_numbers_have_their_distributions(void **state)
{
    (void)state;
    enum { DRAWS = 60000 };
    int faces[6] = {0};
    double uniform_sum = 0, normal_sum = 0, normal_squares = 0;
    for (uint64_t k = 0; k < DRAWS; k++) {
        struct rng rng = rng_for_item(5, k);
        faces[rng_below(&rng, 6)]++;
        double uniform = rng_uniform(&rng), normal = rng_normal(&rng);
        assert_true(uniform >= 0 && uniform < 1);
        uniform_sum += uniform;
        normal_sum += normal;
        normal_squares += normal * normal;
    }
    for (size_t k = 0; k < COUNT_OF(faces); k++)
        assert_in_range(faces[k], 9600, 10400);
    assert_true(fabs(uniform_sum / DRAWS - 0.5) < 0.01);
    assert_true(fabs(normal_sum / DRAWS) < 0.02 && fabs(normal_squares / DRAWS - 1) < 0.03);
}

static void the_interval_of_a_median_has_the_sign_tests_ranks(void **state)
{
    (void)state;
    static const struct {
        size_t count, lowest_rank;
    } CASES[] = {{1, 1}, {2, 1}, {5, 1}, {8, 1}, {9, 2}, {20, 6}, {100, 40}, {2000, 956}};
    double values[2000];
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        size_t count = CASES[k].count;
        for (size_t at = 0; at < count; at++)
            values[at] = (double)(count - at);
        struct estimate estimate = stats_estimate(values, count);
        assert_true(estimate.median == (double)(count + 1) / 2);
        assert_int_equal((size_t)estimate.low, CASES[k].lowest_rank);
        assert_int_equal((size_t)estimate.high, count + 1 - CASES[k].lowest_rank);
    }
}

static void intervals_that_touch_overlap(void **state)
{
    (void)state;
    struct estimate low = {2, 1, 3}, middle = {4, 3, 5}, high = {6, 5.5, 7};
    assert_true(stats_overlap(low, middle) && stats_overlap(middle, low));
    assert_false(stats_overlap(middle, high) || stats_overlap(high, middle));
}

static void the_clock_never_goes_back(void **state)
{
    (void)state;
    double before = clock_seconds();
    assert_true(clock_seconds() >= before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_xxh3_128),
        cmocka_unit_test(a_key_depends_on_the_order_and_the_ends_of_its_pieces),
        cmocka_unit_test(random_numbers_are_splitmix64),
        cmocka_unit_test(random_numbers_have_their_distributions),
        cmocka_unit_test(the_interval_of_a_median_has_the_sign_tests_ranks),
        cmocka_unit_test(intervals_that_touch_overlap),
        cmocka_unit_test(the_clock_never_goes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
