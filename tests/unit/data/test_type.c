#include "base/data/type.h"
#include "unit/testing.h"

static int make_arena(void **state)
{
    *state = xcalloc(1, sizeof(struct arena));
    return 0;
}

static int free_arena(void **state)
{
    arena_release(*state);
    free(*state);
    return 0;
}

static struct type named(struct arena *arena, const char *name, enum layout layout)
{
    struct type type;
    struct error error;
    assert_succeeds(type_from_name(arena, name, layout, &type, &error), error);
    return type;
}

static void each_spelling_has_a_canonical_name_that_reads_back(void **state)
{
    static const char *const CASES[][2] = {
        {"int", "int32"},
        {"unsigned long long", "uint64"},
        {"float32", "float"},
        {"int8", "int8"},
        {"float16", "half"},
        {"float8", "float8"},
        {"uchar4", "uint8x4"},
        {"int32x8", "int32x8"},
        {"floatx16", "floatx16"},
        {"double2", "double2"},
        {"__nv_bfloat162", "bfloat16x2"},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        assert_string_equal(named(*state, CASES[k][0], LAYOUT_CUDA).name, CASES[k][1]);
        assert_string_equal(named(*state, CASES[k][1], LAYOUT_CUDA).name, CASES[k][1]);
    }
}

static void a_mistyped_name_is_refused(void **state)
{
    static const char *const NAMES[] = {"", "4", "x4", "float5", "int322", "float644", "uint82"};
    for (size_t k = 0; k < COUNT_OF(NAMES); k++)
        require(!type_name_is_known(NAMES[k]), "'%s' is known", NAMES[k]);
    struct type type;
    struct error error;
    assert_false(type_from_name(*state, "flaot", LAYOUT_CUDA, &type, &error));
    assert_string_equal(error.message, "unknown type 'flaot'; did you mean 'float'?");
}

static void vectors_are_laid_out_as_each_language_does(void **state)
{
    static const struct {
        const char *name;
        size_t cuda_size, cuda_alignment, padded_size;
    } CASES[] = {
        {"char", 1, 1, 1},       {"char3", 3, 1, 4},     {"half2", 4, 4, 4},
        {"float3", 12, 4, 16},   {"float4", 16, 16, 16}, {"double3", 24, 8, 32},
        {"double4", 32, 16, 32},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        struct type cuda = named(*state, CASES[k].name, LAYOUT_CUDA);
        struct type padded = named(*state, CASES[k].name, LAYOUT_PADDED);
        assert_int_equal(cuda.size, CASES[k].cuda_size);
        assert_int_equal(cuda.alignment, CASES[k].cuda_alignment);
        assert_int_equal(padded.size, CASES[k].padded_size);
        assert_int_equal(padded.alignment, CASES[k].padded_size);
    }
}

struct particle {
    int8_t kind;
    _Alignas(8) float place[2];
    int16_t charge;
};

static struct type particle_type(struct arena *arena)
{
    static const char *const NAMES[] = {"kind", "place", "charge"};
    const struct type fields[] = {named(arena, "char", LAYOUT_CUDA),
                                  named(arena, "float2", LAYOUT_CUDA),
                                  named(arena, "short", LAYOUT_CUDA)};
    return type_struct(arena, NAMES, fields, COUNT_OF(fields));
}

static void a_struct_is_laid_out_as_in_c_and_reads_as_named_fields(void **state)
{
    struct type type = particle_type(*state);
    assert_int_equal(type.size, sizeof(struct particle));
    assert_int_equal(type.alignment, _Alignof(struct particle));
    assert_int_equal(type_items_per_element(&type), 1);
    struct particle particles[2] = {{-1, {0.5f, 2}, 300}};
    struct value first = type_load_item(&type, particles, 0, *state);
    assert_int_equal(first.list->count, 3);
    assert_string_equal(first.list->names[1], "place");
    assert_true(first.list->items[1].list->items[1].real == 2);
    struct error error;
    assert_succeeds(type_store_item(&type, first, particles, 1, &error), error);
    assert_true(particles[1].kind == -1 && particles[1].place[0] == 0.5f &&
                particles[1].charge == 300);
}

static void the_items_of_padded_vectors_skip_the_padding(void **state)
{
    struct type type = named(*state, "int3", LAYOUT_PADDED);
    int32_t numbers[8] = {0};
    struct error error;
    assert_int_equal(type_items_per_element(&type), 3);
    for (size_t k = 0; k < 6; k++)
        assert_succeeds(type_store_item(&type, value_int((int64_t)k + 1), numbers, k, &error),
                        error);
    assert_memory_equal(numbers, ((int32_t[]){1, 2, 3, 0, 4, 5, 6, 0}), sizeof numbers);
    assert_int_equal(type_load_item(&type, numbers, 3, *state).integer, 4);
}

static void an_element_takes_one_number_or_one_for_each_lane(void **state)
{
    struct type type = named(*state, "int2", LAYOUT_CUDA);
    const struct value items[] = {value_int(1), value_int(2), value_int(3)};
    int32_t numbers[3] = {0};
    struct error error;
    assert_succeeds(type_store(&type, value_int(7), numbers, &error), error);
    assert_true(numbers[0] == 7 && numbers[1] == 7);
    assert_false(type_store(&type, value_list(*state, items, 1), numbers, &error));
    assert_false(type_store(&type, value_list(*state, items, 3), numbers, &error));
    assert_contains(error.message, "holds 2 numbers, but the list has 3");
    assert_int_equal(numbers[2], 0);
}

static struct hash hash_named(struct arena *arena, const char *name, enum layout layout)
{
    struct type type = named(arena, name, layout);
    struct hash hash = {0};
    type_hash(&hash, &type);
    return hash;
}

static void a_hash_follows_the_layout_and_not_the_spelling(void **state)
{
    struct hash hash = hash_named(*state, "int3", LAYOUT_CUDA);
    assert_true(hash_equal(hash, hash_named(*state, "int32x3", LAYOUT_CUDA)));
    assert_false(hash_equal(hash, hash_named(*state, "uint3", LAYOUT_CUDA)));
    assert_false(hash_equal(hash, hash_named(*state, "int3", LAYOUT_PADDED)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_spelling_has_a_canonical_name_that_reads_back),
        cmocka_unit_test(a_mistyped_name_is_refused),
        cmocka_unit_test(vectors_are_laid_out_as_each_language_does),
        cmocka_unit_test(a_struct_is_laid_out_as_in_c_and_reads_as_named_fields),
        cmocka_unit_test(the_items_of_padded_vectors_skip_the_padding),
        cmocka_unit_test(an_element_takes_one_number_or_one_for_each_lane),
        cmocka_unit_test(a_hash_follows_the_layout_and_not_the_spelling),
    };
    return cmocka_run_group_tests(tests, make_arena, free_arena);
}
