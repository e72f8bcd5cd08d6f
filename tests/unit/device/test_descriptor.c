#include "device/descriptor.h"
#include "unit/testing.h"

static void each_back_end_is_found_by_its_name(void **state)
{
    (void)state;
    for (enum backend_kind backend = 0; backend < BACKEND_COUNT; backend++) {
        enum backend_kind found;
        assert_true(backend_from_name(backend_name(backend), &found));
        assert_int_equal(found, backend);
        assert_non_null(backend_describe(backend)->languages[0]);
    }
}

static void a_language_is_found_by_name_or_ending_in_any_case(void **state)
{
    (void)state;
    enum backend_kind backend;
    const struct language *glsl = language_named("GLSL", &backend);
    assert_int_equal(backend, BACKEND_VULKAN);
    assert_ptr_equal(language_of_file("a.cl/b.COMP", &backend), glsl);
    assert_non_null(language_of_file("b.cl", &backend));
    assert_int_equal(backend, BACKEND_OPENCL);
    assert_null(language_of_file("a.cl/b", &backend));
    assert_null(language_of_file("b.c", &backend));
    assert_string_equal(host_language_of_file("b.F90", &backend)->name, "fortran");
    assert_int_equal(backend, BACKEND_CPU);
    assert_null(language_named("cobol", &backend));
    assert_null(backend_language_of_file(BACKEND_CUDA, "b.cl"));
}

static void messages_leave_out_back_ends_for_tests(void **state)
{
    (void)state;
    assert_string_equal(backend_names(NULL).text, "cuda, opencl, vulkan or cpu");
    assert_string_equal(backend_names("none").text, "cuda, opencl, vulkan, cpu or none");
    assert_string_equal(backend_names_with(FEATURE_COUNTERS).text, "cuda");
    assert_string_equal(backend_titles().text, "CUDA, OpenCL, Vulkan or CPU");
    assert_string_equal(backend_endings().text, ".cu, .cuh, .hip, .cl, .opencl, .comp or .glsl");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_back_end_is_found_by_its_name),
        cmocka_unit_test(a_language_is_found_by_name_or_ending_in_any_case),
        cmocka_unit_test(messages_leave_out_back_ends_for_tests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
