#include "cli/query.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/export/export.h"
#include "output/html/html.h"
#include "output/text/format.h"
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

bool query_prepare(struct results *results, const char *device, struct console *console,
                   struct error *error)
{
    const struct options *options = console->options;
    *results = (struct results){.shipping.sets = options->sets};
    enum backend_kind backend;
    if (!take_device(device, &results->filter, error) ||
        (options->backend && !devices_parse_backend(options->backend, &backend, error)) ||
        (options->operands.count && !take_spec(results, options->operands.items[0], error)))
        return false;
    results->filter.backend = options->backend ? backend_name(backend) : NULL;
    results->shipping.store = console_store(console, STORE_READ, error);
    return results->shipping.store;
}

bool query_open(struct results *results, const char *device, struct console *console,
                struct error *error)
{
    return query_prepare(results, device, console, error) && results_open(results, error);
}

int query_found_none(struct results *results, const char *wanted, struct console *console)
{
    const struct target_filter *filter = &results->filter;
    struct suggestion suggestion = {.typed = filter->name};
    console_say(console, "ktune: %s holds no %s%s%s%s%s", console->options->db, wanted,
                filter->name ? " for " : "", filter->name ? filter->name : "",
                filter->backend || filter->device ? " from such a device" : "",
                results_suggest_name(results, &suggestion));
    return EXIT_NONE_PASSED;
}

static bool explain(struct results *results, struct gaps gaps, struct console *console)
{
    if (gaps.count)
        console_say(console, "%s", text_gaps(&results->arena, &gaps, console->options->db));
    return gaps.has_lost_winner;
}

bool query_explain_gaps(struct results *results, struct console *console)
{
    return explain(results, results_find_gaps(results), console);
}

bool query_has_set_values(struct arena *arena, const struct config *problem, struct spec_texts sets)
{
    size_t matched = 0;
    for (size_t at = 0; at < problem->count; at++) {
        struct config_item item = problem->items[at];
        const char *text = arena_printf(arena, "%s=%s", item.name, shown_value(arena, item.value));
        for (size_t k = 0; k < sets.count; k++)
            matched += strcmp(sets.items[k], text) == 0;
    }
    return matched == sets.count;
}

void query_narrow_recordings(struct results *results)
{
    struct selection *selection = &results->selection;
    size_t kept = 0;
    for (size_t k = 0; k < selection->count; k++) {
        struct standing *standing = selection->items[k];
        if (standing->version ||
            query_has_set_values(&results->arena,
                                 results_heading(results, standing->target).problem,
                                 results->shipping.sets))
            selection->items[kept++] = standing;
    }
    selection->count = kept;
}

/* Prints the results in the scope, or nothing if that fails. `wanted` is what a user calls them. */
static int print_stored(enum result_scope scope, print_results *print, const char *wanted,
                        struct console *console)
{
    struct results results;
    struct error error;
    bool ok = query_open(&results, console->options->device, console, &error);
    bool is_listing = scope == SCOPE_LISTED_WINNERS;
    if (ok && is_listing && console->options->sets.count)
        query_narrow_recordings(&results);
    ok = ok && results_read(&results, scope, &error);
    if (ok && (results.count || is_listing))
        ok = print(results.items, results.count, &console->output, &error) &&
             shipping_check(&results.shipping, &error);
    if (ok && is_listing && (results.shipping.present || !results.count))
        query_explain_gaps(&results, console);
    else if (ok && (is_listing || scope == SCOPE_SEARCHED))
        explain(&results, results_find_unserved(&results), console);
    int code = EXIT_DONE;
    if (!ok) {
        strbuf_release(&console->results);
        code = console_fail(console, &error);
    } else if (scope == SCOPE_EXPORTED_WINNERS && query_explain_gaps(&results, console)) {
        code = EXIT_NONE_PASSED;
    } else if (!results.count) {
        code = query_found_none(&results, wanted, console);
    }
    results_close(&results);
    return code;
}

int query_list_winners(print_results *print, struct console *console)
{
    int code = print_stored(SCOPE_LISTED_WINNERS, print, "winner", console);
    if (code == EXIT_NONE_PASSED && console->options->sets.count)
        console_say(console, "`ktune pick` tells what ships for a problem that was not measured");
    return code;
}

int command_best(const struct options *options, struct console *console)
{
    (void)options;
    return query_list_winners(console->printer->winners, console);
}

int command_export(const struct options *options, struct console *console)
{
    struct error error;
    const struct export_format *format =
        export_find_format(options->format, options->output, &error);
    bool ok = format && (!options->embed || format->print == export_header ||
                         error_set(&error, ERROR_INPUT, "--embed is only for --format header"));
    return ok ? print_stored(format->scope, options->embed ? export_embedded_header : format->print,
                             "results to export", console)
              : console_fail(console, &error);
}

int command_report(const struct options *options, struct console *console)
{
    if (options->output || !isatty(STDOUT_FILENO))
        return print_stored(SCOPE_SEARCHED, html_print, "results", console);
    console_say(console, "ktune: a report is HTML, for a browser; name a file with -o");
    return EXIT_BAD_INPUT;
}
