#include <unistd.h>

#include "cli/query.h"
#include "output/html/page.h"

static int report(const struct options *options, struct console *console)
{
    if (!options->output && isatty(STDOUT_FILENO)) {
        console_say(console, "ktune: a report is HTML, for a browser; name a file with -o");
        return EXIT_BAD_INPUT;
    }
    struct query query;
    struct error error;

    int code = EXIT_DONE;
    if (!query_open(&query, options, console, &error) ||
        (query.selection.count && !page_write(&query.selection, &console->results, &error)))
        code = console_fail(console, &error);
    else if (!query.selection.count)
        code = query_found_none(&query, "results", console);
    query_close(&query);
    return code;
}

const struct command report_command = {
    .name = "report",
    .operands = "[SPEC]",
    .summary = "write one self-contained HTML page",
    .most = 1,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE,
    .run = report,
};
