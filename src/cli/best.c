#include "cli/query.h"

static int show(const struct options *options, struct console *console)
{
    struct results results;
    struct error error;
    int code = EXIT_DONE;
    if (!query_open(&results, options, options->device, console, &error) ||
        !results_read(&results, SCOPE_LISTED_WINNERS, &error) ||
        !query_print(&results, console->printer->winners, console, &error))
        code = console_fail(console, &error);
    else if (results.shipping.present || !results.count)
        query_explain_gaps(&results, options, console);
    if (code == EXIT_DONE && !results.count)
        code = query_found_none(&results, options, "winner", console);
    query_close(&results);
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
