#include "cli/init/init.h"
#include "spec/spec.h"
#include "unit/testing.h"

static const char HEADER[] = "#define FIXED 3\ntypedef double real;\n";

/* Each of `parts` is in the spec, or with a ! first is not. The spec loads. */
static void check(const char *path, const char *source, const char *const *parts)
{
    struct snapshot snapshot = {.sealed = true};
    struct strbuf text = {0};
    struct error error;
    snapshot_add(&snapshot, path, source, strlen(source));
    snapshot_add(&snapshot, "types.h", HEADER, strlen(HEADER));
    assert_succeeds(init_write_spec(&snapshot, path, path, &text, &error), error);
    for (; *parts; parts++)
        if (**parts == '!')
            require(!strstr(text.data, *parts + 1), "%s is in %s", *parts + 1, text.data);
        else
            assert_contains(text.data, *parts);
    snapshot_add(&snapshot, "a.yaml", text.data, text.length);
    struct spec *spec = spec_load(&snapshot, "a.yaml", &(struct spec_overrides){0}, &error);
    assert_succeeds(spec, error);
    spec_free(spec);
    strbuf_release(&text);
    snapshot_release(&snapshot);
}

#define CHECK(path, source, ...) check(path, source, (const char *const[]){__VA_ARGS__, NULL})

static void buffers_are_filled_if_they_are_read(void **state)
{
    (void)state;
    CHECK("a.cu",
          "__global__ void f(float *out, float *const sum, const float *a, int *hits, int n) {"
          "  out[threadIdx.x] = a[0]; sum[threadIdx.x] += 1; atomicAdd(&hits[0], 1); }",
          "out: {type: float, size: n}", "sum: {type: float, size: n, fill: random}",
          "a: {type: float, size: n, fill: random}", "hits: {type: int, size: n, fill: 0}");
}

static void comments_prototypes_and_dead_code_hold_no_kernel(void **state)
{
    (void)state;
    CHECK("a.cl",
          "/* kernel void one() {} */ // kernel void two() {}\n#if 0\nkernel void three() {}\n"
          "#endif\nkernel void four(int);\nkernel void five(void) {}",
          "five:", "!one:", "!two:", "!three:", "!four:", "!arguments:");
}

static void types_are_followed_through_headers_and_typedefs(void **state)
{
    (void)state;
    CHECK("a.cl",
          "#include \"types.h\"\nstruct pair { real a; uint b[2]; };\ntypedef struct pair pair;\n"
          "kernel void f(global real *x, global pair *p, global int8 *v, global thing *t,\n"
          "              unsigned long int seed, local float *tile) { x[0] = FIXED; }",
          "x: {type: double", "{struct: {a: double, b_0: uint, b_1: uint}}", "v: {type: int32x8",
          "which the source calls thing", "seed: {type: ulong", "tile: {type: float, local: BLOCK}",
          "!FIXED:", "# To tune FIXED, put its #define under #ifndef");
}

static void only_undefined_macros_become_parameters(void **state)
{
    (void)state;
    CHECK("a.cu",
          "#ifndef DEPTH_STEP\n#define DEPTH_STEP 6\n#endif\n#define TWICE(X) (2 * X)\n"
          "enum { LEFT, RIGHT };\nconstexpr int LIMIT = 3;\n"
          "__global__ void f(REAL *A, float M) {\n#if CACHED\n#endif\n#ifdef DEBUG\n#endif\n"
          "  A[threadIdx.x * block_size_x] = FLT_MAX * M_PI * LEFT * LIMIT * DEPTH_STEP * WIDTH; }",
          "DEPTH_STEP: {values: [3, 6, 12], default: 6}", "CACHED: [0, 1]", "REAL: [float]",
          "A: {type: REAL", "block: block_size_x", "defines: {WIDTH: WIDTH}", "!LEFT", "!LIMIT",
          "!FLT_MAX", "!M_PI", "!DEBUG", "! X:");
}

static void host_code_gives_a_remark_and_no_parameters(void **state)
{
    (void)state;
    CHECK("a.cu",
          "__global__ void f(float *a) { a[0] = STEP; }\nvoid go() { f<<<GRID, 1>>>(0); }\n"
          "int main() { return EXIT_FAILURE; }",
          "NVRTC refuses host code", "STEP:", "!GRID", "!EXIT_FAILURE");
    CHECK("a.cu",
          "__global__ void f(float *a) { if (a) { f<<<STEP, 1>>>(0); } }\n"
          "#ifndef __CUDACC_RTC__\nint main() { return EXIT_FAILURE; }\n#endif",
          "STEP:", "!NVRTC", "!EXIT_FAILURE");
}

static void reserved_names_are_changed(void **state)
{
    (void)state;
    CHECK("a.cl", "kernel void f(global int *in, global int *status, int i, int in_2) {}",
          "in_2: {type: int, size", "status_2:", "i_2:", "in_2_2:");
}

static void threads_follow_the_indices_and_their_bounds(void **state)
{
    (void)state;
    CHECK("a.cl",
          "kernel void f(global float *a, int rows, int cols) { local float t[TILE][TILE + 1];"
          "  int r = get_global_id(1), c = get_global_id(0); if (r < rows && c < cols)"
          "    a[r * cols + c] = 0; }",
          "threads: [cols, rows]", "block: [TILE, TILE]", "size: cols * rows");
    CHECK("a.cu",
          "__global__ void f(float *sums, int rows, int cols) { int r = blockIdx.x;"
          "  if (r < rows) sums[blockIdx.x] = 0; }",
          "grid: rows", "sums: {type: float, size: rows}");
    CHECK("a.cl",
          "kernel void f(global int *a, int k, int w, int h) {"
          "  if (get_global_id(0) < w * h) a[get_global_id(0)] = k + WIDTH; }",
          "threads: w * h", "k: {type: int, value: 1}", "WIDTH: [1, 2, 4, 8]");
}

