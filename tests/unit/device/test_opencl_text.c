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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_languages_own_names_are_built_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
