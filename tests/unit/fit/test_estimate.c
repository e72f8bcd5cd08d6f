#include <math.h>

#include "choose/estimate.h"
#include "unit/testing.h"

/* NAN if it is refused. */
static double cost_of(const char *text)
{
    const struct config_item items[] = {
        {"n", value_int(100)},    {"batch size", value_int(3)}, {"if", value_bool(true)},
        {"max", value_real(0.5)}, {"type", value_text("half")}, {"_if", value_int(7)},
    };
    struct config *problem = config_create(items, COUNT_OF(items));
    struct arena arena = {0};
    struct error error;
    const struct cost_estimate *estimate = estimate_parse(&arena, text, problem, &error);
    double cost = estimate ? estimate_at(estimate, problem) : NAN;
    arena_release(&arena);
    config_release(problem);
    return cost;
}

static void any_name_can_be_used(void **state)
{
    (void)state;
    assert_true(cost_of("n * _batch_20size + _if + max(max, 0) + __5fif") == 308.5);
}

static void definitions_come_first(void **state)
{
    (void)state;
    assert_true(
        cost_of("blocks = ceil_div(n, 8); waves = ceil_div(blocks, 4); 0.5 * waves + blocks") ==
        15);
}

static void a_part_without_a_result_gives_infinity(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {"1 / (n - 100)", "a = 1 // (n - 100); 1", "type",
                                        "n ** 20"};
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++)
        require(isinf(cost_of(TEXTS[k])), "%s", TEXTS[k]);
}

static void damaged_text_is_refused(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {"",       "m",   "n +",  "log(n)",   "[n][0]",
                                        "a = 1;", "; n", "n; n", "a = a; n", "a = b; b = 1; a",
                                        "a = 1"};
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++)
        require(isnan(cost_of(TEXTS[k])), "%s", TEXTS[k]);
    struct strbuf many = {0};
    for (int k = 0; k < 100; k++)
        strbuf_printf(&many, "a%d = 1; ", k);
    strbuf_puts(&many, "n");
    assert_true(isnan(cost_of(many.data)));
    strbuf_release(&many);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_name_can_be_used),
        cmocka_unit_test(definitions_come_first),
        cmocka_unit_test(a_part_without_a_result_gives_infinity),
        cmocka_unit_test(damaged_text_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
