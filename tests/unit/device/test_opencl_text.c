#include "device/opencl/text.h"
#include "unit/testing.h"

static struct kernel_parameter describe(const char *source, const char *type_name)
{
    struct kernel_parameter parameter = {.type_name = type_name};
    opencl_describe_scalar(source, &parameter);
    return parameter;
}

static void types_are_followed_through_typedefs_and_macros(void **state)
{
    (void)state;
    static const struct {
        const char *source, *name;
        enum number number;
        size_t size;
    } CASES[] = {
        {"", "unsigned int", NUMBER_UINT32, 4},
        {"", "float3", NUMBER_FLOAT, 16},
        {"typedef unsigned t;", "t", NUMBER_UINT32, 4},
        {"#define R double\ntypedef R real;\ntypedef const real t;", "t", NUMBER_DOUBLE, 8},
        {"// typedef int t;\n/* typedef int t; */ \"typedef int t;\" typedef half t;", "t",
         NUMBER_HALF, 2},
        {"typedef long int64_t; typedef struct { int64_t x; } s;", "int64_t", NUMBER_INT64, 8},
        {"#if A\ntypedef float t;\n#else\ntypedef double t;\n#endif\n", "t", NUMBER_FLOAT, 0},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        struct kernel_parameter seen = describe(CASES[k].source, CASES[k].name);
        require(seen.number_known && seen.number == CASES[k].number && seen.size == CASES[k].size,
                "wrong for %s", CASES[k].source);
    }
}

static void nothing_is_claimed_in_doubt(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "",
        "typedef float t; typedef int t;",
        "typedef float t; typedef struct { float x, y; } t;",
        "typedef float t __attribute__((ext_vector_type(4)));",
        "typedef float t[2];",
        "typedef u t; typedef t u;",
        "#define R(x) float\ntypedef R t;",
        "typedef /* t",
    };
    for (size_t k = 0; k < COUNT_OF(SOURCES); k++) {
        struct kernel_parameter seen = describe(SOURCES[k], "t");
        require(!seen.number_known && !seen.size, "wrong for %s", SOURCES[k]);
    }
}

static void an_unnamed_place_in_a_log_becomes_the_users(void **state)
{
    (void)state;
    struct strbuf out = {0};
    opencl_log_relocate(&out, "<kernel>:1:2: a\n<kernel>:4:8: b <kernel>\n<kernel>:6: c\nx.h:3: d",
                        "#define A\n#line 7 \"my file.cl\"\n\nb\n#line 30\nc\n");
    assert_string_equal(strbuf_text(&out),
                        "<kernel>:1:2: a\nmy file.cl:8:8: b <kernel>\nmy file.cl:30: c\nx.h:3: d");
    strbuf_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_are_followed_through_typedefs_and_macros),
        cmocka_unit_test(nothing_is_claimed_in_doubt),
        cmocka_unit_test(an_unnamed_place_in_a_log_becomes_the_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
