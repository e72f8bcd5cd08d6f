#include "cli/console.h"
#include "page/page.h"
#include "tune/devices.h"
#include "tune/task.h"

static int write_page(const struct options *options, const struct best_filter *filter,
                      struct console *console)
{
    struct error error;
    size_t count = 0;
    struct store *store = console_open_store(console, options->db, STORE_READ, &error);
    bool ok = store && page_write(store, filter, &console->results, &count, &error);
    store_close(store);
    if (!ok)
        return console_fail(console, &error);
    if (count)
        return EXIT_DONE;
    console_say(console, "ktune: %s holds no results%s%s%s", options->db,
                filter->name ? " for " : "", filter->name ? filter->name : "",
                filter->backend || filter->device ? " from such a device" : "");
    return EXIT_NONE_PASSED;
}

static int report(const struct options *options, struct console *console)
{
    struct task task = {0};
    struct error error;
    enum backend_kind backend = 0;
    bool ok = (!options->backend || devices_parse_backend(options->backend, &backend, &error)) &&
              (!options->operands.count ||
               task_load(&task, options->operands.items[0], &options->overrides, &error));
    struct best_filter filter = {ok && task.spec ? task.spec->name : NULL,
                                 options->backend ? backend_name(backend) : NULL, options->device};
    int code = ok ? write_page(options, &filter, console) : console_fail(console, &error);
    task_release(&task);
    return code;
}

const struct command report_command = {
    .name = "report",
    .operands = "[SPEC]",
    .summary = "write one self-contained HTML page",
    .most = 1,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE,
    .run = report,
};
