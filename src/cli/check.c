#include "cli/console.h"

static int refuse(const struct options *options, struct console *console)
{
    console_say(console, "ktune: %s is not built yet", options->command->name);
    return EXIT_BAD_INPUT;
}

const struct command check_command = {
    .name = "check",
    .operands = "SPEC...",
    .summary = "test that the stored winner is still right, and still as fast",
    .fewest = 1,
    .most = SIZE_MAX,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_SET | GROUP_MEASURE | GROUP_CHECK |
              GROUP_JSON,
    .run = refuse,
};
