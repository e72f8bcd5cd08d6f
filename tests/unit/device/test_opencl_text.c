#include "device/opencl/text.h"
#include "device/opencl/types.h"
#include "unit/testing.h"

static void only_the_languages_own_names_are_built_in(void **state)
{
    (void)state;
    struct element element;
    assert_true(opencl_type_is_built_in("int8", &element));
    assert_true(element.number == NUMBER_INT32 && element.width == 8 && element.size == 32);
    assert_true(opencl_type_is_built_in("float3", &element) && element.size == 16);
    assert_true(opencl_type_is_built_in("bool", &element) && element.is_boolean);
    assert_true(opencl_type_is_built_in("void", &element) && !element.size);
    static const char *const OTHERS[] = {"real",   "int64_t", "int32",
                                         "float1", "floatX",  "struct P"};
    for (size_t k = 0; k < COUNT_OF(OTHERS); k++)
        require(!opencl_type_is_built_in(OTHERS[k], &element), "%s is built in", OTHERS[k]);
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
        cmocka_unit_test(only_the_languages_own_names_are_built_in),
        cmocka_unit_test(an_unnamed_place_in_a_log_becomes_the_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
