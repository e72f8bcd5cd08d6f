#include "cli/console.h"

static int refuse(const struct options *options, struct console *console)
{
    console_say(console, "ktune: %s is not built yet", options->command->name);
    return EXIT_BAD_INPUT;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "FILE",
    .summary = "search a recorded space in place of a device",
    .fewest = 1,
    .most = 1,
    .groups = GROUP_DB | GROUP_DEVICE | GROUP_NAME | GROUP_SEARCH | GROUP_REPLAY | GROUP_JSON,
    .run = refuse,
};
