#include "cli/query.h"

#include <string.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "store/survey.h"
#include "tune/devices.h"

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
static bool take_device(const char *device, struct target_filter *filter, struct error *error)
{
    if (!device || strcmp(device, "all") == 0)
        return true;
    filter->device = device;
    return strlen(device) > 2 || device[strspn(device, "0123456789")] ||
           error_set(error, ERROR_INPUT,
                     "--device %s: stored results have no index; give part of the device's name",
                     device);
}

static bool take_spec(struct query *query, const char *word, struct error *error)
{
    struct shipping *shipping = &query->shipping;
    if (is_name(word)) {
        query->filter.name = word;
        return true;
    }
    shipping->present = version_read(NULL, word, shipping->sets);
    if (shipping->present->spec && (!shipping->sets.count || shipping->present->with_sets))
        return true;
    *error = shipping->present->fault;
    return false;
}

bool query_open(struct query *query, const struct options *options, struct console *console,
                struct error *error)
{
    *query = (struct query){options, .shipping.sets = {options->sets.items, options->sets.count}};
    struct shipping *shipping = &query->shipping;
    enum backend_kind backend;
    if (!take_device(options->device, &query->filter, error) ||
        (options->backend && !devices_parse_backend(options->backend, &backend, error)) ||
        (options->operands.count && !take_spec(query, options->operands.items[0], error)) ||
        !(shipping->store = console_open_store(console, options->db, STORE_READ, error)))
        return false;
    store_begin_survey(shipping->store);
    query->filter.backend = options->backend ? backend_name(backend) : NULL;
    if (shipping->present)
        query->filter.name = shipping_name(shipping);
    return selection_read(&query->selection, shipping, &query->filter, error) &&
           shipping_check(shipping, error);
}

void query_close(struct query *query)
{
    struct store *store = query->shipping.store;
    selection_release(&query->selection);
    shipping_release(&query->shipping);
    if (store)
        store_end_survey(store);
    store_close(store);
}

static const char *hint_of_name(struct query *query, struct suggestion *suggestion)
{
    struct stored_target *targets;
    size_t count = 0;
    struct error ignored;
    if (suggestion->typed)
        catalog_targets(&query->shipping.catalog, query->shipping.store, &(struct target_filter){0},
                        &targets, &count, &ignored);
    for (size_t k = 0; k < count; k++) {
        if (strcmp(targets[k].name, suggestion->typed) == 0)
            return "";
        suggestion_offer(suggestion, targets[k].name);
    }
    return count ? suggestion_hint(suggestion) : "";
}

int query_found_none(struct query *query, const char *wanted, struct console *console)
{
    const struct target_filter *filter = &query->filter;
    struct suggestion suggestion = {.typed = filter->name};
    console_say(console, "ktune: %s holds no %s%s%s%s%s", query->options->db, wanted,
                filter->name ? " for " : "", filter->name ? filter->name : "",
                filter->backend || filter->device ? " from such a device" : "",
                hint_of_name(query, &suggestion));
    return EXIT_NONE_PASSED;
}
