#include "cli/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/file_kinds.h"
#include "cli/init/init.h"
#include "cli/inputs.h"
#include "output/export/export.h"

/* Only a regular file is read, since a pipe can be read just once. */
static bool is_database(const char *path)
{
    static const char MAGIC[] = "SQLite format 3";
    FILE *file = path_is_file(path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char start[sizeof MAGIC];
    bool matches = fread(start, sizeof start, 1, file) && memcmp(start, MAGIC, sizeof start) == 0;
    fclose(file);
    return matches;
}

static bool check_spec(const struct command *command, const char *path, struct error *error)
{
    if (init_takes(path))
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

/* The files need not exist. */
static bool is_same_path(const char *path, const char *other, const char *ending)
{
    char *a = path_real(path), *b = other ? path_real(other) : NULL;
    bool is_same = a && b && strncmp(a, b, strlen(b)) == 0 && strcmp(a + strlen(b), ending) == 0;
    free(a);
    free(b);
    return is_same;
}

/* The database, or a file that SQLite keeps beside it. */
static bool is_part_of_database(const char *path, const char *db)
{
    static const char *const ENDINGS[] = {"", "-wal", "-shm", "-journal"};
    for (size_t k = 0; k < COUNT_OF(ENDINGS); k++)
        if (is_same_path(path, db, ENDINGS[k]))
            return true;
    return false;
}

/*
 * A file is replaced only by one of its own kind, and never if `kind` is NULL. Writing to a device,
 * a pipe, or an empty file that no spec reads destroys nothing.
 */
static bool check_replaceable(struct inputs *inputs, const char *option, const char *path,
                              const struct file_kind *kind, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (inputs_have(inputs, path))
        return error_set(error, ERROR_INPUT, "%s would replace the input %s", option, path);
    if (!status.st_size || (kind && file_kind_of(path) == kind))
        return true;
    if (!kind)
        return error_set(error, ERROR_INPUT, "%s exists; remove it, or name another file", path);
    return error_set(error, ERROR_INPUT,
                     "%s would replace %s, which is not %s; remove it, or name another file",
                     option, path, kind->description);
}

/* `-o results.db` is an easy slip for `--db results.db`, whether or not that exists yet. */
static bool check_output(struct inputs *inputs, const char *option, const char *path,
                         const struct file_kind *kind, struct error *error)
{
    if (!path)
        return true;
    const struct options *options = inputs->options;
    const char *ending = strrchr(path, '.');
    bool has_db = options->command && options->command->groups & GROUP_DB;
    if (is_database(path) || (has_db && (is_part_of_database(path, options->db) ||
                                         (ending && strcmp(ending, ".db") == 0))))
        return error_set(error, ERROR_INPUT, "%s writes text, and %s names a database%s", option,
                         path, has_db ? "; --db chooses the database" : "");
    /* Only rank 0 writes, and the others may not have its folders. */
    return check_replaceable(inputs, option, path, kind, error) &&
           (options->mpi || check_folder(option, path, error));
}

static bool check_saved_buffers(struct inputs *inputs, struct error *error)
{
    const struct options *options = inputs->options;
    bool ok = true;
    for (size_t k = 0; ok && options->save && k < inputs_list(inputs)->buffers.count; k++) {
        char *path =
            arena_printf(&inputs->arena, "%s/%s.npy", options->save, inputs->buffers.items[k]);
        ok = check_replaceable(inputs, "--save", path, file_kind_named("npy"), error) &&
             (!is_same_path(path, options->output, "") ||
              error_set(error, ERROR_INPUT, "--save and --output both name %s", path));
    }
    return ok;
}

/* An empty file becomes a database. Any other that is none is refused when it is opened. */
static bool check_database(struct inputs *inputs, struct error *error)
{
    const struct options *options = inputs->options;
    return !(options->command->groups & GROUP_DB) || !path_is_file(options->db) ||
           is_database(options->db) || !inputs_have(inputs, options->db) ||
           error_set(error, ERROR_INPUT, "--db would replace the input %s", options->db);
}

static bool check_for_command(struct inputs *inputs, struct error *error)
{
    const struct options *options = inputs->options;
    const struct command *command = options->command;
    for (size_t k = 0; strstr(command->operands, "SPEC") && k < options->operands.count; k++)
        if (!check_spec(command, options->operands.items[k], error))
            return false;
    if (options->junit && is_same_path(options->junit, options->output, "") &&
        strncmp(options->junit, "/dev/", 5) != 0)
        return error_set(error, ERROR_INPUT, "--junit and --output both name %s", options->junit);
    return check_output(inputs, "--junit", options->junit, file_kind_named("junit"), error) &&
           check_saved_buffers(inputs, error) && check_database(inputs, error);
}

/* What the command writes to the file of -o. It fails for an export without a known format. */
static bool find_kind(const struct options *options, const struct file_kind **kind,
                      struct error *error)
{
    const char *key = options->json ? "--json" : "text";
    if (options->command->run == command_export) {
        const struct export_format *format =
            export_find_format(options->format, options->output, error);
        if (!format)
            return false;
        key = format->name;
    } else if (options->command->run == command_report) {
        key = "report";
    }
    *kind = options->command->run == command_init ? NULL : file_kind_named(key);
    return true;
}

bool paths_check(const struct options *options, struct error *error)
{
    struct inputs inputs = {.options = options};
    const struct file_kind *kind = file_kind_named("text");
    bool ok = (options->help || options->version ||
               (check_for_command(&inputs, error) && find_kind(options, &kind, error))) &&
              check_output(&inputs, "--output", options->output, kind, error);
    arena_release(&inputs.arena);
    return ok;
}
