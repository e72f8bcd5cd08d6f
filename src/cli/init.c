#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/console.h"
#include "cli/init/init.h"

/* A spec's paths start from its own folder. */
static char *path_from_spec(const char *source, const char *spec)
{
    char *from = spec ? path_real(spec) : NULL, *to = path_real(source);
    char *path = from && to ? path_route(from, to) : xstrdup(source);
    free(from);
    free(to);
    return path;
}

int command_init(const struct options *options, struct console *console)
{
    const char *source = options->operands.items[0];
    char *path_in_spec = path_from_spec(source, options->output);
    struct snapshot snapshot = {0};
    struct error error;
    bool ok = init_write_spec(&snapshot, source, path_in_spec, &console->results, &error);
    snapshot_release(&snapshot);
    free(path_in_spec);
    return ok ? EXIT_DONE : console_fail(console, &error);
}
