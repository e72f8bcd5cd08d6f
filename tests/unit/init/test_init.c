/* What init reads from a kernel's own text. tests/cli/test_init.py has what compilers tell it. */
#include "fake_compiler.h"
#include "unit/testing.h"

/* Each of `parts` is in the spec, or with a ! first is not. The spec loads. */
static void check(const char *path, const char *arguments, const char *source,
                  const char *const *parts)
{
    struct strbuf text = {0};
    struct error error;
    bool loads = false;
    assert_succeeds(draft_and_load(path, source, strlen(source), arguments, &text, &loads, &error),
                    error);
    assert_succeeds(loads, error);
    for (; *parts; parts++)
        if (**parts == '!')
            require(!strstr(text.data, *parts + 1), "%s is in %s", *parts + 1, text.data);
        else
            assert_contains(text.data, *parts);
    strbuf_release(&text);
}

#define CHECK(path, arguments, source, ...)                                                        \
    check(path, arguments, source, (const char *const[]){__VA_ARGS__, NULL})
#define DEFAULT(name, value) "#ifndef " #name "\n#define " #name " " #value "\n#endif\n"

static void buffers_are_filled_if_they_are_read(void **state)
{
    (void)state;
    CHECK("a.cu", "pppPi",
          "__global__ void f(float *out, float *const sum, const float *a, int *hits, int n) {"
          "  int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return;"
          "  out[i] = a[i]; sum[i] += 1; atomicAdd(&hits[i % 7], 1); }",
          "out: {type: float, size: n}", "sum: {type: float, size: n, fill: random}",
          "a: {type: float, size: n, fill: random}", "hits: {type: int, size: 7, fill: 0}",
          "threads: n\n", "!guess");
}

static void comments_and_prototypes_hold_no_kernel(void **state)
{
    (void)state;
    CHECK("a.cl", "",
          "/* kernel void one() {} */ // kernel void two() {}\n"
          "kernel void three(int);\nkernel void four(void) {}\nkernel void five(void) {}",
          "four:", "takes another: five.", "!one:", "!two", "!three", "!arguments:");
}

static void only_what_the_kernel_uses_is_a_parameter(void **state)
{
    (void)state;
    CHECK(
        "a.cu", "p",
        DEFAULT(STEP, 6) DEFAULT(OTHER, 2) DEFAULT(
            GUARD_H,
            1) "#define TWICE (2 * STEP)\n#define FIXED 3\n__device__ int get() { return TWICE; }\n"
               "namespace in { __global__ void f(float *a) { a[threadIdx.x] = get() * FIXED; } }\n"
               "__global__ void g(float *a) { a[0] = OTHER; }",
        "STEP: {values: [3, 6, 12], default: 6}", "entry: in::f", "!OTHER", "!GUARD_H",
        "# To tune FIXED, put its #define under #ifndef");
}

static void defaults_may_share_one_guard(void **state)
{
    (void)state;
    CHECK("a.cu", "p",
          "#ifndef TUNING\n#define SPLIT 2\n#define UNUSED 9\n#endif\n"
          "__global__ void f(float *a) { a[threadIdx.x] = SPLIT; }",
          "SPLIT: {values: [1, 2, 4, 8], default: 2}", "defines: {TUNING: 1, UNUSED: 9}");
}

static void reserved_names_are_changed(void **state)
{
    (void)state;
    CHECK("a.cl", "PPii", "kernel void f(global int *in, global int *status, int i, int size) {}",
          "in_2: {type: int, size", "status_2:", "i_2:");
}

static void threads_follow_the_indices_and_their_limits(void **state)
{
    (void)state;
    CHECK("a.cl", "pii",
          DEFAULT(TILE, 16) "kernel void f(global float *a, int rows, int cols) { local float "
                            "t[TILE][TILE + 1];"
                            "  int r = get_global_id(1), c = get_global_id(0); "
                            "t[get_local_id(1)][get_local_id(0)] = 0;"
                            "  if (r < rows && c < cols) a[r * cols + c] = 0; }",
          "threads: [cols, rows]", "block: [TILE, TILE]", "size: rows * cols");
    CHECK("a.cl", "Piii",
          "kernel void f(global int *a, int k, int w, int h) {"
          "  if (get_global_id(0) < w * h) a[get_global_id(0)] = k; }",
          "threads: w * h", "k: {type: int, value: 1}");
    CHECK("a.cu", "pi",
          "__global__ void f(float *a, int rows) {"
          "  int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32; if (warp < rows) a[warp] = "
          "0; }",
          "threads: rows * 32", "size: rows}");
}

