#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/console.h"
#include "starter/starter.h"

static char *real_folder(const char *path)
{
    char *folder = path_folder(path), *real = realpath(folder, NULL);
    char *with_slash = real ? xasprintf("%s/", strcmp(real, "/") == 0 ? "" : real) : NULL;
    free(real);
    free(folder);
    return with_slash;
}

/* A spec's paths start from its own folder. Both folders are real, and end in a slash. */
static void write_route(const char *from, const char *to, struct strbuf *out)
{
    size_t common = 0;
    for (size_t k = 0; from[k] && from[k] == to[k]; k++)
        common = from[k] == '/' ? k + 1 : common;
    for (const char *at = from + common; (at = strchr(at, '/')); at++)
        strbuf_puts(out, "../");
    strbuf_puts(out, to + common);
}

static char *path_from_spec(const char *source, const char *spec)
{
    char *from = spec ? real_folder(spec) : NULL, *to = real_folder(source);
    struct strbuf path = {0};
    if (from && to)
        write_route(from, to, &path);
    strbuf_puts(&path, from && to ? path_last(source) : source);
    free(from);
    free(to);
    return strbuf_detach(&path);
}

static bool check_is_new(const char *path, struct error *error)
{
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
        return error_set(error, ERROR_INPUT, "%s exists; remove it, or name another file", path);
    return true;
}

static int start(const struct options *options, struct console *console)
{
    const char *source = options->operands.items[0];
    char *path_in_spec = path_from_spec(source, options->output);
    struct snapshot snapshot = {0};
    struct error error;
    bool ok = check_is_new(options->output, &error) &&
              starter_write(&snapshot, source, path_in_spec, &console->results, &error);
    snapshot_release(&snapshot);
    free(path_in_spec);
    return ok ? EXIT_DONE : console_fail(console, &error);
}

const struct command init_command = {
    .name = "init",
    .operands = "KERNEL_FILE",
    .summary = "print a starter spec, made from a kernel's signature",
    .fewest = 1,
    .most = 1,
    .groups = 0,
    .run = start,
};
