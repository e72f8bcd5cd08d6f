#include "cli/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "starter/starter.h"

/* Only regular files are read, as a pipe would lose what was taken from it. */
static bool is_database(const char *path)
{
    static const char MAGIC[] = "SQLite format 3";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char start[sizeof MAGIC];
    bool matches = fread(start, sizeof start, 1, file) && memcmp(start, MAGIC, sizeof start) == 0;
    fclose(file);
    return matches;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool check_spec(const struct command *command, const char *path, struct error *error)
{
    if (starter_takes(path))
        return error_set(error, ERROR_INPUT,
                         "%s is a kernel, not a spec; ktune init %s writes a spec for it", path,
                         path);
    if (is_database(path))
        return error_set(error, ERROR_INPUT, "%s is a database, not a spec%s", path,
                         command->groups & GROUP_DB ? "; name it with --db" : "");
    return true;
}

static bool check_folder(const char *option, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return !S_ISDIR(status.st_mode) ||
               error_set(error, ERROR_INPUT, "%s: %s is a folder", option, path);
    char *folder = path_folder(path);
    bool ok = stat(folder, &status) == 0 ||
              error_set(error, ERROR_INPUT, "%s: cannot write in the folder %s: %s", option, folder,
                        strerror(errno));
    free(folder);
    return ok;
}

/* `-o results.db` is an easy slip for `--db results.db`, whether or not that exists yet. */
static bool check_output(const struct options *options, const char *option, const char *path,
                         struct error *error)
{
    if (!path)
        return true;
    const char *ending = strrchr(path, '.');
    bool has_db = options->command->groups & GROUP_DB;
    if (is_database(path) ||
        (has_db && (strcmp(path, options->db) == 0 || (ending && strcmp(ending, ".db") == 0))))
        return error_set(error, ERROR_INPUT, "%s writes text, and %s names a database%s", option,
                         path, has_db ? "; --db chooses the database" : "");
    for (size_t k = 0; k < options->operands.count; k++)
        if (is_same_file(path, options->operands.items[k]))
            return error_set(error, ERROR_INPUT, "%s would replace the input %s", option, path);
    /* Only rank 0 writes, and the others may not have its folders. */
    return options->mpi || check_folder(option, path, error);
}

bool paths_check(const struct options *options, struct error *error)
{
    const struct command *command = options->command;
    for (size_t k = 0; strstr(command->operands, "SPEC") && k < options->operands.count; k++)
        if (!check_spec(command, options->operands.items[k], error))
            return false;
    return check_output(options, "--output", options->output, error) &&
           check_output(options, "--junit", options->junit, error);
}
