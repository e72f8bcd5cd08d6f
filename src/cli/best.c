#include "cli/query.h"

static int show(const struct options *options, struct console *console)
{
    struct results results;
    int code =
        query_print(&results, options, SCOPE_LISTED_WINNERS, console->printer->winners, console);
    if (code == EXIT_DONE && (results.shipping.present || !results.count))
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
