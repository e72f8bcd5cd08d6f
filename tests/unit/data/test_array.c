/* Filling arrays from .npy files and at random. */
#include "base/data/npy.h"
#include "unit/testing.h"

static struct {
    struct arena arena;
    struct type type;
    struct array array;
    struct error error;
} last;

static int clean(void **state)
{
    (void)state;
    array_release(&last.array);
    arena_release(&last.arena);
    return 0;
}

static struct type named(const char *name)
{
    struct type type;
    assert_succeeds(type_from_name(&last.arena, name, LAYOUT_PADDED, &type, &last.error),
                    last.error);
    return type;
}

static struct type pair_of(const char *first, const char *second)
{
    static const char *const NAMES[] = {"a", "b"};
    return type_struct(&last.arena, NAMES, (struct type[]){named(first), named(second)}, 2);
}

static void create(struct type type, size_t elements)
{
    array_release(&last.array);
    last.type = type;
    assert_succeeds(array_create(&last.array, &last.type, elements, &last.error), last.error);
}

/* The array's items, or the error. */
static const char *read_file(const char *type, const char *order, const char *shape,
                             const char *data, size_t size)
{
    struct strbuf file = {0}, text = {0};
    const char *header = arena_printf(
        &last.arena, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", type, order, shape);
    strbuf_add(&file, "\x93NUMPY\1\0", 8);
    strbuf_add(&file, &(uint16_t){(uint16_t)strlen(header)}, 2);
    strbuf_puts(&file, header);
    strbuf_add(&file, data, size);
    struct npy npy;
    if (npy_parse(&last.arena, (unsigned char *)file.data, file.length, &npy, &last.error) &&
        npy_fill(&npy, &last.array, last.array.as_value.count, &last.error))
        value_print(&text, array_value(&last.array));
    else
        strbuf_puts(&text, last.error.message);
    strbuf_release(&file);
    return arena_take_text(&last.arena, &text);
}

static void expect_record(const char *type, const char *data, size_t size, const char *part)
{
    const char *got = read_file(type, "False", "(1,)", data, size);
    assert_contains(got, part);
}

#define EXPECT_RECORD(type, data, part) expect_record(type, data, sizeof(data) - 1, part)

static void fields_match_by_name_whatever_their_order_type_and_padding(void **state)
{
    (void)state;
    create(pair_of("float", "short2"), 1);
    EXPECT_RECORD("[('b', '>i2', (2,)), ('', '|V3'), ('extra', '|b1'), ('a', '|i1')]",
                  "\1\0\0\2...\1\377", "[[-1.0, [256, 2]]]");
    EXPECT_RECORD("[(('title', 'a'), '>f2'), ('b', [('x', '|u1'), ('y', '|u1')])]", "\x3e\0\3\4",
                  "[[1.5, [3, 4]]]");
    create(pair_of("bfloat16", "bfloat16"), 1);
    EXPECT_RECORD("[('a', '>u2'), ('b', '|V2')]", "\x3f\xc0\xc0\x3f", "[[1.5, 1.5]]");
    create(named("int3"), 1);
    EXPECT_RECORD("[('x', '|i1'), ('y', '|i1'), ('z', '|i1'), ('pad', '|i1')]", "\1\2\3\4",
                  "[1, 2, 3]");
    create(named("uint8"), 3);
    EXPECT_RECORD("[('a', '|i1'), ('b', '<i2')]", "\1\2\3", "[1, 2, 3]");
}

static void fields_that_do_not_match_are_refused_with_the_cause(void **state)
{
    (void)state;
    create(pair_of("int8", "short2"), 1);
    EXPECT_RECORD("[('a', '|i1'), ('c', '|i1', (2,))]", "123", "no field 'b'; its fields are a, c");
    EXPECT_RECORD("[('a', '|i1'), ('b', '|i1')]", "12", "field 'b' holds 1 numbers");
    EXPECT_RECORD("[('a', '|u1'), ('b', '|i1', (2,))]", "\20023",
                  "field 'a' of record 0: 128 does not fit in int8");
    EXPECT_RECORD("[('a', '|S1')]", "1", "the type 'S1' of its field 'a'");
    EXPECT_RECORD("[('a', '|V9'), ('b', '|i1', (2,))]", "12345678901", "9 bytes of no known type");
    EXPECT_RECORD("[('a', '|i1'), ('b', '|i1', (2,))]", "12", "promises 1 records");
    EXPECT_RECORD("[('a', '|i1', (99999999999,))]", "1", "too large");
    EXPECT_RECORD("[('a')]", "1", "bad type");
    create(named("int"), 2);
    EXPECT_RECORD("[('a', '|i1'), ('b', '<f2')]", "123", "must be a struct, not int32");
}

static void fortran_order_is_converted(void **state)
{
    (void)state;
    static const char *const TYPES[] = {"int8", "int64"};
    for (size_t k = 0; k < COUNT_OF(TYPES); k++) {
        create(named(TYPES[k]), 12);
        assert_string_equal(
            read_file("'|i1'", "True", "(2, 3, 2)", "\0\6\2\10\4\12\1\7\3\11\5\13", 12),
            "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]");
    }
}

static void a_shape_may_join_or_split_extents_but_not_swap_them(void **state)
{
    (void)state;
    static const char ZEROS[24] = {0};
    static const char *const RIGHT[] = {"(3, 4, 2)", "(24,)", "(3, 8)", "(12, 2)",
                                        "(1, 3, 2, 2, 2)"};
    static const char *const WRONG[] = {"(4, 3, 2)", "(2, 3, 4)", "(8, 3)"};
    create(named("char2"), 12);
    assert_memory_equal(read_file("'|i1'", "False", WRONG[0], ZEROS, 24), "[0, ", 4);
    last.array.extents = (const size_t[]){3, 4};
    last.array.rank = 2;
    for (size_t k = 0; k < COUNT_OF(RIGHT); k++)
        assert_memory_equal(read_file("'|i1'", "False", RIGHT[k], ZEROS, 24), "[0, ", 4);
    for (size_t k = 0; k < COUNT_OF(WRONG); k++) {
        const char *got = read_file("'|u1'", "False", WRONG[k], ZEROS, 24);
        assert_contains(got, "but the buffer's size is [3, 4]");
    }
}

static void fill_at_random(struct distribution distribution)
{
    assert_succeeds(array_fill_random(&last.array, &distribution, &last.error), last.error);
}

static void random_booleans_are_0_and_1(void **state)
{
    (void)state;
    create(pair_of("bool", "uint8"), 1000);
    fill_at_random((struct distribution){0});
    size_t sums[2] = {0};
    for (size_t k = 0; k < last.array.size; k++) {
        assert_in_range(last.array.bytes[k], 0, k % 2 ? 99 : 1);
        sums[k % 2] += last.array.bytes[k];
    }
    assert_in_range(sums[0], 400, 600);
    assert_true(sums[1] > 40000);
    fill_at_random((struct distribution){DISTRIBUTION_UNIFORM, .first = 5, .second = 9});
    assert_int_equal(last.array.bytes[0], 1);
}

static void a_random_range_is_exact_to_the_last_bit(void **state)
{
    (void)state;
    create(named("uint64"), 200);
    const uint64_t *drawn = (const uint64_t *)last.array.bytes;
    uint64_t some = 0, all = UINT64_MAX;
    fill_at_random((struct distribution){DISTRIBUTION_UNIFORM, .second = 0x1p64});
    for (size_t k = 0; k < last.array.elements; k++) {
        some |= drawn[k];
        all &= drawn[k];
    }
    assert_true(some == UINT64_MAX && all == 0);

    const struct wide end = {.magnitude = (__uint128_t)1 << 64};
    const struct value bounds[] = {value_uint(UINT64_MAX - 2), value_wide(&end)};
    unsigned seen = 0;
    fill_at_random((struct distribution){DISTRIBUTION_UNIFORM, 0x1p64, 0x1p64, .bounds = bounds});
    for (size_t k = 0; k < last.array.elements; k++) {
        assert_true(drawn[k] >= UINT64_MAX - 2);
        seen |= 1u << (UINT64_MAX - drawn[k]);
    }
    assert_int_equal(seen, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_match_by_name_whatever_their_order_type_and_padding),
        cmocka_unit_test(fields_that_do_not_match_are_refused_with_the_cause),
        cmocka_unit_test(fortran_order_is_converted),
        cmocka_unit_test(a_shape_may_join_or_split_extents_but_not_swap_them),
        cmocka_unit_test(random_booleans_are_0_and_1),
        cmocka_unit_test(a_random_range_is_exact_to_the_last_bit),
    };
    return cmocka_run_group_tests(tests, NULL, clean);
}
