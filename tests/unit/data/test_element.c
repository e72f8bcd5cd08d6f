#include "base/data/element.h"
#include "unit/testing.h"

/* A name in OpenCL's layout, or the fields of a struct with commas between them. */
static struct type type_of(struct arena *arena, const char *text)
{
    static const char *const NAMES[] = {"a", "b", "c"};
    struct type fields[COUNT_OF(NAMES)];
    struct error error;
    size_t count = 0;
    char *rest = arena_strdup(arena, text);
    for (const char *name; (name = strsep(&rest, ","));)
        assert_succeeds(type_from_name(arena, name, LAYOUT_PADDED, &fields[count++], &error),
                        error);
    return count == 1 ? fields[0] : type_struct(arena, NAMES, fields, count);
}

/* Each pair is a buffer's type, and the kernel's. */
static void expect(const char *const pairs[][2], size_t count, bool fits)
{
    struct arena arena = {0};
    for (size_t k = 0; k < count; k++) {
        struct type given = type_of(&arena, pairs[k][0]), declared = type_of(&arena, pairs[k][1]);
        struct element element = {declared.size, declared.is_struct ? 0 : declared.lane_count,
                                  declared.lanes[0].number, declared.lanes[0].is_boolean};
        element = element_from_code(element_to_code(element));
        require(element_takes_buffer(element, &given) == fits, "wrong for %s given to %s",
                pairs[k][0], pairs[k][1]);
    }
    arena_release(&arena);
}

static void usual_ways_to_view_a_buffer_fit(void **state)
{
    (void)state;
    static const char *const PAIRS[][2] = {
        {"float", "float4"},     {"float4", "float"},        {"int", "uint"},
        {"double", "char"},      {"float,int", "uchar"},     {"half", "ushort"},
        {"ushort", "bfloat16"},  {"bfloat16", "uint4"},      {"fp8_e4m3", "uint"},
        {"int8", "int"},         {"short2", "int"},          {"uint", "half2"},
        {"bool", "uchar"},       {"uchar", "bool"},          {"float3", "float4"},
        {"float4", "float3"},    {"float,float", "float2"},  {"float", "float,float"},
        {"uchar", "double,int"}, {"float,int", "int,float"},
    };
    expect(PAIRS, COUNT_OF(PAIRS), true);
}

static void other_numbers_sizes_and_strides_do_not(void **state)
{
    (void)state;
    static const char *const PAIRS[][2] = {
        {"double", "float"},       {"float", "double"},      {"float", "int"},
        {"int", "float"},          {"int", "long"},          {"long", "int"},
        {"short", "int"},          {"half", "bfloat16"},     {"half", "float"},
        {"float", "half2"},        {"uchar", "float"},       {"bool", "int"},
        {"int", "bool"},           {"fp8_e4m3", "fp8_e5m2"}, {"float", "float3"},
        {"float3", "float"},       {"float,int", "float"},   {"float,int", "float,int,int"},
        {"double", "int,int,int"},
    };
    expect(PAIRS, COUNT_OF(PAIRS), false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usual_ways_to_view_a_buffer_fit),
        cmocka_unit_test(other_numbers_sizes_and_strides_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
