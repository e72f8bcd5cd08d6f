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
    struct error error;
    int code = EXIT_DONE;
    if (!query_open(&results, options, options->device, console, &error) ||
        !results_read(&results, SCOPE_SEARCHED, &error) ||
        (results.count && !query_print(&results, html_print, console, &error)))
        code = console_fail(console, &error);
    else if (!results.count)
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
