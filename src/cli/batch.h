/* The specs of a command that takes several. All are checked before any is run. */
#pragma once

#include "cli/console.h"

struct batch {
    struct tuning_options how;
    struct task *tasks;
    size_t count;
};

/* Shows the fault of each spec that has one, and gives the exit code. Release it in any case. */
int batch_load(struct batch *batch, const struct options *options, struct console *console);
void batch_release(struct batch *batch);

/* The more serious of two exit codes, neither of which is above EXIT_MACHINE. */
static inline int graver(int a, int b)
{
    return a > b ? a : b;
}
