#include "cli/console.h"

static int refuse(const struct options *options, struct console *console)
{
    console_say(console, "ktune: %s is not built yet", options->command->name);
    return EXIT_BAD_INPUT;
}

const struct command report_command = {
    .name = "report",
    .operands = "[SPEC]",
    .summary = "write one self-contained HTML page",
    .fewest = 0,
    .most = 1,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE,
    .run = refuse,
};
