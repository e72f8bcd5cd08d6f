/* What only CUDA or only OpenCL can do. */
#include "rig.h"

#define CUDA_INDEX "int i = blockIdx.x * blockDim.x + threadIdx.x;\n"

static struct launch launch_on(const char *text, struct view y)
{
    struct launch_argument argument = rig_pass_buffer(y);
    return rig_launch_with(rig_kernel((struct source){.text = text, .entry = "work"}), &argument,
                           1);
}

static void a_template_instance_reports_its_resources(void **state)
{
    (void)state;
    struct kernel *kernel = rig_kernel((struct source){
        .text = "template <class V, int N> __global__ void work(V *y) {\n" CUDA_INDEX
                "__shared__ V tile[N]; tile[threadIdx.x] = y[i]; __syncthreads();\n"
                "y[i] += tile[threadIdx.x ^ 1] * 0 + N; }\n",
        .entry = "work<float, BLOCK>",
        .defines = "#define BLOCK 64\n"});
    assert_int_equal(kernel->shared_memory, 256);
    assert_int_equal(kernel->spills, 0);
    assert_in_range(kernel->registers, 1, 255);
    struct launch_argument y = rig_pass_buffer(rig_ramp(MEMORY_DEVICE));
    rig_run(0, rig_launch_with(kernel, &y, 1));
    rig_expect_ramp(y.view, 64, 1);
}

static void a_launch_that_grows_the_stack_passes_the_gate(void **state)
{
    (void)state;
    struct kernel *kernel =
        rig_kernel(rig_source("float own[1024]; for (int k = 0; k < n; k++) own[k] = x[k];\n"
                              "y[i] = own[(int)y[i]] + a;"));
    assert_true(kernel->spills >= 4096);
    struct view y = rig_ramp(MEMORY_DEVICE), x = rig_ramp(MEMORY_DEVICE);
    RIG_DO(begin_span, 0);
    rig_run(0, rig_launch(kernel, y, x, 1));
    RIG_DO(end_span, 0);
    rig_expect_ramp(y, 1, 1);
}

static void launch_bounds_limit_the_block(void **state)
{
    (void)state;
    struct view y = rig_ramp(MEMORY_DEVICE);
    struct launch launch = rig_launch(rig_kernel(rig_source("y[i] = a;")), y, y, 1);
    launch.block[0] = 256;
    rig_expect_refusal(launch, "limit of 128");
}

static void all_shared_memory_can_be_had(void **state)
{
    (void)state;
    struct view y = rig_ramp(MEMORY_DEVICE);
    struct kernel *kernel = rig_kernel((struct source){
        .text = "__global__ void work(float *y, int size) {\n" CUDA_INDEX
                "extern __shared__ float pool[]; volatile float *own = pool + size / 4 - 64;\n"
                "own[threadIdx.x] = y[i]; __syncthreads(); y[i] += own[threadIdx.x]; }\n",
        .entry = "work"});
    struct launch_argument arguments[] = {
        rig_pass_buffer(y),
        {.kind = LAUNCH_LOCAL, .name = "tile", .size = 1024},
        rig_pass_scalar("int", value_int((int64_t)rig.info.shared_memory))};
    struct launch launch = rig_launch_with(kernel, arguments, COUNT_OF(arguments));
    launch.shared_memory = rig.info.shared_memory - 1024;
    assert_true(rig.backend->best_block(rig.device, kernel, launch.shared_memory) >= RIG_BLOCK);
    rig_run(0, launch);
    rig_expect_ramp(y, 0, 2);
    launch.shared_memory++;
    rig_expect_refusal(launch, "shared");
}

static void symbols_receive_copies(void **state)
{
    (void)state;
    struct kernel *kernel =
        rig_kernel((struct source){.text = "static __constant__ float table[2048];\n"
                                           "namespace space { __device__ float extra[1024]; }\n"
                                           "__global__ void work(float *y) {\n" CUDA_INDEX
                                           "y[i] = table[i] + space::extra[i]; }\n",
                                   .entry = "work",
                                   .symbols = {"table", "space::extra", "y"}});
    struct view x = rig_ramp(MEMORY_DEVICE), table, extra;
    assert_false(rig.backend->find_symbol(rig.device, rig.modules[0], "y", &table));
    assert_true(rig.backend->find_symbol(rig.device, rig.modules[0], "table", &table));
    assert_true(rig.backend->find_symbol(rig.device, rig.modules[0], "space::extra", &extra));
    assert_int_equal(table.size, 2 * RIG_BYTES);
    RIG_DO(copy, 0, x, table);
    RIG_DO(copy, 0, x, extra);
    struct launch_argument y = rig_pass_buffer(x);
    rig_run(0, rig_launch_with(kernel, &y, 1));
    rig_expect_ramp(x, 0, 2);
}

