#include "cli/query.h"

bool query_open(struct query *query, const struct options *options, struct console *console,
                struct error *error)
{
    *query = (struct query){.filter.device = options->device};
    enum backend_kind backend;
    if (options->backend) {
        if (!devices_parse_backend(options->backend, &backend, error))
            return false;
        query->filter.backend = backend_name(backend);
    }
    if (options->operands.count) {
        if (!task_load(&query->task, options->operands.items[0], &options->overrides, error))
            return false;
        query->filter.name = query->task.spec->name;
    }
    return (query->store = console_open_store(console, options->db, STORE_READ, error));
}

void query_close(struct query *query)
{
    store_close(query->store);
    task_release(&query->task);
}

int query_found_none(const struct query *query, const char *wanted, const struct options *options,
                     struct console *console)
{
    const struct best_filter *filter = &query->filter;
    console_say(console, "ktune: %s holds no %s%s%s%s", options->db, wanted,
                filter->name ? " for " : "", filter->name ? filter->name : "",
                filter->backend || filter->device ? " from such a device" : "");
    return EXIT_NONE_PASSED;
}
