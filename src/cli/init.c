#include "cli/console.h"

static int refuse(const struct options *options, struct console *console)
{
    console_say(console, "ktune: %s is not built yet", options->command->name);
    return EXIT_BAD_INPUT;
}

const struct command init_command = {
    .name = "init",
    .operands = "KERNEL_FILE",
    .summary = "print a starter spec, made from a kernel's signature",
    .fewest = 1,
    .most = 1,
    .groups = 0,
    .run = refuse,
};
