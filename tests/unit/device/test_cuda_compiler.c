/* NVRTC needs no device, so these compile for a made-up one. */
#include <dlfcn.h>
#include <stdio.h>

#include "device/package.h"
#include "source.h"
#include "unit/testing.h"

static const char PLAIN[] = "__global__ void work(float *y) { *y = 1; }\n";

static struct {
    const struct backend *backend;
    struct strbuf binary, log;
    struct arena arena;
    struct package package;
    struct error error;
} last;

static int clean(void **state)
{
    (void)state;
    strbuf_release(&last.binary);
    strbuf_release(&last.log);
    arena_release(&last.arena);
    return 0;
}

static struct compiler *open_for(const char *arch)
{
    struct device_info target = {.backend = BACKEND_CUDA};
    snprintf(target.arch, sizeof target.arch, "%s", arch);
    return last.backend->open_compiler(&target, &last.error);
}

static bool compile_for(const char *arch, struct source source)
{
    struct compiler *compiler = open_for(arch);
    assert_succeeds(compiler, last.error);
    source.entry = source.entry ? source.entry : "work";
    bool done =
        source_compile(last.backend, compiler, source, &last.binary, &last.log, &last.error) &&
        package_read(&last.arena, last.binary.data, last.binary.length, &last.package, &last.error);
    last.backend->close_compiler(compiler);
    return done;
}

static void expect_success(struct source source)
{
    require(compile_for("sm_90", source), "%s\n%s", last.error.message, strbuf_text(&last.log));
}

static void expect_refusal(struct source source, const char *part)
{
    assert_false(compile_for("sm_90", source));
    assert_int_equal(last.error.kind, ERROR_REFUSED);
    assert_contains(strbuf_text(&last.log), part);
}

