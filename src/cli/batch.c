#include "cli/batch.h"

#include <stdlib.h>
#include <string.h>

/* Results are kept by name, so the later spec's would hide the earlier one's. */
static bool has_own_name(const struct batch *batch, const struct spec *spec, struct error *error)
{
    for (size_t k = 0; k < batch->count; k++) {
        const struct spec *other = batch->tasks[k].spec;
        for (int backend = 0; other && backend < BACKEND_COUNT; backend++)
            if (spec_is_for(spec, backend) && spec_is_for(other, backend) &&
                strcmp(spec->name, other->name) == 0 && strcmp(spec->path, other->path) != 0)
                return error_set(error, ERROR_INPUT,
                                 "%s and %s are both named '%s'; give one another `name`",
                                 other->path, spec->path, spec->name);
    }
    return true;
}

int batch_load(struct batch *batch, const struct options *options, struct console *console)
{
    struct error error;
    *batch = (struct batch){.tasks = xcalloc(options->operands.count, sizeof *batch->tasks)};
    if (!options_for_tuning(options, &batch->how, &error))
        return console_fail(console, &error);
    struct shard shard = {0};
    if (options->shard && !shard_parse(options->shard, &shard, &error)) {
        error_prefix(&error, "--shard: ");
        return console_fail(console, &error);
    }
    int code = EXIT_DONE;
    for (; batch->count < options->operands.count; batch->count++) {
        struct task *task = &batch->tasks[batch->count];
        bool loaded =
            task_load(task, options->operands.items[batch->count], &options->overrides, &error);
        task->shard = shard;
        if (loaded)
            console_warn(console, task->spec);
        /* A single spec is not checked here, since opening its device makes the same checks. */
        if (!loaded || !has_own_name(batch, task->spec, &error) ||
            (options->operands.count > 1 &&
             !task_check(task, batch->how.choice, console->stop, &error)))
            code = graver(code, console_fail(console, &error));
    }
    return code;
}

void batch_release(struct batch *batch)
{
    for (size_t k = 0; k < batch->count; k++)
        task_release(&batch->tasks[k]);
    free(batch->tasks);
}