static void a_block_may_take_a_row(void **state)
{
    (void)state;
    CHECK(
        "a.cu", "pppiii",
        "__global__ void f(float *sums, const float *a, float *w, int rows, int cols, int width) {"
        "  extern __shared__ float part[]; const float *row = a + blockIdx.x * cols;"
        "  for (int k = threadIdx.x; k < cols; k += width) part[threadIdx.x] += row[k] * w[k];"
        "  sums[blockIdx.x] = part[0]; }",
        "grid: rows", "sums: {type: float, size: rows}", "a: {type: float, size: rows * cols,",
        "w: {type: float, size: cols,", "width: {type: int, value: BLOCK}",
        "shared_memory: BLOCK * 4");
}

static void a_block_may_take_a_tile(void **state)
{
    (void)state;
    CHECK("a.cu", "iipp",
          "template <int ROWS, int COLS, int EACH> __global__ void __launch_bounds__(ROWS * COLS / "
          "EACH)"
          " f(int m, int n, float *to, float *from) { const int y = blockIdx.y, x = blockIdx.x;"
          "  to += y * ROWS * n + x * COLS; copy(to, from); }"
          "void go() { const int rows = 64; f<rows, rows / 2, 8><<<1, 1>>>(); }",
          "entry: \"f<ROWS, COLS, EACH>\"", "ROWS: {values: [32, 64, 128], default: 64",
          "default: 32", "grid: [n / COLS, m / ROWS]", "block: [ceil_div(ROWS * COLS, EACH), 1]",
          "to: {type: float, size: m * n,", "# a guess: the source does not show its size");
}

static void a_thread_may_take_several_elements(void **state)
{
    (void)state;
    CHECK("a.cl", "pi",
          DEFAULT(ITEMS, 4) DEFAULT(
              WIDTH, 64) "kernel void f(global float *y, int n) { for (int k = 0; k < ITEMS; k++) {"
                         "  int i = (get_group_id(0) * ITEMS + k) * WIDTH + get_local_id(0); if (i "
                         "< n) y[i] = 0; } }",
          "threads: n / ITEMS", "block: WIDTH", "size: n}");
}

static void offsets_have_one_more_element(void **state)
{
    (void)state;
    CHECK("a.cl", "pPii",
          "kernel void f(global float *y, global const int *starts, int n, int skip) {"
          "  int r = get_global_id(0); if (r < n) y[skip + r] = starts[r + 1] - starts[r]; }",
          "starts: {type: int, size: n + 1,", "y: {type: float, size: n}", "n: 2**20",
          "skip: {type: int, value: 0}");
}

static void a_second_half_doubles_a_buffer(void **state)
{
    (void)state;
    CHECK("a.cl", "pi",
          "kernel void f(global float *y, int n) { int i = get_global_id(0); if (i < n) y[n + i] = "
          "0; }",
          "size: n * 2}", "threads: n\n");
}

static void a_stride_starts_at_1(void **state)
{
    (void)state;
    CHECK("a.cl", "piii",
          "kernel void f(global float *y, int n, int step, int first) {"
          "  for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i * step + first] = "
          "0; }",
          "size: n * step}", "step: 1\n", "n: 2**20", "first: {type: int, value: 0}");
}

static void all_pairs_start_with_a_small_problem(void **state)
{
    (void)state;
    CHECK("a.cl", "ppi",
          "kernel void f(global float *y, global const float *x, int n) {"
          "  for (int j = 0; j < n; j++) y[get_global_id(0)] += x[j]; }",
          "n: 4096", "# a guess: the source does not show how many");
}

static void launch_bounds_limit_the_block(void **state)
{
    (void)state;
    CHECK("a.cu", "p",
          "template <class T, int UNROLL = 2> __global__ void __launch_bounds__(128, 2) f(T *a) {}",
          "entry: \"f<float, UNROLL>\"", "UNROLL: {values: [1, 2, 4, 8], default: 2",
          "BLOCK: {values: [32, 64, 128], define: false}");
}

static void circular_definitions_end(void **state)
{
    (void)state;
    CHECK("a.cu", "p",
          "#define A (B + B)\n#define B (A * A)\n__global__ void f(float *a) { a[A] = 0; }",
          "# a guess: the source does not show its size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_are_filled_if_they_are_read),
        cmocka_unit_test(comments_and_prototypes_hold_no_kernel),
        cmocka_unit_test(only_what_the_kernel_uses_is_a_parameter),
        cmocka_unit_test(defaults_may_share_one_guard),
        cmocka_unit_test(reserved_names_are_changed),
        cmocka_unit_test(threads_follow_the_indices_and_their_limits),
        cmocka_unit_test(a_block_may_take_a_row),
        cmocka_unit_test(a_block_may_take_a_tile),
        cmocka_unit_test(a_thread_may_take_several_elements),
        cmocka_unit_test(offsets_have_one_more_element),
        cmocka_unit_test(a_second_half_doubles_a_buffer),
        cmocka_unit_test(a_stride_starts_at_1),
        cmocka_unit_test(all_pairs_start_with_a_small_problem),
        cmocka_unit_test(launch_bounds_limit_the_block),
        cmocka_unit_test(circular_definitions_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
