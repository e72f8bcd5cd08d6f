#include "api/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/suggest.h"
#include "spec/quantity.h"

const char BACKEND_OF_APPLICATION[] = "application";

static const char *const NAMES[SETTING_COUNT] = {
    "db",      "backend",  "device", "searcher", "evaluations", "time",      "seed",
    "timeout", "variants", "jobs",   "fresh",    "overhead",    "in-flight",
};

static const double DEFAULT_OVERHEAD = 0.1;

static const char *absolute(struct arena *arena, const char *path, struct error *error)
{
    char *folder = *path == '/' ? xstrdup(".") : getcwd(NULL, 0);
    if (!folder) {
        error_format(error, ERROR_INPUT, "%s: cannot tell the current folder: %s", path,
                     strerror(errno));
        return NULL;
    }
    char *joined = path_join(folder, path);
    const char *kept = arena_strdup(arena, joined);
    free(joined);
    free(folder);
    return kept;
}

bool settings_init(struct settings *settings, const char *spec_path, struct error *error)
{
    *settings = (struct settings){0};
    return (settings->spec_path = absolute(&settings->arena, spec_path, error)) &&
           (settings->default_db = absolute(&settings->arena, "ktune.db", error));
}

/* Takes the file. Workers reach it by its path, as they would any other. */
static void add_data(struct settings *settings, const char *buffer, bool is_expected, int file)
{
    struct arena *arena = &settings->arena;
    struct spec_data data = {arena_strdup(arena, buffer),
                             arena_printf(arena, "/proc/%d/fd/%d", (int)getpid(), file),
                             is_expected};
    size_t count = settings->data_count;
    ARENA_PUSH(arena, settings->data_files, count, file);
    ARENA_PUSH(arena, settings->data, settings->data_count, data);
}

bool settings_copy(struct settings *copy, const struct settings *settings, struct error *error)
{
    *copy = (struct settings){0};
    struct arena *arena = &copy->arena;
    copy->spec_path = arena_strdup(arena, settings->spec_path);
    copy->default_db = arena_strdup(arena, settings->default_db);
    for (size_t k = 0; k < SETTING_COUNT; k++)
        copy->options[k] = settings->options[k] ? arena_strdup(arena, settings->options[k]) : NULL;
    for (size_t k = 0; k < settings->set_count; k++)
        ARENA_PUSH(arena, copy->sets, copy->set_count, arena_strdup(arena, settings->sets[k]));
    for (size_t k = 0; k < settings->data_count; k++) {
        int file = fcntl(settings->data_files[k], F_DUPFD_CLOEXEC, 0);
        if (file < 0)
            return error_set(error, ERROR_MACHINE, "cannot keep the data of '%s': %s",
                             settings->data[k].argument, strerror(errno));
        add_data(copy, settings->data[k].argument, settings->data[k].is_expected, file);
    }
    return true;
}

void settings_release(struct settings *settings)
{
    for (size_t k = 0; k < settings->data_count; k++)
        close(settings->data_files[k]);
    arena_release(&settings->arena);
    *settings = (struct settings){0};
}

bool settings_put_option(struct settings *settings, const char *name, const char *value,
                         struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    size_t k = 0;
    while (k < SETTING_COUNT && strcmp(name, NAMES[k]) != 0)
        suggestion_offer(&suggestion, NAMES[k++]);
    if (k == SETTING_COUNT)
        return error_set(error, ERROR_INPUT, "there is no option '%.80s'%s", name,
                         suggestion_hint(&suggestion));
    if (value && !*value)
        return error_set(error, ERROR_INPUT, "option %s: the value is empty", name);
    if (value && k == SETTING_DB)
        return (settings->options[k] = absolute(&settings->arena, value, error));
    settings->options[k] = value ? arena_strdup(&settings->arena, value) : NULL;
    return true;
}

bool settings_put_set(struct settings *settings, const char *name, const char *value,
                      struct error *error)
{
    size_t length = strlen(name), kept = 0;
    if (!length || identifier_length(name) != length)
        return error_set(error, ERROR_INPUT, "'%.80s' is not the name of a value", name);
    for (size_t k = 0; k < settings->set_count; k++)
        if (strncmp(settings->sets[k], name, length) != 0 || settings->sets[k][length] != '=')
            settings->sets[kept++] = settings->sets[k];
    settings->set_count = kept;
    if (value)
        ARENA_PUSH(&settings->arena, settings->sets, settings->set_count,
                   arena_printf(&settings->arena, "%s=%s", name, value));
    return true;
}

bool settings_put_data(struct settings *settings, const char *buffer, bool is_expected,
                       const void *bytes, size_t size, struct error *error)
{
    size_t kept = 0;
    for (size_t k = 0; k < settings->data_count; k++)
        if (settings->data[k].is_expected == is_expected &&
            strcmp(settings->data[k].argument, buffer) == 0) {
            close(settings->data_files[k]);
        } else {
            settings->data_files[kept] = settings->data_files[k];
            settings->data[kept++] = settings->data[k];
        }
    settings->data_count = kept;
    if (!bytes)
        return true;
    int file = memfd_create("ktune-data", MFD_CLOEXEC);
    if (file >= 0)
        add_data(settings, buffer, is_expected, file);
    return (file >= 0 && file_write_all(file, bytes, size)) ||
           error_set(error, ERROR_MACHINE, "cannot keep the data of '%.80s': %s", buffer,
                     strerror(errno));
}

static bool read_count(const struct settings *settings, enum setting setting, size_t most,
                       size_t *count, struct error *error)
{
    const char *text = settings->options[setting];
    return !text || count_parse(text, most, count, error) ||
           error_prefix(error, "option %s: ", NAMES[setting]);
}

static bool read_fresh(const char *text, bool *fresh, struct error *error)
{
    *fresh = text && strcmp(text, "true") == 0;
    return !text || *fresh || strcmp(text, "false") == 0 ||
           error_set(error, ERROR_INPUT, "option fresh: '%.80s' is not true or false", text);
}

bool settings_read(const struct settings *settings, struct preferences *preferences,
                   struct error *error)
{
    const char *const *options = settings->options;
    const char *backend = options[SETTING_BACKEND], *overhead = options[SETTING_OVERHEAD];
    *preferences = (struct preferences){
        .db = options[SETTING_DB] ? options[SETTING_DB] : settings->default_db,
        .overrides = {settings->sets, settings->set_count, options[SETTING_SEARCHER],
                      options[SETTING_EVALUATIONS], options[SETTING_TIME], options[SETTING_SEED],
                      options[SETTING_TIMEOUT], options[SETTING_VARIANTS], settings->data,
                      .data_count = settings->data_count},
        .how.choice = {backend, options[SETTING_DEVICE]},
        .has_no_device = backend && strcmp(backend, BACKEND_OF_APPLICATION) == 0,
        .overhead = DEFAULT_OVERHEAD,
        .in_flight = 1,
    };
    enum backend_kind kind;
    if (backend && !preferences->has_no_device && !backend_from_name(backend, &kind))
        return error_set(error, ERROR_INPUT, "option backend: '%.80s' is not %s", backend,
                         backend_names(BACKEND_OF_APPLICATION).text);
    if (overhead && !percentage_parse(overhead, &preferences->overhead, error))
        return error_prefix(error, "option overhead: ");
    return read_count(settings, SETTING_JOBS, MOST_COMPILERS, &preferences->how.compilers, error) &&
           read_count(settings, SETTING_IN_FLIGHT, MOST_IN_FLIGHT, &preferences->in_flight,
                      error) &&
           read_fresh(options[SETTING_FRESH], &preferences->how.fresh, error);
}
