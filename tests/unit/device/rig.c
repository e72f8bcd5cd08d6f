#include "rig.h"

struct rig rig;

int rig_clean(void **state)
{
    (void)state;
    rig.backend->finish(rig.device, &rig.spans, &rig.span_count, &rig.error);
    while (rig.module_count)
        rig.backend->unload(rig.device, rig.modules[--rig.module_count]);
    while (rig.buffer_count)
        rig.backend->free_buffer(rig.device, rig.buffers[--rig.buffer_count]);
    strbuf_release(&rig.binary);
    strbuf_release(&rig.log);
    arena_release(&rig.arena);
    return 0;
}

void rig_need(bool present, const char *what)
{
    if (present)
        return;
    print_message("this case needs %s\n", what);
    skip();
}

struct source rig_source(const char *body)
{
    static const char *const HEADS[BACKEND_COUNT] = {
        [BACKEND_CUDA] = "#include \"ktune_kernel.h\"\n"
                         "__global__ void KT_LAUNCH_BOUNDS(2 * 64, 1)\n"
                         "work(float *y, const float *__restrict__ x, const float a, int n) {\n"
                         "int i = blockIdx.x * blockDim.x + threadIdx.x;\n",
        [BACKEND_OPENCL] = "#include \"ktune_kernel.h\"\n"
                           "__kernel void KT_LAUNCH_BOUNDS(2 * 64, 1)\n"
                           "work(__global float *y, __global const float *x, float a, int n) {\n"
                           "int i = get_global_id(0);\n",
        [BACKEND_VULKAN] = "#version 450\n"
                           "#include \"ktune_kernel.h\"\n"
                           "layout(local_size_x = 64) in;\n"
                           "layout(binding = 0) buffer Y { float y[]; };\n"
                           "layout(binding = 1) buffer X { float x[]; };\n"
                           "layout(push_constant) uniform Scalars { float a; int n; };\n"
                           "void KT_LAUNCH_BOUNDS(2 * 64, 1) main() {\n"
                           "int i = int(gl_GlobalInvocationID.x);\n",
    };
    return (struct source){
        .text = arena_printf(&rig.arena, "%sif (i < n) {\n%s\n}}\n", HEADS[rig.info.backend], body),
        .entry = rig.info.backend == BACKEND_VULKAN ? "main" : "work",
    };
}

bool rig_compile(struct source source)
{
    return source_compile(rig.backend, rig.compiler, source, &rig.binary, &rig.log, &rig.error);
}

struct kernel *rig_kernel(struct source source)
{
    require(rig_compile(source), "%s\n%s", rig.error.message, strbuf_text(&rig.log));
    struct module *module =
        rig.backend->load(rig.device, rig.binary.data, rig.binary.length, &rig.error);
    assert_succeeds(module, rig.error);
    rig.modules[rig.module_count++] = module;
    struct kernel *kernel = rig.backend->find_kernel(rig.device, module, source.entry,
                                                     &(struct kernel_variant){0}, &rig.error);
    assert_succeeds(kernel, rig.error);
    return kernel;
}

struct view rig_buffer(size_t size, enum memory memory)
{
    struct buffer *buffer = rig.backend->allocate(rig.device, size, memory, &rig.error);
    assert_succeeds(buffer, rig.error);
    rig.buffers[rig.buffer_count++] = buffer;
    return (struct view){.buffer = buffer, .size = size};
}

struct view rig_ramp(enum memory memory)
{
    float values[RIG_COUNT];
    for (int k = 0; k < RIG_COUNT; k++)
        values[k] = (float)k;
    struct view view = rig_buffer(sizeof values, memory);
    RIG_DO(upload, view, values);
    return view;
}

void rig_expect_ramp(struct view view, float first, float step)
{
    size_t count = view.size / sizeof(float);
    float *values = arena_alloc(&rig.arena, count, sizeof *values);
    RIG_DO(download, view, values);
    for (size_t k = 0; k < count; k++)
        require(values[k] == first + step * (float)k, "element %zu is %g, not %g", k, values[k],
                first + step * (float)k);
}

struct launch_argument rig_pass_buffer(struct view view)
{
    return (struct launch_argument){.kind = LAUNCH_BUFFER, .name = "data", .view = view};
}

struct launch_argument rig_pass_scalar(const char *type, struct value value)
{
    struct type *found = arena_alloc(&rig.arena, 1, sizeof *found);
    assert_succeeds(type_from_name(&rig.arena, type, LAYOUT_CUDA, found, &rig.error), rig.error);
    void *bytes = arena_alloc(&rig.arena, 1, found->size);
    assert_succeeds(type_store(found, value, bytes, &rig.error), rig.error);
    return (struct launch_argument){
        .kind = LAUNCH_SCALAR, .name = "value", .type = found, .bytes = bytes, .size = found->size};
}

struct launch rig_launch_with(struct kernel *kernel, const struct launch_argument *arguments,
                              size_t count)
{
    return (struct launch){
        .kernel = kernel,
        .dimensions = 1,
        .block = {RIG_BLOCK, 1, 1},
        .grid = {RIG_COUNT / RIG_BLOCK, 1, 1},
        .cluster = {1, 1, 1},
        .arguments = arena_copy(&rig.arena, arguments, count * sizeof *arguments),
        .argument_count = count,
    };
}

struct launch rig_launch(struct kernel *kernel, struct view y, struct view x, float a)
{
    struct launch_argument arguments[] = {rig_pass_buffer(y), rig_pass_buffer(x),
                                          rig_pass_scalar("float", value_real(a)),
                                          rig_pass_scalar("int", value_int(RIG_COUNT))};
    return rig_launch_with(kernel, arguments, COUNT_OF(arguments));
}

void rig_run(unsigned queue, struct launch launch)
{
    assert_succeeds(launch_check(&rig.info, &launch, &rig.error), rig.error);
    RIG_DO(launch, queue, &launch);
}

void rig_expect_refusal(struct launch launch, const char *part)
{
    assert_false(launch_check(&rig.info, &launch, &rig.error) &&
                 rig.backend->launch(rig.device, 0, &launch, &rig.error));
    assert_contains(rig.error.message, part);
    assert_int_equal(rig.error.kind, ERROR_REFUSED);
}

void rig_finish(void)
{
    RIG_DO(finish, &rig.spans, &rig.span_count);
}
