/* Compiles with the driver's own compiler. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/opencl/api.h"
#include "device/opencl/types.h"
#include "device/package.h"

/* A failed try takes only the compiler's front end, but there is no use in trying without end. */
enum { REMEMBERED_LIMIT = 4 };

/* The types of one build's parameters, but for those that are built in. */
struct type_list {
    struct hash files;
    struct opencl_type *items;
    size_t count;
};

struct compiler {
    struct opencl_context context;
    struct arena arena;
    struct type_list *lists; /* of earlier builds, the latest last */
    size_t list_count;
};

struct build {
    const struct opencl_context *context;
    struct arena arena;
    struct strbuf source, options;
    cl_program handle;
    const char *log;
    struct package package;
    struct type_list assumed, wanted; /* the second has every type that the entries name */
    bool lacks_types;                 /* some of those were not assumed */
};

struct compiler *opencl_open_compiler(const struct device_info *target, struct error *error)
{
    struct compiler compiler = {0};
    return opencl_context_open(&compiler.context, target, error)
               ? xmemdup(&compiler, sizeof compiler)
               : NULL;
}

void opencl_close_compiler(struct compiler *compiler)
{
    if (!compiler)
        return;
    compiler->context.api.clReleaseContext(compiler->context.handle);
    arena_release(&compiler->arena);
    free(compiler);
}

/* Drivers differ in how they read quotes among the options, so such a macro goes into the text. */
static bool define_in_text(struct build *build, const char *macro)
{
    if (!strpbrk(macro, " \t\"'\\"))
        return false;
    int length = (int)strcspn(macro, "=");
    strbuf_printf(&build->source, "#define %.*s ", length, macro);
    for (const char *at = macro[length] ? macro + length + 1 : "1"; *at && *at != '\n'; at++)
        strbuf_putc(&build->source, *at);
    strbuf_puts(&build->source, " /**/\n");
    return true;
}

static void join_options(struct build *build, const struct program *program)
{
    strbuf_puts(&build->options, "-cl-kernel-arg-info");
    if (build->context->is_nvidia)
        strbuf_puts(&build->options, " -cl-nv-verbose");
    for (size_t k = 0; k < program->option_count; k++) {
        const char *option = program->options[k];
        bool is_split = strcmp(option, "-D") == 0 && k + 1 < program->option_count;
        const char *quote = strchr(option, ' ') ? "\"" : "";
        if (strncmp(option, "-D", 2) == 0 &&
            define_in_text(build, is_split ? program->options[k + 1] : option + 2))
            k += is_split;
        else
            strbuf_printf(&build->options, " %s%s%s", quote, option, quote);
    }
}