static void a_vector_beside_a_matrix_has_its_own_length(void **state)
{
    (void)state;
    CHECK("a.cl",
          "kernel void f(global float *y, global float *a, global float *x, int rows, int cols) {"
          "  int r = get_group_id(0);"
          "  for (int j = 0; j < cols; j++) y[r] = a[r * cols + j] * x[j]; }",
          "y: {type: float, size: rows}", "a: {type: float, size: rows * cols,",
          "x: {type: float, size: cols,");
    CHECK("a.cl",
          "kernel void f(global int *a, global int *b, global int *c, int rows, int cols) {"
          "  int r = get_global_id(0), j = r; if (r >= rows || j >= rows * cols) return;"
          "  a[j] = *b + b[r]; r = r * cols; c[r] = 0; }",
          "a: {type: int, size: rows * cols}", "b: {type: int, size: rows * cols,",
          "c: {type: int, size: rows * cols}");
}

static void a_thread_may_take_several_elements_of_a_vector(void **state)
{
    (void)state;
    CHECK("a.cl",
          "kernel void f(global int *y, global int *a, int rows, int cols) {"
          "  int r = get_global_id(0) * ITEMS; if (r >= rows) return;"
          "  for (int k = 0; k < ITEMS; k++) for (int at = 0; at < rows * cols; at += rows)"
          "    y[r + k] += a[r + at]; }",
          "y: {type: int, size: rows,", "a: {type: int, size: rows * cols,");
}

static void offsets_have_one_more_element(void **state)
{
    (void)state;
    CHECK("a.cl",
          "kernel void f(global float *y, global const int *starts, int n) {"
          "  int r = get_global_id(0); if (r < n) y[r] = starts[r + 1] - starts[r]; }",
          "starts: {type: int, size: n + 1,", "y: {type: float, size: n}", "n: 2**20");
}

static void all_pairs_start_with_a_small_problem(void **state)
{
    (void)state;
    CHECK("a.cl",
          "kernel void f(global float *y, global const float *x, int n) {"
          "  for (int j = 0; j < n; j++) y[get_global_id(0)] += x[j]; }",
          "n: 4096");
}

static void cuda_decorations_shape_the_launch(void **state)
{
    (void)state;
    CHECK("a.cu",
          "template <class T, int UNROLL = 2> __global__ void __launch_bounds__(128, 2) f(T *a) {"
          "  extern __shared__ double s[]; }",
          "entry: \"f<float, UNROLL>\"",
          "UNROLL: {values: [1, 2, 4, 8], default: 2, define: false}",
          "BLOCK: {values: [32, 64, 128], define: false}", "shared_memory: BLOCK * 8");
}

static void kernels_share_arguments_that_are_alike(void **state)
{
    (void)state;
    CHECK("a.cu",
          "extern \"C\" { __global__ void f(float *a, int *b, int n) {}\n"
          "__global__ void g(int n, const float *a, float *b) {} }",
          "arguments: [a, b, n]", "arguments: [n, a, b_2]");
}

static void a_shader_lists_bindings_in_order_and_then_push_constants(void **state)
{
    (void)state;
    CHECK(
        "a.comp",
        "layout(local_size_x_id = 3) in;\n"
        "layout(push_constant) uniform P { uint count; vec2 shift; } p;\n"
        "layout(binding = 1) writeonly buffer B { uvec4 data[]; } b;\n"
        "layout(binding = 0) readonly buffer A { float a[]; };\nvoid main() { b.data[0] = a[0]; }",
        "a: {type: float, size: count, fill: random}\n  b: {type: uint4, size: count}\n"
        "  count: {type: uint}\n  shift: {type: float2",
        "specialization: {3: BLOCK}", "block: BLOCK");
}

static void a_uniform_block_is_one_struct_that_holds_the_sizes(void **state)
{
    (void)state;
    CHECK("a.comp",
          "layout(binding = 0) uniform P { uint width; float gain; } p;\n"
          "void main() { if (gl_GlobalInvocationID.x < p.width) return; }",
          "p: {type: {struct: {width: uint, gain: float}}, size: 1, fill: [width, 1]}",
          "threads: width");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_are_filled_if_they_are_read),
        cmocka_unit_test(comments_prototypes_and_dead_code_hold_no_kernel),
        cmocka_unit_test(types_are_followed_through_headers_and_typedefs),
        cmocka_unit_test(only_undefined_macros_become_parameters),
        cmocka_unit_test(host_code_gives_a_remark_and_no_parameters),
        cmocka_unit_test(reserved_names_are_changed),
        cmocka_unit_test(threads_follow_the_indices_and_their_bounds),
        cmocka_unit_test(a_vector_beside_a_matrix_has_its_own_length),
        cmocka_unit_test(a_thread_may_take_several_elements_of_a_vector),
        cmocka_unit_test(offsets_have_one_more_element),
        cmocka_unit_test(all_pairs_start_with_a_small_problem),
        cmocka_unit_test(cuda_decorations_shape_the_launch),
        cmocka_unit_test(kernels_share_arguments_that_are_alike),
        cmocka_unit_test(a_shader_lists_bindings_in_order_and_then_push_constants),
        cmocka_unit_test(a_uniform_block_is_one_struct_that_holds_the_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
