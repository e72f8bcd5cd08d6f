/* Compiles with the driver's own compiler. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "device/opencl/api.h"
#include "device/opencl/text.h"
#include "device/package.h"

struct build {
    const struct opencl_context *context;
    struct arena arena;
    struct strbuf source, options;
    cl_program handle;
    const char *log;
};

struct compiler *opencl_open_compiler(const struct device_info *target, struct error *error)
{
    struct opencl_context context;
    return opencl_context_open(&context, target, error) ? xmemdup(&context, sizeof context) : NULL;
}

void opencl_close_compiler(struct compiler *compiler)
{
    struct opencl_context *context = (struct opencl_context *)compiler;
    if (context)
        context->api.clReleaseContext(context->handle);
    free(context);
}

static void join_options(struct build *build, const struct program *program)
{
    strbuf_puts(&build->options, "-cl-kernel-arg-info");
    if (build->context->is_nvidia)
        strbuf_puts(&build->options, " -cl-nv-verbose");
    for (size_t k = 0; k < program->option_count; k++) {
        const char *quote = strchr(program->options[k], ' ') ? "\"" : "";
        strbuf_printf(&build->options, " %s%s%s", quote, program->options[k], quote);
    }
}

static const char *read_log(struct build *build)
{
    const struct opencl_context *context = build->context;
    size_t size = 0;
    context->api.clGetProgramBuildInfo(build->handle, context->device, CL_PROGRAM_BUILD_LOG, 0,
                                       NULL, &size);
    char *log = arena_alloc(&build->arena, size + 1, 1);
    context->api.clGetProgramBuildInfo(build->handle, context->device, CL_PROGRAM_BUILD_LOG, size,
                                       log, NULL);
    return log + strspn(log, "\n");
}

static bool run_compiler(struct build *build, struct error *error)
{
    const struct opencl_context *context = build->context;
    const char *source = strbuf_text(&build->source);
    cl_int status;
    build->handle =
        context->api.clCreateProgramWithSource(context->handle, 1, &source, NULL, &status);
    if (status == CL_SUCCESS) {
        status = context->api.clBuildProgram(build->handle, 1, &context->device,
                                             strbuf_text(&build->options), NULL, NULL);
        build->log = read_log(build);
    }
    return opencl_check(status, status == CL_COMPILER_NOT_AVAILABLE ? ERROR_MACHINE : ERROR_REFUSED,
                        "compile the program", error);
}

static const char *parameter_text(struct build *build, cl_kernel kernel, cl_uint index,
                                  cl_kernel_arg_info what)
{
    char text[512] = "";
    build->context->api.clGetKernelArgInfo(kernel, index, what, sizeof text - 1, text, NULL);
    return *text ? arena_strdup(&build->arena, text) : NULL;
}

static struct kernel_parameter describe_parameter(struct build *build, cl_kernel kernel,
                                                  cl_uint index)
{
    struct kernel_parameter parameter = {
        .name = parameter_text(build, kernel, index, CL_KERNEL_ARG_NAME),
        .type_name = parameter_text(build, kernel, index, CL_KERNEL_ARG_TYPE_NAME),
    };
    cl_kernel_arg_address_qualifier space;
    if (build->context->api.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                               sizeof space, &space, NULL) != CL_SUCCESS)
        return parameter;
    if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        parameter.kind = PARAMETER_SCALAR;
    else
        parameter.kind = space == CL_KERNEL_ARG_ADDRESS_LOCAL ? PARAMETER_LOCAL : PARAMETER_BUFFER;
    if (parameter.kind == PARAMETER_SCALAR && parameter.type_name)
        opencl_describe_scalar(strbuf_text(&build->source), &parameter);
    return parameter;
}

static int64_t number_before(const char *text, const char *label)
{
    const char *end = strstr(text, label), *start = end;
    while (start && start > text && isdigit((unsigned char)start[-1]))
        start--;
    return start == end ? -1 : strtoll(start, NULL, 10);
}

/* What NVIDIA's assembler says under -cl-nv-verbose. It is silent when the driver's cache hits. */
static void read_resources(struct build *build, struct kernel *kernel)
{
    const char *heading = arena_printf(&build->arena, "Function properties for %s\n", kernel->name);
    const char *section = strstr(build->log, heading);
    kernel->registers = section ? number_before(section, " registers") : -1;
    kernel->spills = section ? number_before(section, " bytes stack frame") : -1;
}

static bool describe_entry(struct build *build, const char *name, struct package_entry *entry,
                           struct error *error)
{
    const struct opencl_api *api = &build->context->api;
    cl_int status;
    cl_kernel kernel = api->clCreateKernel(build->handle, name, &status);
    if (status == CL_INVALID_KERNEL_NAME)
        return error_set(error, ERROR_REFUSED, "the program has no kernel named %s", name);
    if (!opencl_check(status, ERROR_REFUSED, "create the kernel", error))
        return false;
    cl_uint count = 0;
    status = api->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    struct kernel_parameter *parameters = arena_alloc(&build->arena, count, sizeof *parameters);
    for (cl_uint k = 0; k < count; k++)
        parameters[k] = describe_parameter(build, kernel, k);
    api->clReleaseKernel(kernel);
    entry->link_name = name;
    entry->kernel = (struct kernel){.name = name,
                                    .signature_known = status == CL_SUCCESS,
                                    .parameters = parameters,
                                    .parameter_count = count};
    read_resources(build, &entry->kernel);
    return true;
}

static bool read_code(struct build *build, struct package *package, struct error *error)
{
    const struct opencl_api *api = &build->context->api;
    cl_int status = api->clGetProgramInfo(build->handle, CL_PROGRAM_BINARY_SIZES,
                                          sizeof package->code_size, &package->code_size, NULL);
    if (status == CL_SUCCESS) {
        void *code = arena_alloc(&build->arena, package->code_size, 1);
        status =
            api->clGetProgramInfo(build->handle, CL_PROGRAM_BINARIES, sizeof code, &code, NULL);
        package->code = code;
    }
    return opencl_check(status, ERROR_REFUSED, "generate the program's code", error);
}

static bool write_binary(struct build *build, const struct program *program, struct strbuf *binary,
                         struct error *error)
{
    struct package package = {
        .entries = arena_alloc(&build->arena, program->entry_count, sizeof *package.entries),
        .entry_count = program->entry_count,
        .options = strbuf_text(&build->options),
    };
    for (size_t k = 0; k < program->entry_count; k++)
        if (!describe_entry(build, program->entries[k], &package.entries[k], error))
            return false;
    if (!read_code(build, &package, error))
        return false;
    package_write(&package, binary);
    return true;
}

bool opencl_compile(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                    struct strbuf *log, struct error *error)
{
    struct build build = {.context = (struct opencl_context *)compiler, .log = ""};
    join_options(&build, program);
    strbuf_printf(&build.source, "%s\n#line 1 \"%s\"\n", program->defines ? program->defines : "",
                  program->files[0].name);
    bool built = program_flatten(program, &build.source, error) && run_compiler(&build, error);
    bool done = built && write_binary(&build, program, binary, error);
    if (!done && (built || !*build.log))
        strbuf_printf(log, "%s\n", error->message);
    opencl_log_relocate(log, build.log, strbuf_text(&build.source));
    if (build.handle)
        build.context->api.clReleaseProgram(build.handle);
    strbuf_release(&build.source);
    strbuf_release(&build.options);
    arena_release(&build.arena);
    return done;
}
