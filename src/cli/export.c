#include "cli/console.h"

static int refuse(const struct options *options, struct console *console)
{
    console_say(console, "ktune: %s is not built yet", options->command->name);
    return EXIT_BAD_INPUT;
}

const struct command export_command = {
    .name = "export",
    .operands = "[SPEC]",
    .summary = "write winners or measurements for other programs",
    .fewest = 0,
    .most = 1,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_FORMAT,
    .run = refuse,
};
