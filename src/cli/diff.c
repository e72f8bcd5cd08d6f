#include "output/diff/diff.h"

#include "cli/query.h"

int command_diff(const struct options *options, struct console *console)
{
    struct results results;
    struct diffs diffs = {0};
    struct error error;
    bool ok = query_open(&results, options->device, console, &error);
    if (ok && options->sets.count)
        query_narrow_recordings(&results);
    int code =
        ok && diffs_read(&diffs, &results, &error) ? EXIT_DONE : console_fail(console, &error);
    if (code == EXIT_DONE) {
        (options->json ? diffs_print_json : diffs_print_text)(&diffs, &console->output);
        console_flush(console);
        if (!diffs.count)
            code = query_found_none(&results, diffs.single_count ? "second revision" : "results",
                                    console);
        else if (diffs.single_count)
            console_say(console,
                        "ktune: left out, for having only one revision: %zu of %zu problems",
                        diffs.single_count, diffs.single_count + diffs.count);
        if (diffs.later_change)
            console_say(
                console,
                "ktune: since the last run, %s; `ktune check` or `ktune tune` measures that",
                diffs.later_change);
    }
    diffs_release(&diffs);
    results_close(&results);
    return code;
}
