#include "unit/vulkan/fixture.h"

#include <unistd.h>

#include "base/file.h"
#include "device/program_tree.h"

/* The layer loses some of its own memory. It reports any Vulkan object that ktune leaves. */
/* NOLINTBEGIN(clang-diagnostic-reserved-identifier) */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libVkLayer_khronos_validation\n";
}
/* NOLINTEND(clang-diagnostic-reserved-identifier) */

int fixture_set_up(void **state)
{
    struct fixture *fixture = xmalloc(sizeof *fixture);
    *fixture = (struct fixture){.layer_log = "/tmp/ktune-vulkan-layer-XXXXXX"};
    *state = fixture;
    int descriptor = mkstemp(fixture->layer_log);
    if (descriptor < 0)
        return -1;
    close(descriptor);
    fixture->backend = backend_get(BACKEND_VULKAN, &fixture->error);
    return setenv("KTUNE_VULKAN_VALIDATE", fixture->layer_log, 1);
}

static bool close_device(struct fixture *fixture)
{
    const struct backend *backend = fixture->backend;
    const struct span *spans;
    size_t count;
    bool idle = backend->finish(fixture->device, &spans, &count, &fixture->error);
    for (size_t k = 0; k < fixture->module_count; k++)
        backend->unload(fixture->device, fixture->modules[k]);
    for (size_t k = 0; k < fixture->buffer_count; k++)
        backend->free_buffer(fixture->device, fixture->buffers[k]);
    backend->close_device(fixture->device);
    return idle;
}

int fixture_tear_down(void **state)
{
    struct fixture *fixture = *state;
    struct strbuf messages = {0};
    bool clean = (!fixture->device || close_device(fixture)) &&
                 file_read(fixture->layer_log, SIZE_MAX / 2, &messages, &fixture->error);
    if (!clean || messages.length)
        print_error("%s\n", clean ? messages.data : fixture->error.message);
    clean &= messages.length == 0;
    if (fixture->compiler)
        fixture->backend->close_compiler(fixture->compiler);
    unlink(fixture->layer_log);
    strbuf_release(&messages);
    strbuf_release(&fixture->binary);
    strbuf_release(&fixture->log);
    arena_release(&fixture->arena);
    free(fixture);
    return clean ? 0 : -1;
}

static _Noreturn void skip_for(const struct error *error)
{
    print_message("skipped: %s\n", error->message);
    skip();
    abort();
}

struct fixture *with_compiler(void **state)
{
    struct fixture *fixture = *state;
    if (!fixture->backend)
        skip_for(&fixture->error);
    fixture->compiler = fixture->backend->open_compiler(&fixture->info, &fixture->error);
    assert_works(fixture, fixture->compiler);
    return fixture;
}

struct fixture *with_device(void **state)
{
    struct fixture *fixture = with_compiler(state);
    struct device_info *devices;
    size_t count;
    if (!fixture->backend->list_devices(&devices, &count, &fixture->error))
        skip_for(&fixture->error);
    for (size_t k = 0; k < count; k++)
        if (k == 0 || devices[k].is_gpu > fixture->info.is_gpu)
            fixture->info = devices[k];
    free(devices);
    fixture->device = fixture->backend->open_device(&fixture->info, &fixture->error);
    assert_works(fixture, fixture->device);
    return fixture;
}

bool compile_program(struct fixture *fixture, const struct program *program)
{
    strbuf_release(&fixture->binary);
    strbuf_release(&fixture->log);
    char scratch[] = "/tmp/ktune-test-XXXXXX";
    assert_non_null(mkdtemp(scratch));
    bool compiled = program_tree_compile(fixture->backend, fixture->compiler, program, scratch,
                                         &fixture->binary, &fixture->log, &fixture->error);
    folder_remove(scratch);
    return compiled;
}

bool compile_text(struct fixture *fixture, const char *text, const char *const *options)
{
    struct program_file file = {"main.comp",
                                arena_printf(&fixture->arena, "#version 450\n%s\n", text)};
    struct program program = {
        .defines = "", .files = &file, .file_count = 1, .options = options, .arch = ""};
    while (options && options[program.option_count])
        program.option_count++;
    return compile_program(fixture, &program);
}

struct module *load_text(struct fixture *fixture, const char *text, const char *const *options)
{
    require(compile_text(fixture, text, options), "%s", strbuf_text(&fixture->log));
    assert_true(fixture->module_count < FIXTURE_LIMIT);
    struct module *module = fixture->backend->load(fixture->device, fixture->binary.data,
                                                   fixture->binary.length, &fixture->error);
    if (module)
        fixture->modules[fixture->module_count++] = module;
    return module;
}

struct kernel *find(struct fixture *fixture, struct module *module, struct kernel_variant variant)
{
    assert_works(fixture, module);
    return fixture->backend->find_kernel(fixture->device, module, "work", &variant,
                                         &fixture->error);
}

struct kernel *build(struct fixture *fixture, const char *text)
{
    struct kernel *kernel =
        find(fixture, load_text(fixture, text, NULL), (struct kernel_variant){0});
    assert_works(fixture, kernel);
    return kernel;
}

struct view new_view(struct fixture *fixture, size_t size)
{
    assert_true(fixture->buffer_count < FIXTURE_LIMIT);
    struct view view = {
        .buffer = fixture->backend->allocate(fixture->device, size, MEMORY_DEVICE, &fixture->error),
        .size = size};
    assert_works(fixture, view.buffer);
    fixture->buffers[fixture->buffer_count++] = view.buffer;
    assert_works(fixture, fixture->backend->fill(fixture->device, 0, view, 0, &fixture->error));
    return view;
}

uint32_t word_at(struct fixture *fixture, struct view view, size_t index)
{
    uint32_t word;
    view.offset += index * sizeof word;
    view.size = sizeof word;
    assert_works(fixture,
                 fixture->backend->download(fixture->device, view, &word, &fixture->error));
    return word;
}

struct launch_argument buffer(struct view view)
{
    return (struct launch_argument){.kind = LAUNCH_BUFFER, .name = "data", .view = view};
}

struct launch_argument scalar(struct fixture *fixture, const char *type_name, const void *bytes)
{
    struct type *type = arena_alloc(&fixture->arena, 1, sizeof *type);
    assert_works(fixture,
                 type_from_name(&fixture->arena, type_name, LAYOUT_PADDED, type, &fixture->error));
    return (struct launch_argument){
        .kind = LAUNCH_SCALAR, .name = "given", .type = type, .bytes = bytes, .size = type->size};
}

bool launch_on(struct fixture *fixture, unsigned queue, struct kernel *kernel, uint64_t threads,
               const struct launch_argument *arguments, size_t count)
{
    assert_works(fixture, kernel);
    struct launch launch = {.kernel = kernel,
                            .dimensions = 1,
                            .block = {threads, 1, 1},
                            .grid = {1, 1, 1},
                            .cluster = {1, 1, 1},
                            .arguments = arguments,
                            .argument_count = count};
    return launch_check(&fixture->info, &launch, &fixture->error) &&
           fixture->backend->launch(fixture->device, queue, &launch, &fixture->error);
}
