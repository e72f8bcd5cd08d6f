#include "store/prune.h"

#include <string.h>

#include "choose/needed.h"
#include "cli/query.h"
#include "output/amounts.h"
#include "output/json/json.h"
#include "output/text/format.h"
#include "store/read_only.h"

static const char *const KINDS[PRUNED_KIND_COUNT] = {
    "revisions", "measurements", "samples", "logs", "sources", "binaries", "runs", "other",
};

static const char *const RETENTIONS[] = {
    "nothing", "winners", "winners and binaries", "every configuration", "everything",
};

static const char *shown_dates(struct arena *arena, const struct pruned_group *group)
{
    enum { DATE = sizeof "2026-03-01" - 1 };
    return strncmp(group->first_used, group->last_used, DATE) == 0
               ? arena_strndup(arena, group->last_used, strnlen(group->last_used, DATE))
               : arena_printf(arena, "%.*s to %.*s", DATE, group->first_used, DATE,
                              group->last_used);
}

static void print_groups(const struct pruning *pruning, struct output *output)
{
    struct text_table table = {0};
    for (const struct pruned_group *group = pruning->groups;
         group < pruning->groups + pruning->group_count; group++) {
        text_table_add(&table, "name", COLUMN_LEFT, group->name);
        text_table_add(&table, "revisions", COLUMN_RIGHT,
                       shown_count(&table.arena, (double)group->id_count));
        text_table_add(&table, "last used", COLUMN_LEFT, shown_dates(&table.arena, group));
        text_table_add(&table, "what stays", COLUMN_LEFT, RETENTIONS[group->retention]);
        text_table_add(&table, "why", COLUMN_LEFT, group->reason);
        text_table_end_row(&table);
    }
    text_table_flush(&table, output->color, output->text);
}

static void print_text(const struct pruning *pruning, const struct options *options,
                       struct output *output)
{
    struct arena *arena = &output->arena;
    struct text_table table = {0};
    for (int kind = 0; kind < PRUNED_KIND_COUNT; kind++) {
        if (!pruning->kinds[kind].count)
            continue;
        text_table_add(&table, options->deletes ? "removed" : "to remove", COLUMN_LEFT,
                       KINDS[kind]);
        text_table_add(&table, "count", COLUMN_RIGHT,
                       shown_count(arena, (double)pruning->kinds[kind].count));
        text_table_add(&table, "data", COLUMN_RIGHT,
                       shown_bytes(arena, (double)pruning->kinds[kind].bytes));
        text_table_end_row(&table);
    }
    int64_t freed = pruning->bytes_before - pruning->bytes_after;
    const char *db = shown_text(arena, options->db),
               *after = shown_bytes(arena, (double)pruning->bytes_after);
    print_groups(pruning, output);
    strbuf_puts(output->text, pruning->group_count ? "\n" : "");
    if (!table.row_count && freed <= 0) {
        strbuf_printf(output->text, "%s has nothing to prune\n", db);
        return;
    }
    text_table_flush(&table, output->color, output->text);
    strbuf_printf(output->text, "\n%s %s from %s to %s", db, options->deletes ? "went" : "would go",
                  shown_bytes(arena, (double)pruning->bytes_before), after);
    if (freed > 0)
        strbuf_printf(output->text, ", which frees %s", shown_bytes(arena, (double)freed));
    strbuf_puts(output->text,
                options->deletes ? "\n" : "\nNothing was changed; --delete removes these.\n");
}

static void print_json(const struct pruning *pruning, const struct options *options,
                       struct output *output)
{
    json_t *kinds = json_object(), *groups = json_array();
    for (int kind = 0; kind < PRUNED_KIND_COUNT; kind++)
        json_object_set_new(kinds, KINDS[kind],
                            json_pack("{sI sI}", "count", (json_int_t)pruning->kinds[kind].count,
                                      "bytes", (json_int_t)pruning->kinds[kind].bytes));
    for (const struct pruned_group *group = pruning->groups;
         group < pruning->groups + pruning->group_count; group++)
        json_array_append_new(groups, json_pack("{so so ss so so}", "name", text_json(group->name),
                                                "ids", json_loads(group->ids, 0, NULL), "keeps",
                                                RETENTIONS[group->retention], "reason",
                                                text_json(group->reason), "last_used",
                                                text_json(group->last_used)));
    format_json(output->text,
                json_pack("{so sb sI sI so so}", "database", text_json(options->db), "deleted",
                          options->deletes, "bytes_before", (json_int_t)pruning->bytes_before,
                          "bytes_after", (json_int_t)pruning->bytes_after, "removed", kinds,
                          "revisions", groups));
}

/* A listing prunes a temporary copy, and so tells exactly what --delete would do. */
static struct store *open_store(const struct options *options, struct console *console,
                                enum store_mode mode, struct error *error)
{
    struct store_options how = console_store_options(console, mode);
    how.leaves_as_is = !options->deletes;
    /* Going into WAL mode would change a file that has nothing to prune. */
    how.rollback_journal = true;
    return store_open_with(options->db, &how, error);
}

static bool prune(const struct options *options, struct console *console, struct results *results,
                  struct error *error)
{
    const char *name = results->filter.name;
    struct pruning pruning;
    struct store *store = NULL;
    bool ok = store_prune_is_needless(console->store, &pruning) ||
              ((store = open_store(options, console, options->deletes ? STORE_WRITE : STORE_READ,
                                   error)) &&
               store_copy_if_read_only(store, error) && store_prune_begin(store, error) &&
               needed_keep(&results->shipping, name, options->db, store, error) &&
               (!*console->stop || error_set(error, ERROR_MACHINE, "it was interrupted")) &&
               store_prune(store, name, &pruning, error));
    if (ok)
        (options->json ? print_json : print_text)(&pruning, options, &console->output);
    store_close(store);
    return ok;
}

int command_prune(const struct options *options, struct console *console)
{
    struct results results = {0};
    struct error error;
    struct stored_target *targets;
    size_t count = 0;
    bool ok = (console->store = open_store(options, console, STORE_READ, &error)) &&
              query_prepare(&results, NULL, console, &error);
    if (ok && results.shipping.present)
        results.filter.name = shipping_name(&results.shipping);
    ok = ok && shipping_check(&results.shipping, &error) &&
         (!results.filter.name || catalog_targets(&results.shipping.catalog, console->store,
                                                  &results.filter, &targets, &count, &error));
    int code = EXIT_DONE;
    if (ok && results.filter.name && !count)
        code = query_found_none(&results, "results", console);
    else if (!ok || !prune(options, console, &results, &error))
        code = console_fail(console, &error);
    results_close(&results);
    return code;
}
