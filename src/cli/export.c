#include "output/export/export.h"
#include "cli/query.h"

static int write_out(const struct options *options, struct console *console)
{
    struct error error;
    const struct export_format *format =
        export_find_format(options->format, options->output, &error);
    if (!format)
        return console_fail(console, &error);
    struct results results;
    int code = query_print(&results, options, format->scope, format->print, console);
    if (code == EXIT_DONE && format->scope == SCOPE_EXPORTED_WINNERS &&
        query_explain_gaps(&results, options, console))
        code = EXIT_NONE_PASSED;
    if (code == EXIT_DONE && !results.count)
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
