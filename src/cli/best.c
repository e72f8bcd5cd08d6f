#include "report/best.h"
#include "cli/console.h"
#include "tune/devices.h"
#include "tune/task.h"

static int show(const struct options *options, struct console *console)
{
    struct task task = {0};
    struct store *store = NULL;
    struct error error;
    enum backend_kind backend;
    json_t *rows = NULL;
    if ((!options->backend || devices_parse_backend(options->backend, &backend, &error)) &&
        (!options->operands.count ||
         task_load(&task, options->operands.items[0], &options->overrides, &error)) &&
        (store = console_open_store(console, options->db, STORE_READ, &error))) {
        struct best_filter filter = {task.spec ? task.spec->name : NULL,
                                     options->backend ? backend_name(backend) : NULL,
                                     options->device};
        rows = best_json(store, &filter, &error);
    }
    int code = !rows ? console_fail(console, &error) : EXIT_DONE;
    if (rows && options->json)
        console_json(console, json_incref(rows));
    else if (rows)
        best_text(rows, console->color, &console->results);
    if (rows && !json_array_size(rows)) {
        console_say(console, "ktune: %s holds no winner%s%s", options->db, task.spec ? " for " : "",
                    task.spec ? task.spec->name : "");
        code = EXIT_NONE_PASSED;
    }
    json_decref(rows);
    store_close(store);
    task_release(&task);
    return code;
}

const struct command best_command = {
    .name = "best",
    .operands = "[SPEC]",
    .summary = "show the winners that the database holds",
    .most = 1,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_JSON,
    .run = show,
};