/* For the same reason, a folder with an unusual name is given through a link. */
static bool add_folders(struct build *build, const struct program *program, struct error *error)
{
    for (size_t k = 0; k < program->folder_count; k++) {
        const char *folder = program->folders[k];
        const char *link = arena_printf(&build->arena, "ktune.link%zu", k);
        bool is_plain = !strpbrk(folder, " \t\n\"'\\");
        if (!is_plain && symlink(folder, link) != 0 && errno != EEXIST)
            return error_set(error, ERROR_MACHINE, "cannot make a link: %s", strerror(errno));
        strbuf_printf(&build->options, " -I %s", is_plain ? folder : link);
    }
    return true;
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

/* Builds the source, followed by what `write` makes of the types. */
static bool run_compiler(struct build *build,
                         void (*write)(struct strbuf *, const struct opencl_type *, size_t),
                         const struct opencl_type *types, size_t count, struct error *error)
{
    const struct opencl_context *context = build->context;
    if (build->handle)
        context->api.clReleaseProgram(build->handle);
    size_t length = build->source.length;
    write(&build->source, types, count);
    const char *source = strbuf_text(&build->source);
    cl_int status;
    build->handle =
        context->api.clCreateProgramWithSource(context->handle, 1, &source, NULL, &status);
    strbuf_set_length(&build->source, length);
    build->log = "";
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

static const struct opencl_type *find_type(const struct type_list *list, const char *name)
{
    for (size_t k = 0; k < list->count; k++)
        if (strcmp(list->items[k].name, name) == 0)
            return &list->items[k];
    return NULL;
}

/* An image or a sampler has none. */
static struct element find_element(struct build *build, const struct kernel_parameter *parameter)
{
    struct opencl_type type = {0};
    const char *written = parameter->type_name, *star = written ? strrchr(written, '*') : NULL;
    if (!written || (parameter->kind == PARAMETER_SCALAR) != !star)
        return type.element;
    type.name = star ? arena_strndup(&build->arena, written, (size_t)(star - written)) : written;
    if (opencl_type_is_built_in(type.name, &type.element))
        return type.element;
    if (!find_type(&build->wanted, type.name))
        ARENA_PUSH(&build->arena, build->wanted.items, build->wanted.count, type);
    const struct opencl_type *assumed = find_type(&build->assumed, type.name);
    build->lacks_types |= !assumed;
    return assumed ? assumed->element : type.element;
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
    opencl_describe_image_parameter(&build->context->api, kernel, index, &parameter);
    parameter.element = find_element(build, &parameter);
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

/* Builds the program itself, which fails unless its types are as assumed. */
static bool build_assuming(struct build *build, const struct program *program,
                           struct type_list assumed, bool *built, struct error *error)
{
    build->assumed = assumed;
    build->wanted = (struct type_list){0};
    build->lacks_types = false;
    *built = run_compiler(build, opencl_write_assumptions, assumed.items, assumed.count, error);
    for (size_t k = 0; *built && k < program->entry_count; k++)
        if (!describe_entry(build, program->entries[k], &build->package.entries[k], error))
            return false;
    return *built;
}

static void read_probe(struct build *build, size_t type, unsigned part, size_t block[3])
{
    const struct opencl_context *context = build->context;
    cl_int status;
    cl_kernel kernel = context->api.clCreateKernel(
        build->handle, opencl_probe_name(&build->arena, type, part), &status);
    if (status != CL_SUCCESS)
        return;
    context->api.clGetKernelWorkGroupInfo(
        kernel, context->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 3 * sizeof *block, block, NULL);
    context->api.clReleaseKernel(kernel);
}

/* A type that has no size, such as an incomplete struct, stays unknown without the others. */
static void probe(struct build *build, struct opencl_type *types, size_t count)
{
    struct error ignored;
    bool built = run_compiler(build, opencl_write_probes, types, count, &ignored);
    for (size_t k = 0; !built && count > 1 && k < count; k++)
        probe(build, &types[k], 1);
    for (size_t k = 0; built && k < count; k++) {
        size_t blocks[OPENCL_PROBE_PARTS][3] = {0};
        for (unsigned part = 0; part < OPENCL_PROBE_PARTS; part++)
            read_probe(build, k, part, blocks[part]);
        types[k].element = opencl_read_probes(blocks);
    }
}

static void remember(struct compiler *compiler, struct type_list list)
{
    list.items = arena_copy(&compiler->arena, list.items, list.count * sizeof *list.items);
    for (size_t k = 0; k < list.count; k++)
        list.items[k].name = arena_strdup(&compiler->arena, list.items[k].name);
    ARENA_PUSH(&compiler->arena, compiler->lists, compiler->list_count, list);
}

/* The last build always assumes the types, so that its binary does not depend on earlier ones. */
static bool build_with_types(struct compiler *compiler, struct build *build,
                             const struct program *program, bool *built, struct error *error)
{
    struct hash files = {0};
    for (size_t k = 0; k < program->file_count; k++)
        hash_add_text(&files, program->files[k].text);
    for (size_t k = 0; k < program->entry_count; k++)
        hash_add_text(&files, program->entries[k]);
    for (size_t k = compiler->list_count, tries = 0; k-- > 0 && tries < REMEMBERED_LIMIT;) {
        if (!hash_equal(compiler->lists[k].files, files))
            continue;
        tries++;
        bool done = build_assuming(build, program, compiler->lists[k], built, error);
        if (done ? !build->lacks_types : *built || !opencl_log_blames_assumption(build->log))
            return done;
    }
    if (!build_assuming(build, program, (struct type_list){0}, built, error))
        return false;
    if (!build->lacks_types)
        return true;
    struct type_list found = {files, build->wanted.items, build->wanted.count};
    probe(build, found.items, found.count);
    remember(compiler, found);
    return build_assuming(build, program, found, built, error);
}

bool opencl_compile(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                    struct strbuf *log, struct error *error)
{
    struct build build = {.context = &compiler->context, .log = ""};
    join_options(&build, program);
    build.package = (struct package){
        .entries = arena_alloc(&build.arena, program->entry_count, sizeof *build.package.entries),
        .entry_count = program->entry_count,
        .options = arena_strdup(&build.arena, build.options.data),
    };
    /* A driver's own cache may go by this text alone, and so would miss an edit to the files. */
    char tree[HASH_HEX_SIZE];
    hash_to_hex(program_hash_tree(program), tree);
    strbuf_printf(&build.source, "#define KTUNE_FILES_%s\n%s\n#line 1 \"%s\"\n%s", tree,
                  program->defines ? program->defines : "", program->files[0].name,
                  program->files[0].text);
    bool built = false;
    bool done = add_folders(&build, program, error) &&
                build_with_types(compiler, &build, program, &built, error) &&
                read_code(&build, &build.package, error);
    if (done)
        package_write(&build.package, binary);
    if (!done && (built || !*build.log))
        strbuf_printf(log, "%s\n", error->message);
    strbuf_puts(log, build.log);
    if (build.handle)
        build.context->api.clReleaseProgram(build.handle);
    strbuf_release(&build.source);
    strbuf_release(&build.options);
    arena_release(&build.arena);
    return done;
}