static void the_driver_translates_a_virtual_arch(void **state)
{
    (void)state;
    struct source source = rig_source("y[i] = a;");
    source.arch = arena_printf(&rig.arena, "compute_%s", rig.info.arch + strlen("sm_"));
    struct view y = rig_ramp(MEMORY_DEVICE);
    rig_run(0, rig_launch(rig_kernel(source), y, y, 5));
    rig_expect_ramp(y, 5, 0);
}

static void clusters_may_pass_the_portable_size(void **state)
{
    (void)state;
    rig_need(strcmp(rig.info.arch, "sm_90") == 0, "sm_90, which has clusters of 16");
    struct view y = rig_ramp(MEMORY_DEVICE);
    struct launch launch = launch_on(
        "__global__ void work(float *y) {\n" CUDA_INDEX "y[i] = __clusterSizeInBlocks(); }\n", y);
    for (launch.cluster[0] = 2; launch.cluster[0] <= 16; launch.cluster[0] *= 2) {
        rig_run(0, launch);
        rig_expect_ramp(y, (float)launch.cluster[0], 0);
    }
    launch.grid[0] = launch.cluster[0];
    rig_expect_refusal(launch, "cluster");
}

static void a_cooperative_grid_synchronizes_if_it_is_resident(void **state)
{
    (void)state;
    rig_need(rig.info.features & FEATURE_COOPERATIVE, "cooperative launches");
    struct view y = rig_ramp(MEMORY_DEVICE);
    struct launch launch =
        launch_on("#include <cooperative_groups.h>\n"
                  "__global__ void work(float *y) {\n" CUDA_INDEX "float other = y[1023 - i];\n"
                  "cooperative_groups::this_grid().sync(); y[i] = other; }\n",
                  y);
    launch.cooperative = true;
    RIG_DO(begin_span, 0);
    rig_run(0, launch);
    RIG_DO(end_span, 0);
    rig_expect_ramp(y, 1023, -1);
    launch.grid[0] = 1 << 20;
    rig_expect_refusal(launch, "resident");
}

static void a_tensor_map_drives_a_bulk_copy(void **state)
{
    (void)state;
    rig_need(rig.info.features & FEATURE_TENSOR_MAPS, "tensor maps");
    struct kernel *kernel = rig_kernel((struct source){
        .text = "struct alignas(64) Map { char bytes[128]; };\n"
                "__global__ void work(const __grid_constant__ Map map) {\n" CUDA_INDEX
                "__shared__ alignas(128) float row[64]; row[threadIdx.x] = 3 * i;\n"
                "asm volatile(\"fence.proxy.async;\" ::: \"memory\"); __syncthreads();\n"
                "if (threadIdx.x == 0) asm volatile(\n"
                "\"cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\"\n"
                "\"cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;\" :: \"l\"(&map),\n"
                "\"r\"(0), \"r\"(blockIdx.x), \"r\"((unsigned)__cvta_generic_to_shared(row))\n"
                ": \"memory\"); }\n",
        .entry = "work"});
    struct tensor_map map = {
        .number = NUMBER_FLOAT, .rank = 2, .shape = {64, 16}, .box = {64, 1}, .strides = {256}};
    struct launch_argument argument = {.kind = LAUNCH_TENSOR_MAP,
                                       .name = "map",
                                       .view = rig_ramp(MEMORY_DEVICE),
                                       .tensor_map = &map};
    rig_run(0, rig_launch_with(kernel, &argument, 1));
    rig_expect_ramp(argument.view, 0, 3);
    map.strides[0] = 260;
    rig_expect_refusal(rig_launch_with(kernel, &argument, 1), "tensor map map");
}

static void local_and_constant_memory_are_arguments(void **state)
{
    (void)state;
    struct kernel *kernel = rig_kernel((struct source){
        .text = "__kernel void work(__global float *y, __constant float *x, __local float *tile)\n"
                "{ int i = get_global_id(0), own = get_local_id(0); tile[own ^ 1] = x[i ^ 1];\n"
                "barrier(CLK_LOCAL_MEM_FENCE); y[i] += tile[own]; }\n",
        .entry = "work"});
    struct view y = rig_ramp(MEMORY_DEVICE);
    struct view whole = rig_buffer(rig.info.max_constant_buffer + VIEW_ALIGNMENT, MEMORY_CONSTANT);
    struct view x = {whole.buffer, VIEW_ALIGNMENT, RIG_BYTES, VIEW_ALIGNMENT};
    RIG_DO(copy, 0, y, x);
    struct launch_argument arguments[] = {rig_pass_buffer(y),
                                          rig_pass_buffer(x),
                                          {.kind = LAUNCH_LOCAL, .name = "tile", .size = 256}};
    arguments[1].memory = MEMORY_CONSTANT;
    rig_run(0, rig_launch_with(kernel, arguments, COUNT_OF(arguments)));
    rig_expect_ramp(y, 0, 2);
    arguments[1].view = whole;
    rig_expect_refusal(rig_launch_with(kernel, arguments, COUNT_OF(arguments)), "constant");
}

