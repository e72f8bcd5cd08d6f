/* Seeded random cases, against values worked out here by other means. */
#include <inttypes.h>
#include <math.h>

#include "base/rng.h"
#include "fixture.h"

static int64_t random_integer(struct rng *rng)
{
    return (int64_t)rng_next(rng) >> rng_below(rng, 64);
}

static void integer_arithmetic_is_exact_or_overflows(void **state)
{
    struct fixture *fixture = *state;
    const struct expr *exprs[] = {fixture_parse(fixture, "i + n"), fixture_parse(fixture, "i - n"),
                                  fixture_parse(fixture, "i * n")};
    struct rng rng = {1};
    for (int trial = 0; trial < 20000; trial++) {
        __int128_t a = random_integer(&rng), b = random_integer(&rng);
        const __int128_t exact[] = {a + b, a - b, a * b};
        fixture->slots[SLOT_I] = value_int((int64_t)a);
        fixture->slots[SLOT_N] = value_int((int64_t)b);
        for (size_t k = 0; k < COUNT_OF(exprs); k++) {
            struct value value;
            bool fits =
                expr_eval(exprs[k], fixture->slots, &fixture->arena, &value, &fixture->error);
            assert_int_equal(fits, exact[k] == (int64_t)exact[k]);
            assert_true(!fits || value.integer == exact[k]);
        }
    }
}

static void quotients_and_remainders_fit_together(void **state)
{
    struct fixture *fixture = *state;
    const struct expr *expr = fixture_parse(fixture, "[i // n, i % n, ceil_div(i, n)]");
    struct rng rng = {2};
    for (int trial = 0; trial < 20000; trial++) {
        int64_t a = random_integer(&rng), b = random_integer(&rng);
        if (b == 0)
            continue;
        fixture->slots[SLOT_I] = value_int(a);
        fixture->slots[SLOT_N] = value_int(b);
        const struct value *got = fixture_eval(fixture, expr).list->items;
        int64_t quotient = got[0].integer, rest = got[1].integer;
        assert_true((__int128_t)quotient * b + rest == a);
        assert_true(b > 0 ? rest >= 0 && rest < b : rest <= 0 && rest > b);
        assert_int_equal(got[2].integer, quotient + (rest != 0));
    }
}

/* Text with only the brackets that precedence needs, and its value. */
struct sample {
    const char *text;
    int64_t value;
    int level;
};

static const char *bracketed(struct arena *arena, struct sample sample, int lowest)
{
    return sample.level < lowest ? arena_printf(arena, "(%s)", sample.text) : sample.text;
}

static struct sample random_sample(struct arena *arena, struct rng *rng, int depth)
{
    enum { ATOM = 9 };
    if (depth == 0) {
        int64_t number = (int64_t)rng_below(rng, 19) - 9;
        const char *text = number == 3   ? "i"
                           : number == 6 ? "twice"
                                         : arena_printf(arena, "%" PRId64, number);
        return (struct sample){text, number, ATOM};
    }
    struct sample left = random_sample(arena, rng, (int)rng_below(rng, (uint64_t)depth));
    struct sample right = random_sample(arena, rng, depth - 1);
    int64_t a = left.value, b = right.value;
    double quotient = b ? floor((double)a / (double)b) : 0;
    const struct sample choices[] = {
        {"or", a ? a : b, 0},
        {"and", a ? b : a, 1},
        {"<", a < b, 2},
        {"==", a == b, 2},
        {"|", a | b, 3},
        {"^", a ^ b, 4},
        {"&", a & b, 5},
        {"+", a + b, 6},
        {"-", a - b, 6},
        {"*", a * b, 7},
        {"//", (int64_t)quotient, 7},
        {"%", a - b * (int64_t)quotient, 7},
    };
    struct sample sample = choices[rng_below(rng, COUNT_OF(choices) - (b ? 0 : 2))];
    bool would_chain = sample.level == 2;
    sample.text =
        arena_printf(arena, "%s %s %s", bracketed(arena, left, sample.level + would_chain),
                     sample.text, bracketed(arena, right, sample.level + 1));
    return sample;
}

static void random_trees_give_their_known_values(void **state)
{
    struct fixture *fixture = *state;
    struct rng rng = {3};
    for (int trial = 0; trial < 3000; trial++) {
        struct sample sample = random_sample(&fixture->arena, &rng, 4);
        const struct example example = {arena_printf(&fixture->arena, "+(%s)", sample.text),
                                        arena_printf(&fixture->arena, "%" PRId64, sample.value)};
        fixture_expect_values(fixture, &example, 1);
    }
}

static void a_printed_real_reads_back_the_same(void **state)
{
    struct rng rng = {4};
    for (int trial = 0; trial < 5000; trial++) {
        int exponent =
            trial % 2 ? (int)rng_below(&rng, 2030) - 1074 : (int)rng_below(&rng, 70) - 70;
        double real = ldexp((double)random_integer(&rng), exponent);
        struct value read = fixture_value(*state, fixture_print(*state, value_real(real)));
        assert_true(read.kind == VALUE_REAL && read.real == real);
    }
}

static void divisors_match_trial_division(void **state)
{
    struct fixture *fixture = *state;
    const struct expr *expr = fixture_parse(fixture, "divisors(n)");
    for (int64_t number = 1; number <= 1000; number++) {
        fixture->slots[SLOT_N] = value_int(number);
        const struct value_list *list = fixture_eval(fixture, expr).list;
        size_t count = 0;
        for (int64_t divisor = 1; divisor <= number; divisor++)
            if (number % divisor == 0)
                assert_true(count < list->count && list->items[count++].integer == divisor);
        assert_int_equal(count, list->count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(integer_arithmetic_is_exact_or_overflows),
        fixture_test(quotients_and_remainders_fit_together),
        fixture_test(random_trees_give_their_known_values),
        fixture_test(a_printed_real_reads_back_the_same),
        fixture_test(divisors_match_trial_division),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
