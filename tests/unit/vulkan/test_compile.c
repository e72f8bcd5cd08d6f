#include "unit/vulkan/fixture.h"

static bool compile_files(struct fixture *fixture, const char *header, const char *statement)
{
    struct program_file files[] = {
        {"main.comp", arena_printf(&fixture->arena,
                                   "#version 450\n"
                                   "#line 2 \"kernels/my kernel.comp\"\n"
                                   "#extension GL_GOOGLE_include_directive : require\n"
                                   "#include \"h1.h\"\n"
                                   "#line 4 \"kernels/my kernel.comp\"\n"
                                   "layout(local_size_x = BLOCK) in;\n"
                                   "\n"
                                   "void main() {\n"
                                   "    %s\n"
                                   "}\n",
                                   statement)},
        {"h1.h", arena_printf(&fixture->arena, "#line 1 \"lib/help.h\"\n\n\n%s\n", header)}};
    struct program program = {
        .defines = "#define BLOCK 32\n", .files = files, .file_count = 2, .arch = ""};
    return compile_program(fixture, &program);
}

static void defines_includes_and_loop_attributes_reach_the_shader(void **state)
{
    struct fixture *fixture = with_compiler(state);
    require(compile_files(fixture, "int twice(int k) { return 2 * k; }",
                          "[[unroll]] for (int k = 0; k < BLOCK; k++) twice(k);"),
            "%s", strbuf_text(&fixture->log));
    assert_string_equal(strbuf_text(&fixture->log), "");
}

static void logs_name_the_users_file_and_line(void **state)
{
    struct fixture *fixture = with_compiler(state);
    assert_refused(fixture, compile_files(fixture, "", "missing = 1;"), "compile");
    assert_contains(strbuf_text(&fixture->log), "kernels/my kernel.comp:7: 'missing'");
    assert_false(compile_files(fixture, "int broken = absent;", ""));
    assert_contains(strbuf_text(&fixture->log), "lib/help.h:3: 'absent'");
    assert_false(compile_files(fixture, "#error too wide", ""));
    assert_contains(strbuf_text(&fixture->log), "lib/help.h:3: '#error' : too wide");
    assert_false(compile_files(fixture, "#include \"nowhere.h\"", ""));
    assert_contains(strbuf_text(&fixture->log), "nowhere.h");
}

static void a_shader_without_main_or_version_is_refused(void **state)
{
    struct fixture *fixture = with_compiler(state);
    assert_false(compile_text(fixture, "void work() {}", NULL));
    assert_contains(strbuf_text(&fixture->log), "entry point");
    struct program_file file = {"main.comp", "void main() {}\n"};
    struct program program = {.defines = "", .files = &file, .file_count = 1, .arch = ""};
    assert_refused(fixture, compile_program(fixture, &program), "#version");
}

static void kept_code_serves_only_the_same_files_and_options(void **state)
{
    struct fixture *fixture = with_compiler(state);
    assert_true(compile_files(fixture, "int k;", "k = 1;"));
    assert_false(compile_files(fixture, "int j;", "k = 1;"));
    assert_true(compile_files(fixture, "int k;", "k = 1;"));
    const char *text = "void main() { int unused = 1; }";
    assert_true(compile_text(fixture, text, NULL));
    size_t plain = fixture->binary.length;
    assert_true(compile_text(fixture, text, OPTIONS("-O")));
    assert_int_not_equal(fixture->binary.length, plain);
    assert_true(compile_text(fixture, text, NULL));
    assert_int_equal(fixture->binary.length, plain);
}

static void options_define_and_undefine_macros(void **state)
{
    struct fixture *fixture = with_compiler(state);
    const char *text = "#if A != 3 || B != 1 || C != 5 || defined(D)\n#error\n#endif\n"
                       "void main() {}";
    assert_true(compile_text(fixture, text, OPTIONS("-DA=3", "-DB", "-D", "C=5", "-DD", "-UD")));
    assert_false(compile_text(fixture, text, OPTIONS("-DA=3", "-DB", "-D", "C=5", "-DD")));
}

