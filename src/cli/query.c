#include "cli/query.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "store/survey.h"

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

/* Taken for part of a name, the 0 that chose a device to tune on would match an H200 by chance. */
static bool take_device(const char *device, struct best_filter *filter, struct error *error)
{
    if (!device || strcmp(device, "all") == 0)
        return true;
    filter->device = device;
    return strlen(device) > 2 || device[strspn(device, "0123456789")] ||
           error_set(error, ERROR_INPUT,
                     "--device %s: stored results have no index; give part of the device's name",
                     device);
}

bool query_open(struct query *query, const struct options *options, struct console *console,
                struct error *error)
{
    *query = (struct query){0};
    if (!take_device(options->device, &query->filter, error))
        return false;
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

static bool was_tuned(const struct query *query)
{
    const struct best_filter *filter = &query->filter;
    int64_t *revisions = NULL;
    size_t count = 0;
    struct error ignored;
    bool ok = store_survey_revisions(query->store, filter->name, filter->backend, filter->device,
                                     &revisions, &count, &ignored);
    free(revisions);
    return ok && count;
}

static const char *hint_of_name(struct store *store, struct suggestion *suggestion)
{
    if (!suggestion->typed)
        return "";
    struct error ignored;
    json_t *rows = best_json(store, NULL, &ignored);
    bool is_known = false;
    for (size_t k = 0; k < json_array_size(rows); k++) {
        const char *name = json_string_value(json_object_get(json_array_get(rows, k), "name"));
        is_known |= name && strcmp(name, suggestion->typed) == 0;
        if (name)
            suggestion_offer(suggestion, name);
    }
    const char *hint = is_known ? "" : suggestion_hint(suggestion);
    json_decref(rows);
    return hint;
}

int query_found_none(const struct query *query, const char *wanted, const struct options *options,
                     struct console *console)
{
    const struct best_filter *filter = &query->filter;
    struct suggestion suggestion = {.typed = filter->name};
    console_say(console, "ktune: %s holds no %s%s%s%s%s", options->db, wanted,
                filter->name ? " for " : "", filter->name ? filter->name : "",
                filter->backend || filter->device ? " from such a device" : "",
                was_tuned(query) ? "; no configuration has passed in the revision tuned last"
                                 : hint_of_name(query->store, &suggestion));
    return EXIT_NONE_PASSED;
}
