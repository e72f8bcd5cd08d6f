#include <unistd.h>

#include "cli/query.h"
#include "output/html/html.h"

static int report(const struct options *options, struct console *console)
{
    if (!options->output && isatty(STDOUT_FILENO)) {
        console_say(console, "ktune: a report is HTML, for a browser; name a file with -o");
        return EXIT_BAD_INPUT;
    }
    struct results results;
    int code = query_print(&results, options, SCOPE_SEARCHED, html_print, console);
    if (code == EXIT_DONE && !results.count)
        code = query_found_none(&results, options, "results", console);
    query_close(&results);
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