static void other_options_are_refused_by_name(void **state)
{
    struct fixture *fixture = with_compiler(state);
    const char *text = "void main() {}";
    assert_refused(fixture, compile_text(fixture, text, OPTIONS("-ffast-math")), "'-ffast-math'");
    assert_contains(strbuf_text(&fixture->log), "'-ffast-math'");
    assert_refused(fixture, compile_text(fixture, text, OPTIONS("--target-env=opengl")), "opengl");
    assert_refused(fixture, compile_text(fixture, text, OPTIONS("-D")), "-D needs a macro");
}

static void every_target_and_optimisation_gives_the_same_result(void **state)
{
    struct fixture *fixture = with_device(state);
    const char *text =
        "layout(local_size_x_id = 0) in;\n"
        "layout(binding = 0) buffer Out { uint result[]; };\n"
        "layout(binding = 1) buffer Unused { uint unused[]; };\n"
        "layout(push_constant) uniform S { uint ignored, base; };\n"
        "void main() { result[gl_LocalInvocationID.x] = base + gl_WorkGroupSize.x; }";
    const char *newest = strcmp(fixture->info.arch, "vulkan1.2") ? "vulkan1.3" : "vulkan1.2";
    const char *const *choices[] = {OPTIONS("-O"),
                                    OPTIONS("-Os"),
                                    OPTIONS("-O0", "-g"),
                                    OPTIONS("--target-env=vulkan1.0"),
                                    OPTIONS("--target-env", "vulkan1.1", "-O"),
                                    OPTIONS("--target-env", newest)};
    struct view result = new_view(fixture, 16);
    for (uint32_t k = 0; k < COUNT_OF(choices); k++) {
        struct kernel *kernel =
            find(fixture, load_text(fixture, text, choices[k]), (struct kernel_variant){0});
        assert_works(fixture, run(fixture, kernel, 4, buffer(result), buffer(result),
                                  scalar(fixture, "uint", &k), scalar(fixture, "uint", &k)));
        assert_int_equal(word_at(fixture, result, 3), k + 4);
    }
}

static void a_binary_that_is_cut_short_is_refused(void **state)
{
    struct fixture *fixture = with_device(state);
    assert_true(compile_text(fixture, "void main() {}", NULL));
    for (size_t size = 0; size < fixture->binary.length; size += 7)
        assert_refused(
            fixture,
            fixture->backend->load(fixture->device, fixture->binary.data, size, &fixture->error),
            "damaged");
}

/* The five modes for small numbers, zeros and rounding. The fourth rounds to nearest even. */
static void a_mode_is_checked_for_its_own_width(void **state)
{
    struct fixture *fixture = with_device(state);
    for (int mode = 0; mode < 5; mode++) {
        const char *text = arena_printf(&fixture->arena,
                                        "#extension GL_EXT_spirv_intrinsics : enable\n"
                                        "spirv_execution_mode(capabilities = [%d], %d, 32);\n"
                                        "void main() {}",
                                        4464 + mode, 4459 + mode);
        struct module *module = load_text(fixture, text, NULL);
        if (module || mode == 3)
            assert_works(fixture, find(fixture, module, (struct kernel_variant){0}));
        else
            assert_contains(fixture->error.message, "Float32, which the device lacks");
    }
}

static void a_capability_for_ray_tracing_is_refused_by_name(void **state)
{
    struct fixture *fixture = with_device(state);
    struct program_file file = {"main.comp",
                                "#version 460\n"
                                "#extension GL_EXT_ray_query : require\n"
                                "void main() { rayQueryEXT q; rayQueryProceedEXT(q); }\n"};
    assert_true(compile_program(fixture, &(struct program){.files = &file, .file_count = 1}));
    assert_refused(fixture,
                   fixture->backend->load(fixture->device, fixture->binary.data,
                                          fixture->binary.length, &fixture->error),
                   "needs SPV_KHR_ray_query");
}

