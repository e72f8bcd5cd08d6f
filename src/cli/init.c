#include "cli/init/init.h"
#include "cli/console.h"
#include "tune/compile_only.h"

struct compiling {
    const atomic_int *stop;
    bool has_device;
    struct device_info device;
};

static bool compile(void *context, struct task *task, enum backend_kind backend, bool *compiled,
                    struct strbuf *output, struct error *error)
{
    struct compiling *how = context;
    struct compile_only_options options = {.jobs = 1, .keeps_whole_logs = true, .stop = how->stop};
    struct compiled_program *program;
    size_t count;
    how->has_device = how->has_device || compile_only_device(task->spec, backend, NULL, how->stop,
                                                             &how->device, error);
    if (!how->has_device || !task_build_spaces(task, &how->device, error) ||
        !task_plan(task, &how->device, error) ||
        !compile_only_run(&task->arena, task, &options, &program, &count, error))
        return error->kind == ERROR_MACHINE && !*how->stop &&
               error_prefix(error,
                            "init needs a compiler for %s: ", backend_describe(backend)->title);
    *compiled = program->status == STATUS_OK;
    strbuf_add(output, program->output.bytes, program->output.size);
    return true;
}

int command_init(const struct options *options, struct console *console)
{
    struct snapshot snapshot = {0};
    struct init_request request = {
        .files = options->operands,
        .folders = options->includes,
        .kernel = options->kernel,
        .spec_path = options->output,
        .snapshot = &snapshot,
        .compile = compile,
        .context = &(struct compiling){.stop = console->stop},
    };
    struct error error;
    bool ok = init_write_spec(&request, &console->results, &error);
    snapshot_release(&snapshot);
    return ok ? EXIT_DONE : console_fail(console, &error);
}
