#include "fixture.h"

static void bad_text_is_refused_at_its_place_with_its_cause(void **state)
{
    static const struct {
        const char *text;
        size_t offset;
        const char *cause;
    } CASES[] = {
        {" ", 1, "empty"},
        {"1 +", 3, "expected a value, but the expression ends"},
        {"(1 + 2", 6, "expected ')'"},
        {"[1, 2)", 5, "expected ']', not ')'"},
        {"1 2", 2, "expected an operator"},
        {"x[]", 2, "expected a value"},
        {"1 if i", 6, "expected 'else'"},
        {"1 + not 2", 4, "expected a value"},
        {"i not 2", 6, "'in' after 'not'"},
        {"k for k in x", 2, "needs brackets"},
        {"[k for 1 in x]", 7, "expected a name"},
        {"2(i)", 1, "operator missing"},
        {"device.name.lower()", 17, "no methods"},
        {"i = 3", 2, "'=='"},
        {"i ? 1 : 2", 2, "a if c else b"},
        {"i in {1, 2}", 5, "write a list"},
        {"2 * 1.0f", 4, "write 1.0, not 1.0f"},
        {"32u", 0, "C suffix"},
        {"010", 0, "leading zero"},
        {"0b12", 0, "'0b12' is not a number"},
        {"0x", 0, "not a number"},
        {"1__0", 0, "not a number"},
        {"1e", 0, "not a number"},
        {"18446744073709551616", 0, "overflow"},
        {"99999999999999999999", 0, "overflow"},
        {"1e999", 0, "overflow"},
        {"1 + 'abc", 4, "no closing quote"},
        {"'abc\\", 0, "no closing quote"},
        {"'ab\\x4'", 3, "2 hexadecimal digits"},
        {"'\\0'", 1, "U+0000"},
        {"f'{i}'", 0, "prefix"},
        {"\u201chalf\u201d", 0, "curly quote"},
        {"n \u2212 1", 2, "Unicode minus"},
        {"n\u00a0+ 1", 1, "non-breaking space"},
        {"n\u200b", 1, "zero-width"},
        {"n @ 2", 2, "unexpected character '@'"},
        {"n \xe2", 2, "byte 0xe2"},
        {"!i == 3", 3, "'!(a == b)' or '(!a) == b'"},
        {"1 + !i * 2", 7, "ambiguous"},
        {"!i not in x", 3, "ambiguous"},
        {"1 + twise", 4, "unknown name 'twise'; did you mean 'twice'?"},
        {"N", 0, "did you mean 'n'?"},
        {"TRUE", 0, "did you mean 'true'?"},
        {"[item for iten in x]", 1, "did you mean 'iten'?"},
        {"[k for k in x] + [k]", 18, "unknown name 'k'"},
        {"[1 for k in k]", 12, "unknown name 'k'"},
        {"device.nmae", 0, "did you mean 'device.name'?"},
        {"sum", 0, "write sum(...)"},
        {"1 + ceildiv(n, 2)", 4, "unknown function 'ceildiv'; did you mean 'ceil_div'?"},
        {"math.sqrtf(2)", 0, "did you mean 'sqrt'?"},
        {"0 and ceil_div(n)", 6, "takes 2 arguments, not 1"},
        {"min()", 0, "takes at least 1 argument, not 0"},
        {"range(1, 2, 3, 4)", 0, "takes at most 3 arguments, not 4"},
    };
    struct fixture *fixture = *state;
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        require(!expr_parse(&fixture->arena, CASES[k].text, &fixture->scope, &fixture->offset,
                            &fixture->error),
                "%s parses", CASES[k].text);
        require(fixture->offset == CASES[k].offset &&
                    strstr(fixture->error.message, CASES[k].cause),
                "%s fails at %zu with: %s", CASES[k].text, fixture->offset, fixture->error.message);
    }
}

static void expect_one_cause(struct fixture *fixture, const char *const *texts, size_t count,
                             const char *cause, enum error_kind kind)
{
    for (size_t k = 0; k < count; k++)
        fixture_expect_failures(fixture, &(struct example){texts[k], cause}, 1, kind);
}

