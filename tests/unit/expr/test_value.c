#include <math.h>

#include "fixture.h"

static struct hash hash_value(struct value value)
{
    struct hash hash = {0};
    value_hash(&hash, value);
    return hash;
}

static void equality_ignores_the_kind_of_number(void **state)
{
    const struct value_list *groups =
        fixture_value(*state,
                      "[[1, 1.0, true], [0, -0.0, false], [0.5], ['1'], [''], [[]], [[[]]], [[1, "
                      "2], [1.0, 2]],"
                      " [[[1], 2]], [[[1, 2]]], [2 ** 53, 2.0 ** 53], [2 ** 53 + 1], [2.0 ** 63],"
                      " [9223372036854775807], [x, list(x)], [point, [1, -2]]]")
            .list;
    for (size_t p = 0; p < groups->count; p++)
        for (size_t q = 0; q < groups->count; q++)
            for (size_t k = 0; k < groups->items[q].list->count; k++) {
                struct value a = groups->items[p].list->items[0],
                             b = groups->items[q].list->items[k];
                assert_int_equal(value_equal(a, b), p == q);
            }
}

static void values_hash_alike_exactly_when_they_compile_alike(void **state)
{
    const struct value_list *groups =
        fixture_value(
            *state,
            "[[1, true], [1.0], [0, false], [0.0], [-0.0], [0.5], ['1'], [''], [[]], [[[]]],"
            " [[1, 2], [true, 2]], [[1.0, 2]], [[[1], 2]], [[[1, 2]]], [2 ** 53], [2.0 ** 53],"
            " [2 ** 53 + 1], [2.0 ** 63], [9223372036854775807], [x, list(x)]]")
            .list;
    for (size_t p = 0; p < groups->count; p++)
        for (size_t q = 0; q < groups->count; q++)
            for (size_t k = 0; k < groups->items[q].list->count; k++) {
                struct value a = groups->items[p].list->items[0],
                             b = groups->items[q].list->items[k];
                assert_int_equal(value_same(a, b), p == q);
                assert_int_equal(hash_equal(hash_value(a), hash_value(b)), p == q);
            }
}

static void only_whole_numbers_in_range_serve_as_integers(void **state)
{
    (void)state;
    int64_t integer = 0;
    assert_true(value_as_int(value_real(1e6), &integer) && integer == 1000000);
    assert_true(value_as_int(value_real(-0x1p63), &integer) && integer == INT64_MIN);
    assert_true(value_as_int(value_bool(true), &integer) && integer == 1);
    assert_false(value_as_int(value_real(0.5), &integer));
    assert_false(value_as_int(value_real(0x1p63), &integer));
    assert_false(value_as_int(value_real(NAN), &integer));
    assert_false(value_as_int(value_text("1"), &integer));
}

static void printing_for_people_leaves_text_bare(void **state)
{
    struct strbuf out = {0};
    value_print(&out, fixture_value(*state, "['half', true, 0.1, 2.0, -7, [1e100, -inf]]"));
    assert_string_equal(strbuf_text(&out), "[half, true, 0.1, 2.0, -7, [1e+100, -inf]]");
    strbuf_release(&out);
}

static void a_copy_outlives_the_original(void **state)
{
    struct fixture *fixture = *state;
    struct arena first = {0};
    struct value original = value_copy(&first, fixture_value(fixture, "['a', [point]]"));
    fixture->slots[SLOT_A] = value_copy(&fixture->arena, original);
    arena_release(&first);
    static const struct example EXAMPLES[] = {{"[a[0], a[1][0].y]", "['a', -2.0]"}};
    EXPECT_VALUES(fixture, EXAMPLES);
}

static void json_keeps_kinds_and_names(void **state)
{
    struct fixture *fixture = *state;
    fixture->slots[SLOT_DEVICE] = value_text("caf\xe9");
    json_t *json = value_to_json(fixture_value(fixture, "[1, 1.0, true, device.name, point, nan]"));
    char *text = json_dumps(json, JSON_COMPACT);
    assert_string_equal(text, "[1,1.0,true,\"caf?\",{\"x\":1,\"y\":-2.0},null]");
    struct value read = value_from_json(&fixture->arena, json);
    free(text);
    json_decref(json);
    assert_string_equal(fixture_print(fixture, read), "[1, 1.0, True, 'caf?', [1, -2.0], null]");
    assert_string_equal(read.list->items[4].list->names[1], "y");
    assert_int_equal(read.list->items[5].kind, VALUE_UNSET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(equality_ignores_the_kind_of_number),
        fixture_test(only_whole_numbers_in_range_serve_as_integers),
        fixture_test(values_hash_alike_exactly_when_they_compile_alike),
        fixture_test(only_whole_numbers_in_range_serve_as_integers),
        fixture_test(printing_for_people_leaves_text_bare),
        fixture_test(a_copy_outlives_the_original),
        fixture_test(json_keeps_kinds_and_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
