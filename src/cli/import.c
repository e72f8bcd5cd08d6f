#include "cli/console.h"

static int refuse(const struct options *options, struct console *console)
{
    console_say(console, "ktune: %s is not built yet", options->command->name);
    return EXIT_BAD_INPUT;
}

const struct command import_command = {
    .name = "import",
    .operands = "FILE...",
    .summary = "store results that other tuners recorded",
    .fewest = 1,
    .most = SIZE_MAX,
    .groups = GROUP_DB | GROUP_DEVICE | GROUP_NAME | GROUP_JSON,
    .run = refuse,
};
