#include "output/export/export.h"
#include "cli/query.h"

static int write_out(const struct options *options, struct console *console)
{
    struct query query = {0};
    struct error error;
    struct strbuf notes = {0};
    bool empty;
    const struct export_format *format =
        export_find_format(options->format, options->output, &error);
    int code = EXIT_DONE;
    if (!format || !query_open(&query, options, console, &error) ||
        !export_write(&query.selection, format, &console->results, &notes, &empty, &error))
        code = console_fail(console, &error);
    else if (format->of_winners && query_explain_gaps(&query, console))
        code = EXIT_NONE_PASSED;
    else if (empty)
        code = query_found_none(&query, "results to export", console);
    if (notes.length)
        console_say(console, "%s", notes.data);
    strbuf_release(&notes);
    query_close(&query);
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
