#include "store/merge.h"

#include <inttypes.h>

#include "choose/standing.h"
#include "cli/console.h"
#include "output/json/json.h"
#include "output/text/format.h"

static void describe(const char *path, struct merge_counts counts, const struct options *options,
                     struct console *console)
{
    if (options->json) {
        output_add_item(&console->output,
                        json_pack("{s:o, s:I, s:I}", "file", text_json(path), "added",
                                  (json_int_t)counts.added, "known", (json_int_t)counts.known));
    } else {
        format_text(&console->results, path);
        strbuf_printf(&console->results,
                      ": %" PRId64 " measurements added, %" PRId64 " already here\n", counts.added,
                      counts.known);
    }
    if (counts.diverging && counts.added)
        console_say(console,
                    "note: %s was tuned with other sources, settings or another driver than %s; "
                    "only the more recent of the two counts for the winner",
                    path, options->db);
}

/* Each database knew only its own runs' constraints, objective and failures. */
static bool update_views(struct store *store, struct error *error)
{
    struct shipping shipping = {.store = store};
    struct standings standings;
    bool ok = standings_judge(&standings, &shipping, &(struct target_filter){0}, error);
    for (size_t k = 0; ok && k < standings.count; k++)
        ok = standing_exclude(&standings.items[k], error);
    standings_release(&standings);
    shipping_release(&shipping);
    return ok;
}

static int merge(const struct options *options, struct console *console)
{
    struct error error;
    struct store *store = NULL;
    bool ok = true;
    /* One fault among the files, and nothing is changed. */
    for (size_t k = 0; ok && k < options->operands.count; k++) {
        struct store *other =
            console_open_store(console, options->operands.items[k], STORE_READ, &error);
        if (!(ok = other))
            error.kind = ERROR_INPUT;
        store_close(other);
    }
    ok = ok && (store = console_open_store(console, options->db, STORE_WRITE, &error));
    for (size_t k = 0; ok && k < options->operands.count && !*console->stop; k++) {
        const char *path = options->operands.items[k];
        struct store *other = console_open_store(console, path, STORE_READ, &error);
        struct merge_counts counts;
        if ((ok = other && store_merge(store, other, &counts, &error)))
            describe(path, counts, options, console);
        store_close(other);
    }
    ok = ok && update_views(store, &error);
    store_close(store);
    return ok ? EXIT_DONE : console_fail(console, &error);
}

const struct command merge_command = {
    .name = "merge",
    .operands = "DB...",
    .summary = "add the results of other ktune databases to this one",
    .fewest = 1,
    .most = SIZE_MAX,
    .groups = GROUP_DB | GROUP_JSON,
    .run = merge,
};
