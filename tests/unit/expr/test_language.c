/* Outcomes were computed by CPython 3.11, except in the test of what Python does not have. */
#include "fixture.h"

static void numbers_are_read_in_every_notation(void **state)
{
    static const struct example EXAMPLES[] = {
        {"0x1F + 0b101 + 0o17 + 0XfF", "306"},
        {"1_000_000", "1000000"},
        {"0x_f_f", "255"},
        {"[1e3, 1.E-2, .5, 5., 1_0.2_5e+0_1]", "[1000.0, 0.01, 0.5, 5.0, 102.5]"},
        {"[00, 0_0, 010.5, 01e1]", "[0, 0, 10.5, 10.0]"},
        {"0xe+1", "15"},
        {"9223372036854775807", "9223372036854775807"},
        {"-9223372036854775808", "-9223372036854775808"},
        {"1e-400", "0.0"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void operators_bind_as_in_python(void **state)
{
    static const struct example EXAMPLES[] = {
        {"1 + 2 * 3 - 4", "3"},     {"10 - 3 - 2", "5"},
        {"-2 ** 2", "-4"},          {"2 ** 3 ** 2", "512"},
        {"2 ** -1", "0.5"},         {"-2 ** -2 * 3", "-0.75"},
        {"~5 + 1", "-5"},           {"1 << 2 + 1", "8"},
        {"6 & 3 == 2", "True"},     {"1 | 6 ^ 3 & 5", "7"},
        {"not 1 == 2", "True"},     {"not 0 and 0", "0"},
        {"1 or 0 and 0", "1"},      {"1 if 0 else 2 if 0 else 3", "3"},
        {"1 + 1 if 0 else 5", "5"}, {"- - 1", "1"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void division_floors_and_the_remainder_follows_the_divisor(void **state)
{
    static const struct example EXAMPLES[] = {
        {"[7 // 2, -7 // 2, 7 // -2, -7 // -2]", "[3, -4, -4, 3]"},
        {"[7 % 3, -7 % 3, 7 % -3, -7 % -3]", "[1, 2, -2, -1]"},
        {"[7.5 // 2, -7.5 // 2, 7.5 % -2, -6.0 % 3, 6.0 % -3]", "[3.0, -4.0, -0.5, 0.0, -0.0]"},
        {"[8 / 2, 1 / 3, 0 / -5]", "[4.0, 0.3333333333333333, -0.0]"},
        {"[1 // 0.1, 1 % 0.1]", "[9.0, 0.09999999999999995]"},
        {"n % (n / 8)", "0.0"},
        {"-0.0 % 2", "0.0"},
        {"-9223372036854775808 % -1", "0"},
        {"9007199254740993 / 3", "3002399751580331.0"},
        {"2 ** 40 // 3 % 2 ** 33", "5726623061"},
        {"[-1 >> 70, 0 << 70, -1 << 63, (-2) ** 63, 0 ** 0]",
         "[-1, 0, -9223372036854775808, -9223372036854775808, 1]"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void comparisons_chain_and_are_exact(void **state)
{
    static const struct example EXAMPLES[] = {
        {"1 < i <= 3 != 4", "True"},
        {"1 < 0 < 1 / 0", "False"},
        {"3 > 2 > 1", "True"},
        {"2 ** 53 + 1 == 2.0 ** 53", "False"},
        {"2 ** 53 + 1 > 2.0 ** 53", "True"},
        {"9223372036854775807 < 2.0 ** 63", "True"},
        {"1 == 1.0 == True", "True"},
        {"[nan == nan, nan != nan, nan < 1, nan >= 1]", "[False, True, False, False]"},
        {"1 == '1'", "False"},
        {"[1, 2] < [1, 2, 0] < [2]", "True"},
        {"'Z' < 'a' < 'é'", "True"},
        {"1 < 2 in [2] not in [[3]]", "True"},
        {"[2 in range(0, 9, 2), 2.0 in [2], 1.5 in x, 4 not in (k for k in [4])]",
         "[True, True, True, False]"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void logic_gives_an_operand_and_stops_early(void **state)
{
    static const struct example EXAMPLES[] = {
        {"0 or 'b'", "'b'"},
        {"2 and 3", "3"},
        {"[] and 1 / 0", "[]"},
        {"1 or 1 / 0", "1"},
        {"'' or 0.0 or []", "[]"},
        {"1 / 0 if False else 2", "2"},
        {"[True + True, -True, True & False, True | 2, ~False]", "[2, -1, False, 3, -1]"},
        {"any(1 / k for k in [1, 0])", "True"},
        {"all(1 // k for k in [2, 0])", "False"},
        {"[any([]), all([]), bool(nan), bool('')]", "[False, True, True, False]"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void lists_join_repeat_index_and_slice(void **state)
{
    static const struct example EXAMPLES[] = {
        {"[1, 2,] + list(range(32, 97, 32))", "[1, 2, 32, 64, 96]"},
        {"2 * [0, 1] + [5] * -1", "[0, 1, 0, 1]"},
        {"[1, 2, 3][-1]", "3"},
        {"[[1, 2], [3]][0][1]", "2"},
        {"list(range(9))[7:1:-2]", "[7, 5, 3]"},
        {"[1, 2, 3][-9:9]", "[1, 2, 3]"},
        {"[1, 2, 3][::-1]", "[3, 2, 1]"},
        {"[1, 2, 3][2:1]", "[]"},
        {"x[1:4] + x[-1:]", "[0.5, 1.0, 1.5, 3.5]"},
        {"x == [k / 2 for k in range(8)]", "True"},
        {"list(range(5, -5, -4))", "[5, 1, -3]"},
        {"list(range(-9223372036854775808, 9223372036854775807, 2 ** 62))",
         "[-9223372036854775808, -4611686018427387904, 0, 4611686018427387904]"},
        {"sorted([3, 1.0, True, -2, 1])", "[-2, 1.0, True, 1, 3]"},
        {"list(reversed('abc'))", "['c', 'b', 'a']"},
        {"[len(x), sum(x), min(x), max(x), x[-i]]", "[8, 14.0, 0.0, 3.5, 2.5]"},
        {"sum([[1], [2]], [])", "[1, 2]"},
        {"max([[1, 'b'], [1, 'c'], [0]])", "[1, 'c']"},
        {"[min(1, 1.0), max(2.0, 2, 1), prod([2, 3, 4])]", "[1, 2.0, 24]"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void comprehensions_nest_and_keep_their_variables_to_themselves(void **state)
{
    static const struct example EXAMPLES[] = {
        {"[2 ** k for k in range(5)]", "[1, 2, 4, 8, 16]"},
        {"[j * k for j in range(4) if j if j != 2 for k in range(j) if k]", "[3, 6]"},
        {"[[j + k for k in range(j)] for j in range(3)]", "[[], [1], [2, 3]]"},
        {"[i for i in range(i)] + [i]", "[0, 1, 2, 3]"},
        {"[k for k in [k + 1 for k in [1, 2]]]", "[2, 3]"},
        {"[[j + k for k in (m * j for m in [1, 2])] for j in [10, 20]]", "[[20, 30], [40, 60]]"},
        {"[p * q for p, q in [[1, 2], [3, 4]]]", "[2, 12]"},
        {"[p for (p, q) in ['ab']]", "['a']"},
        {"[k if k else -1 for k in [0, 1]]", "[-1, 1]"},
        {"sum(x[k] * a for k in range(i))", "3.75"},
        {"[c + c for c in 'ab']", "['aa', 'bb']"},
        {"max(str(k) + '!' for k in range(12))", "'9!'"},
        {"sum([k % 7 for k in range(n)])", "189"},
        {"[k * k for k in range(70000)][-1]", "4899860001"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void text_is_escaped_joined_and_indexed_by_character(void **state)
{
    static const struct example EXAMPLES[] = {
        {"\"a\\tb\\\\\\x41\\101\\u00e9\\U0001F600\\q\"", "'a\\tb\\\\AAé😀\\\\q'"},
        {"'a' \"b\" + 'c' * 2", "'abcc'"},
        {"\"\"\"it's\"\"\"", "\"it's\""},
        {"len('été')", "3"},
        {"'été'[1:] + 'été'[0]", "'téé'"},
        {"'GP' in 'GPU'", "True"},
        {"'float' + str(4)", "'float4'"},
        {"str([1.0, True, 'a', \"'\"])", "'[1.0, True, \\'a\\', \"\\'\"]'"},
        {"[1e15, 1e16, 1e-4, 1e-5, 0.1 + 0.2, -0.0, 5e-324]",
         "[1000000000000000.0, 1e+16, 0.0001, 1e-05, 0.30000000000000004, -0.0, 5e-324]"},
        {"[int(' -12 '), float('1e3'), float('-inf')]", "[-12, 1000.0, -inf]"},
        {"1 + 2 # three", "3"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void rounding_goes_to_even_and_gives_integers(void **state)
{
    static const struct example EXAMPLES[] = {
        {"[round(0.5), round(1.5), round(2.5), round(-2.5)]", "[0, 2, 2, -2]"},
        {"[round(2.675, 2), round(0.125, 2), round(1250.0, -2), round(1.5, 400), round(1.5, -400)]",
         "[2.67, 0.12, 1200.0, 1.5, 0.0]"},
        {"[round(25, -1), round(35, -1), round(-25, -1), round(7, 2), round(7, -30)]",
         "[20, 40, -20, 7, 0]"},
        {"[floor(-2.5), ceil(-2.5), trunc(-2.5), int(2.9), math.ceil(n / 5)]",
         "[-3, -2, -2, 2, 13]"},
        {"floor(9007199254740993)", "9007199254740993"},
        {"[abs(-3), abs(-0.0), abs(True), float(3)]", "[3, 0.0, 1, 3.0]"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void math_functions_work_with_or_without_their_prefix(void **state)
{
    static const struct example EXAMPLES[] = {
        {"[sqrt(16), math.log2(1024), log10(1000), log(1), exp(0), hypot(3, 4)]",
         "[4.0, 10.0, 3.0, 0.0, 1.0, 5.0]"},
        {"[round(sin(pi / 6), 9), round(log(8, 2), 9), round(math.e, 3), degrees(tau)]",
         "[0.5, 3.0, 2.718, 360.0]"},
        {"[pow(2, 10), math.pow(2, 10), pow(3, 200, -7)]", "[1024, 1024.0, -5]"},
        {"[gcd(12, -18, 27), lcm(4, 6), lcm(0, 0), isqrt(9223372030926249000)]",
         "[3, 12, 0, 3037000498]"},
        {"[factorial(20), comb(66, 33), comb(2, 3), perm(5, 2)]",
         "[2432902008176640000, 7219428434016265740, 0, 20]"},
        {"[isnan(nan), isinf(-inf), isfinite(1), fmod(-7, 3), copysign(2, -0.0)]",
         "[True, True, True, -1.0, -2.0]"},
        {"[1e308 * 10, exp(-inf), inf - inf]", "[inf, 0.0, nan]"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

static void additions_to_python_work(void **state)
{
    static const struct example EXAMPLES[] = {
        {"true && !false || 1 / 0", "True"},
        {"!i || !(i == 3) or 1 == !0", "True"},
        {"(!i) + 1", "1"},
        {"[(), (1,), (1, 2), (1)]", "[[], [1], [1, 2], 1]"},
        {"64, 128", "[64, 128]"},
        {"range(3) + [9]", "[0, 1, 2, 9]"},
        {"1 +\n 2", "3"},
        {"[ceil_div(7, 2), ceil_div(-7, 2), ceil_div(8, 2), ceil_div(7.5, 2.5)]", "[4, -3, 4, 3]"},
        {"[round_up(65, 32), round_up(64, 32), round_up(1e3, 64.0)]", "[96, 64, 1024]"},
        {"[pow2(3, 32), pow2(0, 2), pow2(5, 7), len(pow2(1, inf))]",
         "[[4, 8, 16, 32], [1, 2], [], 63]"},
        {"[divisors(1), divisors(49), divisors(12), len(divisors(2 ** 62))]",
         "[[1], [1, 7, 49], [1, 2, 3, 4, 6, 12], 63]"},
        {"[range(4 / 2), [5, 6][1.0], 1e1 << 1, [0] * 2.0]", "[[0, 1], 6, 20, [0, 0]]"},
        {"[point.y, point[0], [p.x for p in [point]]]", "[-2.0, 1, [1]]"},
        {"'GPU' in device.name", "True"},
    };
    EXPECT_VALUES(*state, EXAMPLES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(numbers_are_read_in_every_notation),
        fixture_test(operators_bind_as_in_python),
        fixture_test(division_floors_and_the_remainder_follows_the_divisor),
        fixture_test(comparisons_chain_and_are_exact),
        fixture_test(logic_gives_an_operand_and_stops_early),
        fixture_test(lists_join_repeat_index_and_slice),
        fixture_test(comprehensions_nest_and_keep_their_variables_to_themselves),
        fixture_test(text_is_escaped_joined_and_indexed_by_character),
        fixture_test(rounding_goes_to_even_and_gives_integers),
        fixture_test(math_functions_work_with_or_without_their_prefix),
        fixture_test(additions_to_python_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
