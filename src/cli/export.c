#include "output/export/export.h"
#include "cli/query.h"

static int write_out(const struct options *options, struct console *console)
{
    struct results results = {0};
    struct error error;
    const struct export_format *format =
        export_find_format(options->format, options->output, &error);
    int code = EXIT_DONE;
    if (!format || !query_open(&results, options, options->device, console, &error) ||
        !results_read(&results, format->scope, &error) ||
        (results.count && !query_print(&results, format->print, console, &error)))
        code = console_fail(console, &error);
    else if (format->scope == SCOPE_EXPORTED_WINNERS &&
             query_explain_gaps(&results, options, console))
        code = EXIT_NONE_PASSED;
    else if (!results.count)
        code = query_found_none(&results, options, "results to export", console);
    query_close(&results);
    return code;
}

const struct command export_command = {
    .name = "export",
    .operands = "[SPEC]",
    .summary = "write winners or measurements for other programs",
    .fewest = 0,
    .most = 1,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_SET | GROUP_FORMAT,
    .run = write_out,
};
