#include "cli/query.h"

#include <string.h>
#include <sys/stat.h>

/* Imported results have no spec. A folder may well bear the name of its kernel. */
static bool is_name(const char *word)
{
    const char *ending = strrchr(word, '.');
    struct stat status;
    if (stat(word, &status) == 0)
        return S_ISDIR(status.st_mode);
    return !strchr(word, '/') &&
           !(ending && (strcmp(ending, ".yaml") == 0 || strcmp(ending, ".yml") == 0 ||
                        strcmp(ending, ".json") == 0));
}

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
    if (options->operands.count && is_name(options->operands.items[0])) {
        query->filter.name = options->operands.items[0];
    } else if (options->operands.count) {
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
