#include "cli/query.h"

#include "output/text/best.h"

/* A list of the whole database, or of a name, also has the winners that an edit has outdated. */
static int show(const struct options *options, struct console *console)
{
    struct query query;
    struct error error;
    json_t *rows = query_open(&query, options, console, &error)
                       ? best_json(&query.selection, !query.shipping.present, &error)
                       : NULL;
    int code = !rows ? console_fail(console, &error) : EXIT_DONE;
    if (rows && options->json)
        console_json(console, json_incref(rows));
    else if (rows)
        best_text(rows, console->color, &console->results);
    if (rows && (query.shipping.present || !json_array_size(rows)))
        query_explain_gaps(&query, console);
    if (rows && !json_array_size(rows))
        code = query_found_none(&query, "winner", console);
    json_decref(rows);
    query_close(&query);
    return code;
}

const struct command best_command = {
    .name = "best",
    .operands = "[SPEC]",
    .summary = "show the winners that the database holds",
    .most = 1,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_JSON,
    .run = show,
};