static void cooperative_matrices_need_full_subgroups(void **state)
{
    struct fixture *fixture = with_device(state);
    struct module *module =
        load_text(fixture,
                  "#pragma use_vulkan_memory_model\n"
                  "#extension GL_NV_cooperative_matrix : require\n"
                  "#extension GL_KHR_memory_scope_semantics : require\n"
                  "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n"
                  "layout(local_size_x_id = 0) in;\n"
                  "layout(binding = 0) buffer Out { float result[]; };\n"
                  "#define MATRIX(bits) fcoopmatNV<bits, gl_ScopeSubgroup, 16, 16>\n"
                  "void main() {\n"
                  "    MATRIX(16) ones = MATRIX(16)(1.0);\n"
                  "    MATRIX(32) sums = coopMatMulAddNV(ones, ones, MATRIX(32)(0.0));\n"
                  "    coopMatStoreNV(sums, result, 0, 16, false);\n"
                  "}",
                  NULL);
    if (!module && strstr(fixture->error.message, "which the device lacks")) {
        print_message("skipped: %s\n", fixture->error.message);
        skip();
    }
    struct kernel *kernel = find(fixture, module, (struct kernel_variant){0});
    struct launch_argument out = buffer(new_view(fixture, sizeof(float[16][16])));
    unsigned size = fixture->info.subgroup_size;
    assert_refused(fixture, run(fixture, kernel, size / 2, out), "need full subgroups");
    assert_works(fixture, run(fixture, kernel, size, out));
    assert_int_equal(word_at(fixture, out.view, 255), 0x41800000); /* 16.0 */
}

static void narrow_and_wide_types_and_subgroups_work(void **state)
{
    struct fixture *fixture = with_device(state);
    struct module *module = load_text(
        fixture,
        "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
        "#extension GL_EXT_shader_atomic_int64 : require\n"
        "#extension GL_EXT_scalar_block_layout : require\n"
        "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
        "layout(local_size_x = 4) in;\n"
        "layout(binding = 0, scalar) buffer Out { uint64_t sum; uint8_t bytes[4]; vec3 v[2]; };\n"
        "layout(push_constant) uniform S { float16_t h; int8_t b; double d; };\n"
        "void main() {\n"
        "    atomicAdd(sum, uint64_t(double(h * h) * d));\n"
        "    bytes[gl_LocalInvocationID.x] = uint8_t(subgroupMax(int(b)));\n"
        "}",
        NULL);
    if (!module && strstr(fixture->error.message, "which the device lacks")) {
        print_message("skipped: %s\n", fixture->error.message);
        skip();
    }
    struct view result = new_view(fixture, 64);
    assert_works(fixture, run(fixture, find(fixture, module, (struct kernel_variant){0}), 4,
                              buffer(result), scalar(fixture, "half", &(uint16_t){0x4000}),
                              scalar(fixture, "int8", &(int8_t){7}),
                              scalar(fixture, "double", &(double){2.5})));
    assert_int_equal(word_at(fixture, result, 0), 40);
    assert_int_equal(word_at(fixture, result, 2), 0x07070707);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VULKAN_TEST(defines_includes_and_loop_attributes_reach_the_shader),
        VULKAN_TEST(logs_name_the_users_file_and_line),
        VULKAN_TEST(a_shader_without_main_or_version_is_refused),
        VULKAN_TEST(kept_code_serves_only_the_same_files_and_options),
        VULKAN_TEST(options_define_and_undefine_macros),
        VULKAN_TEST(other_options_are_refused_by_name),
        VULKAN_TEST(every_target_and_optimisation_gives_the_same_result),
        VULKAN_TEST(a_binary_that_is_cut_short_is_refused),
        VULKAN_TEST(a_mode_is_checked_for_its_own_width),
        VULKAN_TEST(a_capability_for_ray_tracing_is_refused_by_name),
        VULKAN_TEST(cooperative_matrices_need_full_subgroups),
        VULKAN_TEST(narrow_and_wide_types_and_subgroups_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
