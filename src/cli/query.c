#include "cli/query.h"

#include <string.h>
#include <sys/stat.h>

#include "output/text/text.h"
#include "tune/devices.h"

/* Whether the word is a stored name and no spec file. A folder often has the name of its kernel. */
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

/* An index is refused: as part of a name, --device 0 would match an H200 by chance. */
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

static bool take_spec(struct results *results, const char *word, struct error *error)
{
    struct shipping *shipping = &results->shipping;
    if (is_name(word)) {
        results->filter.name = word;
        return true;
    }
    shipping->present = version_read(NULL, word, shipping->sets);
    if (shipping->present->spec && (!shipping->sets.count || shipping->present->with_sets))
        return true;
    *error = shipping->present->fault;
    return false;
}

bool query_open(struct results *results, const struct options *options, const char *device,
                struct console *console, struct error *error)
{
    *results = (struct results){.shipping.sets = {options->sets.items, options->sets.count}};
    enum backend_kind backend;
    if (!take_device(device, &results->filter, error) ||
        (options->backend && !devices_parse_backend(options->backend, &backend, error)) ||
        (options->operands.count && !take_spec(results, options->operands.items[0], error)))
        return false;
    results->filter.backend = options->backend ? backend_name(backend) : NULL;
    results->shipping.store = console_open_store(console, options->db, STORE_READ, error);
    return results->shipping.store && results_open(results, error);
}

void query_close(struct results *results)
{
    struct store *store = results->shipping.store;
    results_close(results);
    store_close(store);
}

int query_print(struct results *results, const struct options *options, enum result_scope scope,
                print_results *print, struct console *console)
{
    struct error error;
    bool ok = query_open(results, options, options->device, console, &error) &&
              results_read(results, scope, &error);
    if (ok && (results->count || scope == SCOPE_LISTED_WINNERS))
        ok = print(results->items, results->count, &console->output, &error) &&
             shipping_check(&results->shipping, &error);
    if (ok)
        return EXIT_DONE;
    strbuf_release(&console->results);
    return console_fail(console, &error);
}

int query_found_none(struct results *results, const struct options *options, const char *wanted,
                     struct console *console)
{
    const struct target_filter *filter = &results->filter;
    struct suggestion suggestion = {.typed = filter->name};
    console_say(console, "ktune: %s holds no %s%s%s%s%s", options->db, wanted,
                filter->name ? " for " : "", filter->name ? filter->name : "",
                filter->backend || filter->device ? " from such a device" : "",
                results_suggest_name(results, &suggestion));
    return EXIT_NONE_PASSED;
}

bool query_explain_gaps(struct results *results, const struct options *options,
                        struct console *console)
{
    struct gaps gaps = results_find_gaps(results);
    struct strbuf text = {0};
    text_gaps(&gaps, options->db, &text);
    if (text.length)
        console_say(console, "%s", text.data);
    strbuf_release(&text);
    gaps_release(&gaps);
    return gaps.has_lost_winner;
}
