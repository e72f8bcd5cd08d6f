#include "store/merge.h"

#include <inttypes.h>

#include "choose/refit.h"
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
        strbuf_printf(&console->results,
                      "%s: %" PRId64 " measurements added, %" PRId64 " already here\n",
                      shown_text(&console->output.arena, path), counts.added, counts.known);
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

/* A database that brings nothing new has been merged before, and so have its dispatches. */
static bool merge_all(const struct options *options, struct console *console, struct error *error)
{
    struct kept_dispatches rivals = {0};
    bool ok = store_keep_dispatches(console->store, &rivals, error);
    for (size_t k = 0; ok && k < options->operands.count && !*console->stop; k++) {
        const char *path = options->operands.items[k];
        struct store *other = console_open_store(console, path, STORE_READ, error);
        struct merge_counts counts;
        if ((ok = other && store_merge(console->store, other, &counts, error)))
            describe(path, counts, options, console);
        if (ok && counts.has_news)
            ok = store_keep_dispatches(other, &rivals, error);
        store_close(other);
    }
    /* Even after a failure or a signal, since a second merge would not know what this replaced. */
    struct error later;
    ok &= refit_dispatches(console->store, &rivals, ok ? error : &later);
    kept_dispatches_release(&rivals);
    return ok;
}

int command_merge(const struct options *options, struct console *console)
{
    struct error error;
    bool ok = true;
    /* One fault among the files, and nothing is changed. */
    for (size_t k = 0; ok && k < options->operands.count; k++) {
        struct store *other =
            console_open_store(console, options->operands.items[k], STORE_READ, &error);
        if (!(ok = other))
            error.kind = ERROR_INPUT;
        store_close(other);
    }
    ok = ok && console_store(console, STORE_WRITE, &error) && merge_all(options, console, &error) &&
         update_views(console->store, &error);
    return ok ? EXIT_DONE : console_fail(console, &error);
}
