#include "device/cuda/image_parameters.h"
#include "unit/testing.h"

/* The second entry uses the same registers the other way round. */
static const char PTX[] = ".visible .entry k(\n"
                          "\t.param .u64 k_param_0\n"
                          ")\n{\n"
                          "\tld.param.u64 \t%rd1, [k_param_0];\n"
                          "\tld.param.u64 \t%rd12, [k_param_1];\n"
                          "\tld.param.b64 \t%rd3, [k_param_2];\n"
                          "\tld.param.u64 \t%rd4, [k_param_3];\n"
                          "\tld.param.u64 \t%rd5, [k_param_4];\n"
                          "\tld.param.u64 \t%rd6, [k_param_5+8];\n"
                          "\tmov.u64 \t%rd7, %rd12;\n"
                          "\ttex.2d.v4.f32.f32 \t{%f3, %f4, %f5, %f6}, [%rd1, {%f1, %f2}];\n"
                          "\ttex.1d.v4.f32.s32 \t{%f7, %f8, %f9, %f10}, [%rd3, {%r1}];\n"
                          "\ttex.1d.v4.s32.f32 \t{%r2, %r3, %r4, %r5}, [%rd4, {%f1}];\n"
                          "\ttex.2d.v4.f32.f32 \t{%f3, %f4, %f5, %f6}, [%rd6, {%f1, %f2}];\n"
                          "\t@%p1 sust.b.3d.b32.trap \t[%rd7, {%r6, %r8, %r8, %r8}], {%r7};\n"
                          "\tret;\n\n}\n"
                          ".visible .entry k2(\n"
                          ")\n{\n"
                          "\tld.param.u64 \t%rd1, [k2_param_0];\n"
                          "\tsuld.b.2d.b32.trap {%r1}, [%rd1, {%r2,%r3}];\n"
                          "\tsuld.b.2d.b32.trap {%r1}, [%rd5, {%r2,%r3}];\n"
                          "}\n";

static void each_parameter_is_what_its_instructions_take(void **state)
{
    (void)state;
    struct kernel_parameter declared[6];
    for (size_t k = 0; k < COUNT_OF(declared); k++)
        declared[k] = (struct kernel_parameter){PARAMETER_SCALAR, .element.size = k == 5 ? 16 : 8};
    static const struct kernel_parameter WANTED[] = {
        {PARAMETER_IMAGE, .dimensions = 2, .is_read_only = true},
        {PARAMETER_IMAGE, .dimensions = 3},
        {PARAMETER_IMAGE, .dimensions = 1, .is_read_only = true, .is_fetched = true},
        {PARAMETER_IMAGE, .dimensions = 1, .is_read_only = true},
        {.kind = PARAMETER_SCALAR},
        {.kind = PARAMETER_SCALAR},
    };
    struct arena arena = {0};
    struct kernel kernel = {.parameters = declared, .parameter_count = COUNT_OF(declared)};
    struct kernel second = kernel;
    cuda_find_image_parameters(&arena, PTX, "k", &kernel);
    for (size_t k = 0; k < COUNT_OF(WANTED); k++) {
        assert_int_equal(kernel.parameters[k].kind, WANTED[k].kind);
        assert_int_equal(kernel.parameters[k].dimensions, WANTED[k].dimensions);
        assert_int_equal(kernel.parameters[k].is_read_only, WANTED[k].is_read_only);
        assert_int_equal(kernel.parameters[k].is_fetched, WANTED[k].is_fetched);
    }
    cuda_find_image_parameters(&arena, PTX, "k2", &second);
    assert_int_equal(second.parameters[0].kind, PARAMETER_IMAGE);
    assert_false(second.parameters[0].is_read_only);
    assert_int_equal(second.parameters[4].kind, PARAMETER_SCALAR);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_parameter_is_what_its_instructions_take),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
