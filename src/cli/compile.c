#include "base/parallel.h"
#include "cli/batch.h"
#include "output/text/format.h"
#include "tune/compile_only.h"

static void show(struct console *console, const struct task *task, const struct device_info *device,
                 const struct compiled_program *program, json_t *document)
{
    struct arena *arena = &console->output.arena;
    const char *backend = backend_name(device->backend), *status = status_name(program->status);
    const char *log = program->status == STATUS_OK ? NULL : program->output.bytes;
    if (console->options->json) {
        json_array_append_new(document,
                              json_pack("{s:o, s:s, s:s, s:o, s:s, s:f, s:o}", "name",
                                        value_to_json(value_text(task->spec->name)), "backend",
                                        backend, "arch", device->arch, "entries",
                                        value_to_json(value_text(program->entries)), "status",
                                        status, "compile_ms", program->compile_ms, "message",
                                        log ? value_to_json(value_text(log)) : json_null()));
        return;
    }
    strbuf_printf(&console->results, "%s: %s for %s%s%s: %s, in %.2f s\n",
                  shown_text(arena, task->spec->name), shown_text(arena, program->entries), backend,
                  *device->arch ? " " : "", device->arch, status, program->compile_ms / 1000);
    console_flush(console);
    if (log)
        console_say(console, "%.*s",
                    (int)program->output.size - (*log && strchr(log, 0)[-1] == '\n'), log);
}

static bool compile_for(struct task *task, enum backend_kind backend,
                        const struct compile_only_options *how, struct console *console,
                        json_t *document, int *code, struct error *error)
{
    const char *arch =
        backend_describe(backend)->features & FEATURE_ARCH ? console->options->arch : NULL;
    struct device_info device;
    struct compiled_program *programs;
    size_t count;
    task_forget_problems(task);
    if (!compile_only_device(task->spec, backend, arch, how->stop, &device, error) ||
        !task_build_spaces(task, &device, error) || !task_plan(task, &device, error) ||
        !compile_only_run(&task->arena, task, how, &programs, &count, error))
        return false;
    for (size_t k = 0; k < count; k++) {
        show(console, task, &device, &programs[k], document);
        *code = graver(*code, programs[k].status == STATUS_OK ? EXIT_DONE : EXIT_NONE_PASSED);
    }
    return true;
}

/* A back end without a compiler here is passed over, unless it was asked for or is the only one. */
static int compile_task(struct task *task, const struct compile_only_options *how,
                        struct console *console, json_t *document)
{
    const char *chosen = console->options->backend;
    enum backend_kind only = 0;
    struct error error;
    if (chosen && !devices_parse_backend(chosen, &only, &error))
        return console_fail(console, &error);
    if (chosen && !task->spec->has_backend[only]) {
        error_format(&error, ERROR_INPUT, "%s: not every kernel has a source for %s",
                     task->spec->path, backend_name(only));
        return console_fail(console, &error);
    }
    int code = EXIT_DONE;
    bool has_compiler = false;
    for (enum backend_kind backend = 0; backend < BACKEND_COUNT && !*how->stop; backend++) {
        if (chosen ? backend != only : !spec_is_for(task->spec, backend))
            continue;
        if (compile_for(task, backend, how, console, document, &code, &error))
            has_compiler = true;
        else if (error.kind != ERROR_MACHINE)
            return console_fail(console, &error);
        else
            console_say(console, "%s: cannot compile for %s: %s", task->spec->path,
                        backend_name(backend), error.message);
    }
    return has_compiler ? code : EXIT_MACHINE;
}

int command_compile(const struct options *options, struct console *console)
{
    struct tuning_options tuning;
    struct error error;
    if (!options_for_tuning(options, &tuning, &error))
        return console_fail(console, &error);
    struct compile_only_options how = {tuning.compilers ? tuning.compilers : parallel_cpus(),
                                       options->verbose, console->stop};
    json_t *document = json_array();
    int code = EXIT_DONE;
    for (size_t k = 0; k < options->operands.count && !*console->stop; k++) {
        struct task task;
        bool loaded = task_load(&task, options->operands.items[k], &options->overrides, &error);
        if (loaded)
            console_warn(console, task.spec);
        code = graver(code, loaded ? compile_task(&task, &how, console, document)
                                   : console_fail(console, &error));
        task_release(&task);
    }
    if (options->json)
        format_json(&console->results, json_incref(document));
    json_decref(document);
    return code;
}