static void a_cubin_is_made_without_the_driver(void **state)
{
    (void)state;
    expect_success((struct source){.text = PLAIN, .defines = "#define T 4\n#define size 4\n"});
    assert_memory_equal(last.package.code, "\177ELF", 4);
    assert_string_equal(last.package.entries[0].link_name, "_Z4workPf");
    assert_string_equal(strbuf_text(&last.log), "");
    assert_null(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
}

static void an_unknown_device_gets_ptx(void **state)
{
    (void)state;
    assert_true(compile_for("sm_990", (struct source){.text = PLAIN}));
    assert_contains((const char *)last.package.code, ".entry _Z4workPf");
}

static void the_user_may_choose_the_arch(void **state)
{
    (void)state;
    const char *text = "#if __CUDA_ARCH__ == 800\n__global__ void work() {}\n#endif\n";
    expect_success((struct source){.text = text, .arch = "sm_80"});
    expect_success((struct source){.text = text, .option = "-arch=sm_80"});
    expect_refusal((struct source){.text = text, .arch = "sm_1"}, "arch");
}

static void expect_elements(const char *expected)
{
    const struct kernel *kernel = &last.package.entries[0].kernel;
    struct strbuf text = {0};
    for (size_t k = 0; k < kernel->parameter_count; k++) {
        strbuf_puts(&text, k ? ", " : "");
        if (kernel->parameters[k].element.size)
            element_print(&text, kernel->parameters[k].element);
        else
            strbuf_puts(&text, "any");
    }
    assert_string_equal(arena_take_text(&last.arena, &text), expected);
}

static void the_signature_of_an_extern_c_kernel_is_known(void **state)
{
    (void)state;
    expect_success((struct source){
        .text = "typedef double real; struct Pair { int a; char b; };\n"
                "extern \"C\" __global__ void work(const float *__restrict__ const x, const real a,"
                " size_t n, Pair pair, float3 v) {}\n"});
    const struct kernel *kernel = &last.package.entries[0].kernel;
    const struct kernel_parameter *seen = kernel->parameters;
    assert_true(kernel->signature_known);
    assert_int_equal(kernel->parameter_count, 5);
    assert_int_equal(seen[0].kind, PARAMETER_BUFFER);
    assert_int_equal(seen[2].kind, PARAMETER_SCALAR);
    expect_elements("float, double, uint64, a struct of 8 bytes, float3");
    assert_int_equal(seen[4].element.size, 12);
}

static void what_a_pointer_points_to_is_known(void **state)
{
    (void)state;
    expect_success((struct source){
        .text =
            "#include <cuda_bf16.h>\n#include <cuda_fp8.h>\n"
            "struct Hidden; struct Three { int a, b, c; }; typedef const volatile uchar4 pixel;\n"
            "template <class T> __global__ void work(const T *, void *, const void *, Hidden *,"
            " void (*)(), Three *, pixel *, const float (*)[2][8], float (*)[], bool *,"
            " __nv_bfloat162 *, __nv_fp8_e5m2 *, longlong2 *) {}\n",
        .entry = "work<__half>"});
    expect_elements("half, any, any, any, any, a struct of 12 bytes, uint8x4, float, any, bool, "
                    "bfloat16x2, fp8_e5m2, int64x2");
    assert_string_equal(strbuf_text(&last.log), "");
}

static void a_template_instance_may_use_macros(void **state)
{
    (void)state;
    expect_success((struct source){
        .text = "namespace s { template <class V, int N> __global__ void f(V) {} }\n",
        .entry = "s::f<short, BLOCK>",
        .defines = "#define BLOCK 64\n"});
    assert_contains(last.package.entries[0].link_name, "Li64E");
    assert_int_equal(last.package.entries[0].kernel.parameters[0].element.size, 2);
}

static void a_missing_entry_is_named(void **state)
{
    (void)state;
    expect_refusal((struct source){.text = PLAIN, .entry = "absent"}, "no kernel named absent");
}

static void an_error_names_the_users_line_first(void **state)
{
    (void)state;
    expect_refusal((struct source){.text = "#line 40 \"mine.cu\"\nnonesuch work;\n"}, "nonesuch");
    assert_memory_equal(strbuf_text(&last.log), "mine.cu(40)", strlen("mine.cu(40)"));
}

static void missing_symbols_are_left_out(void **state)
{
    (void)state;
    expect_success((struct source){.text = "__constant__ int kept[2];\n"
                                           "#if 0\n__device__ int hidden;\n#endif\n"
                                           "__global__ void work(int *y) { *y = kept[1]; }\n",
                                   .symbols = {"hidden", "kept", "unheard_of", "work"}});
    assert_true(last.package.symbol_count >= 1);
    assert_string_equal(last.package.symbols[0].name, "kept");
}

static void textures_compile_though_minimal_omits_them(void **state)
{
    (void)state;
    expect_success((struct source){.text = "__global__ void work(float *y, cudaTextureObject_t t)"
                                           "{ *y = tex1Dfetch<float>(t, 0); }\n"});
}

static void the_toolkits_headers_and_common_c_ones_are_found(void **state)
{
    (void)state;
    expect_success((struct source){
        .text = "#include <stdint.h>\n#include <cfloat>\n#include <limits.h>\n#include <math.h>\n"
                "#include <cuda.h>\n#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n"
                "#include <cooperative_groups.h>\n"
                "__global__ void work(float *y, __half a, std::uint64_t n)\n"
                "{ y[n] = fminf(FLT_MAX, a) + INT_MAX; }\n"});
    assert_int_equal(last.package.entries[0].kernel.parameters[1].element.number, NUMBER_HALF);
}

static void unroll_hints_change_the_code(void **state)
{
    (void)state;
    const char *text = "#include \"ktune_kernel.h\"\n"
                       "__global__ void KT_LAUNCH_BOUNDS(N * 32, 2) work(volatile int *y) {\n"
                       "KT_UNROLL(N * 2 - 1) for (int k = 0; k < 999; k++) y[k] = 7; }\n";
    for (int factor = 1; factor <= 2; factor++) {
        expect_success(
            (struct source){.text = text,
                            .arch = "compute_90",
                            .defines = arena_printf(&last.arena, "#define N %d\n", factor)});
        int stores = 0;
        for (const char *next = last.package.code; (next = strstr(next, "st.volatile")); next++)
            stores++;
        assert_int_equal(stores, factor * 2 - 1);
    }
}

static void too_much_static_shared_memory_is_refused(void **state)
{
    (void)state;
    expect_refusal((struct source){.text = "__global__ void work(int *y) {\n"
                                           "__shared__ int all[99999]; *y = all[*y]++; }\n"},
                   "shared");
}

int main(void)
{
    last.backend = backend_get(BACKEND_CUDA, &last.error);
    struct compiler *compiler = last.backend ? open_for("sm_90") : NULL;
    if (!compiler) {
        printf("skipping: %s\n", last.error.message);
        return 77;
    }
    last.backend->close_compiler(compiler);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cubin_is_made_without_the_driver),
        cmocka_unit_test(an_unknown_device_gets_ptx),
        cmocka_unit_test(the_user_may_choose_the_arch),
        cmocka_unit_test(the_signature_of_an_extern_c_kernel_is_known),
        cmocka_unit_test(what_a_pointer_points_to_is_known),
        cmocka_unit_test(a_template_instance_may_use_macros),
        cmocka_unit_test(a_missing_entry_is_named),
        cmocka_unit_test(an_error_names_the_users_line_first),
        cmocka_unit_test(missing_symbols_are_left_out),
        cmocka_unit_test(textures_compile_though_minimal_omits_them),
        cmocka_unit_test(the_toolkits_headers_and_common_c_ones_are_found),
        cmocka_unit_test(unroll_hints_change_the_code),
        cmocka_unit_test(too_much_static_shared_memory_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, clean);
}