static void every_overflow_is_called_so(void **state)
{
    static const char *const TEXTS[] = {"9223372036854775807 + 1",
                                        "-9223372036854775808 - 1",
                                        "2 ** 32 * 2 ** 31",
                                        "2 ** 63",
                                        "9 ** 9 ** 9",
                                        "1 << 63",
                                        "1 << 64",
                                        "-(-9223372036854775808)",
                                        "abs(-9223372036854775808)",
                                        "-9223372036854775808 // -1",
                                        "ceil_div(-9223372036854775808, -1)",
                                        "round_up(9223372036854775807, 2)",
                                        "round(9223372036854775807, -1)",
                                        "int(1e19)",
                                        "floor(inf)",
                                        "int('9223372036854775808')",
                                        "sum([2 ** 62] * 2)",
                                        "prod([2 ** 32] * 2)",
                                        "factorial(21)",
                                        "comb(68, 34)",
                                        "lcm(2 ** 62, 3)",
                                        "gcd(-9223372036854775808)",
                                        "10.0 ** 400",
                                        "exp(1000)",
                                        "range(1e30)"};
    expect_one_cause(*state, TEXTS, COUNT_OF(TEXTS), "overflow", ERROR_INPUT);
}

static void division_by_zero_has_its_own_kind(void **state)
{
    static const char *const TEXTS[] = {
        "1 / 0",          "1 // 0",         "1 % 0",     "a / 0.0",
        "a // 0",         "a % -0.0",       "0 ** -1",   "1 / false",
        "ceil_div(1, 0)", "round_up(a, 0)", "log(2, 1)", "any([1 / k for k in [1, 0]])"};
    expect_one_cause(*state, TEXTS, COUNT_OF(TEXTS), "division by zero", ERROR_ZERO_DIVISION);
}

static void wrong_values_are_named(void **state)
{
    static const struct example EXAMPLES[] = {
        {"unset + 1", "'unset' has no value"},
        {"'a' + 1", "cannot apply '+' to text and an integer"},
        {"[1] + 'a'", "cannot apply '+' to a list and text"},
        {"'a' < 1", "cannot apply '<'"},
        {"['a'] < [1]", "differ in kind"},
        {"sorted([1, 'a'])", "cannot apply '<'"},
        {"-x", "cannot apply '-' to a buffer"},
        {"1 in 2", "cannot apply 'in'"},
        {"a & 1", "needs an integer, not 2.5"},
        {"1 << -1", "negative count"},
        {"x[8]", "index 8 is out of range for a buffer of length 8"},
        {"[1][-2]", "index -2 is out of range"},
        {"x[i / 2]", "an index needs an integer, not 1.5"},
        {"n[0]", "cannot index an integer"},
        {"x[::0]", "step cannot be 0"},
        {"x[unset:]", "no value"},
        {"range(1, 2, 0)", "step cannot be 0"},
        {"[k for k in n]", "expected a list or text, not an integer"},
        {"[p for p, q in [[1, 2, 3]]]", "cannot unpack 3 items into 2 names"},
        {"point.X", "no field 'X'; did you mean 'x'?"},
        {"n.x", "an integer has no field 'x'"},
        {"min([])", "min of an empty list"},
        {"sqrt('a')", "sqrt needs a number, not text"},
        {"sqrt(-1)", "sqrt(-1) is not defined"},
        {"log(0)", "log(0) is not defined"},
        {"log(0, 1)", "not defined"},
        {"(-8) ** 0.5", "not a real number"},
        {"int(nan)", "nan cannot become an integer"},
        {"int('1.5')", "int('1.5') is not defined"},
        {"float('')", "not defined"},
        {"divisors(0)", "positive"},
    };
    EXPECT_FAILURES(*state, EXAMPLES, ERROR_INPUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(bad_text_is_refused_at_its_place_with_its_cause),
        fixture_test(every_overflow_is_called_so),
        fixture_test(division_by_zero_has_its_own_kind),
        fixture_test(wrong_values_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