static void the_largest_block_that_a_kernel_names_runs(void **state)
{
    (void)state;
    struct view y = rig_ramp(MEMORY_DEVICE);
    struct launch launch = rig_launch(rig_kernel(rig_source("y[i] = a;")), y, y, 4);
    launch.block[0] = launch.kernel->max_block;
    rig_run(0, launch);
    rig_expect_ramp(y, 4, 0);
}

static void a_required_block_is_the_best_and_the_only_one(void **state)
{
    (void)state;
    struct launch launch = launch_on("__kernel __attribute__((reqd_work_group_size(8, 4, 1)))\n"
                                     "void work(__global float *y) { y[0] = 1; }\n",
                                     rig_ramp(MEMORY_DEVICE));
    assert_int_equal(rig.backend->best_block(rig.device, launch.kernel, 0), 32);
    rig_expect_refusal(launch, "requires 8");
}

static void a_typedef_does_not_hide_a_scalars_kind(void **state)
{
    (void)state;
    struct kernel *kernel = rig_kernel(
        (struct source){.text = "typedef REAL real;\n__kernel void work(const real a) {}\n",
                        .entry = "work",
                        .defines = "#define REAL float\n"});
    struct launch_argument argument = rig_pass_scalar("int", value_int(1));
    rig_expect_refusal(rig_launch_with(kernel, &argument, 1), "argument");
    argument = rig_pass_scalar("float", value_int(1));
    rig_run(0, rig_launch_with(kernel, &argument, 1));
}

static void options_reach_the_compiler_and_a_missing_entry_is_named(void **state)
{
    (void)state;
    struct source source = rig_source("y[i] = FROM_OPTION;");
    source.option = "-DFROM_OPTION=1";
    assert_true(rig_compile(source));
    source.entry = "absent";
    assert_false(rig_compile(source));
    assert_int_equal(rig.error.kind, ERROR_REFUSED);
    assert_contains(strbuf_text(&rig.log), "no kernel named absent");
}

static void queues_are_timed_behind_the_blocker_of_a_gpu(void **state)
{
    (void)state;
    rig.backend->close_device(rig.device);
    rig.info.is_gpu = true;
    rig.device = rig.backend->open_device(&rig.info, &rig.error);
    assert_succeeds(rig.device, rig.error);
    struct view y[] = {rig_ramp(MEMORY_DEVICE), rig_ramp(MEMORY_DEVICE)};
    struct kernel *kernel = rig_kernel(rig_source("y[i] += a;"));
    for (int round = 0; round < 3; round++) {
        for (unsigned queue = 0; queue < 2; queue++) {
            RIG_DO(begin_span, queue);
            rig_run(queue, rig_launch(kernel, y[queue], y[queue], 1));
            RIG_DO(end_span, queue);
        }
        rig_finish();
        assert_int_equal(rig.span_count, 2);
    }
    rig_expect_ramp(y[0], 3, 1);
    rig_expect_ramp(y[1], 3, 1);
}

int run_language_cases(void)
{
    const struct CMUnitTest cuda[] = {
        RIG_CASE(a_template_instance_reports_its_resources),
        RIG_CASE(a_launch_that_grows_the_stack_passes_the_gate),
        RIG_CASE(launch_bounds_limit_the_block),
        RIG_CASE(all_shared_memory_can_be_had),
        RIG_CASE(symbols_receive_copies),
        RIG_CASE(the_driver_translates_a_virtual_arch),
        RIG_CASE(clusters_may_pass_the_portable_size),
        RIG_CASE(a_cooperative_grid_synchronizes_if_it_is_resident),
        RIG_CASE(a_tensor_map_drives_a_bulk_copy),
    };
    const struct CMUnitTest opencl[] = {
        RIG_CASE(local_and_constant_memory_are_arguments),
        RIG_CASE(the_largest_block_that_a_kernel_names_runs),
        RIG_CASE(a_required_block_is_the_best_and_the_only_one),
        RIG_CASE(a_typedef_does_not_hide_a_scalars_kind),
        RIG_CASE(options_reach_the_compiler_and_a_missing_entry_is_named),
        RIG_CASE(queues_are_timed_behind_the_blocker_of_a_gpu),
    };
    if (rig.info.backend == BACKEND_CUDA)
        return cmocka_run_group_tests(cuda, NULL, NULL);
    return rig.info.backend == BACKEND_OPENCL ? cmocka_run_group_tests(opencl, NULL, NULL) : 0;
}
