/*
 * A file counts if a command or an option names it, or if one that counts mentions it: a module by
 * its stem, as `import` does in any language, and a script, a template or a header by its whole
 * name.
 */
#include "spec/kernel_files.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/c_lines.h"
#include "base/c_tokens.h"
#include "base/file.h"
#include "base/table.h"
#include "device/descriptor.h"

#define TEMPLATE_ENDINGS ".in .j2 .jinja .jinja2 .mako .template .tmpl .tpl"
#define SCRIPT_ENDINGS ".py .sh .pl .rb .js .lua .jl .awk .m4"
#define HEADER_ENDINGS ".h .hh .hpp .inc .fi .fh .mod"

enum { TEXT_LIMIT = 4 << 20 };

struct listing {
    struct arena *arena;
    const char *folder; /* the spec's */
    struct spec_texts names;
    struct table files; /* by their inodes */
};

struct reading_text {
    const char *text;
    const char *ending; /* of the modules that it may import; NULL if it is no script */
    bool writes_files;  /* then a source that it names may be its output, which must not count */
    struct table folders;
};

static const char *join(struct listing *listing, const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    const char *kept = arena_strdup(listing->arena, path);
    free(path);
    return kept;
}

static bool is_new(struct listing *listing, struct table *seen, const char *name, mode_t kind)
{
    struct stat status;
    return stat(join(listing, listing->folder, name), &status) == 0 &&
           (status.st_mode & S_IFMT) == kind &&
           table_add(seen,
                     hash_of((uint64_t[]){status.st_dev, status.st_ino}, 2 * sizeof(uint64_t)), 0);
}

static void add_file(struct listing *listing, const char *name)
{
    if (is_new(listing, &listing->files, name, S_IFREG))
        ARENA_PUSH(listing->arena, listing->names.items, listing->names.count, name);
}

static const char *ending_of(const char *path)
{
    const char *dot = strrchr(path_last(path), '.');
    return dot ? dot : "";
}

static bool is_mentioned(struct listing *listing, const struct reading_text *reading,
                         const char *name)
{
    const char *ending = ending_of(name);
    enum backend_kind backend;
    if (reading->ending && *ending && strcmp(ending, reading->ending) == 0) {
        const char *stem = arena_strndup(listing->arena, name, (size_t)(ending - name));
        return strcmp(stem, "__init__") == 0 || c_find_word(reading->text, stem);
    }
    bool is_source = word_in(ending, HEADER_ENDINGS) || language_of_file(name, &backend) ||
                     host_language_of_file(name, &backend);
    return *ending &&
           ((reading->ending && word_in(ending, TEMPLATE_ENDINGS " " SCRIPT_ENDINGS)) ||
            (is_source && !reading->writes_files)) &&
           c_find_word(reading->text, name);
}

static int by_bytes(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

/* Also those in the folders that the text mentions. */
static void add_mentioned(struct listing *listing, struct reading_text *reading, const char *folder)
{
    struct dirent **entries = NULL;
    int count = is_new(listing, &reading->folders, folder, S_IFDIR)
                    ? scandir(join(listing, listing->folder, folder), &entries, NULL, by_bytes)
                    : 0;
    for (int k = 0; k < count; k++) {
        const char *name = entries[k]->d_name;
        if (*name != '.' && is_mentioned(listing, reading, name))
            add_file(listing, join(listing, folder, name));
        else if (*name != '.' && entries[k]->d_type != DT_REG && c_find_word(reading->text, name))
            add_mentioned(listing, reading, join(listing, folder, name));
        free(entries[k]);
    }
    free(entries);
}

static bool holds_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

static bool redirects_to_file(const char *script)
{
    const char *at = script;
    while ((at = strchr(at, '>')) && (at[1] == '&' || (at > script && strchr("-=", at[-1]))))
        at++;
    return at;
}

static void follow_text(struct listing *listing, const char *text, const char *ending,
                        const char *folder)
{
    struct reading_text reading = {text, ending, .writes_files = false};
    reading.writes_files =
        ending &&
        (holds_any(text, WORDS(",\"w", ", \"w\"", ", \"wb\"", ",'w", ", 'w'", ", 'wb'", "mode=\"w",
                               "mode='w", "open(\"w", "open('w", "write_text", "write_bytes")) ||
         ((!*ending || word_in(ending, ".sh .bash")) && redirects_to_file(text)));
    add_mentioned(listing, &reading, folder);
    add_mentioned(listing, &reading, ".");
    if (holds_any(text, WORDS("../", "\"..\"", "'..'", "parent.parent", "parents[1]")))
        add_mentioned(listing, &reading, join(listing, folder, ".."));
    const char *paths = ending && strcmp(ending, ".py") == 0 ? getenv("PYTHONPATH") : NULL;
    char *rest = arena_strdup(listing->arena, paths ? paths : "");
    for (const char *path; (path = strtok_r(rest, ":", &rest));)
        add_mentioned(listing, &reading, path);
    table_release(&reading.folders);
}

static void follow_file(struct listing *listing, const char *name, bool is_script)
{
    struct strbuf text = {0};
    struct error too_large;
    if (file_read(join(listing, listing->folder, name), TEXT_LIMIT, &text, &too_large) &&
        strlen(strbuf_text(&text)) == text.length) {
        const char *ending = ending_of(name);
        if (!*ending && memmem(strbuf_text(&text), strcspn(strbuf_text(&text), "\n"), "python",
                               strlen("python")))
            ending = ".py";
        char *folder = path_folder(name);
        follow_text(listing, strbuf_text(&text), is_script ? ending : NULL, folder);
        free(folder);
    }
    strbuf_release(&text);
}

static bool is_installed(const char *program)
{
    return *program == '/' && (strstr(program, "/bin/") || strstr(program, "/shims/")) &&
           !word_in(ending_of(program), ".py .sh");
}

/* An installed interpreter differs from machine to machine, and a log from run to run. */
static void add_command(struct listing *listing, struct spec_texts command)
{
    for (size_t k = 0; k < command.count; k++) {
        const char *word = command.items[k], *equals = strchr(word, '=');
        if ((k || !is_installed(word) || command.count == 1) &&
            strcmp(ending_of(word), ".log") != 0)
            add_file(listing, equals ? equals + 1 : word);
        if (k && word_in(command.items[k - 1], "-m -c"))
            follow_text(listing, word, strstr(command.items[0], "python") ? ".py" : ".sh", ".");
    }
}

static void add_option_words(struct listing *listing, const struct spec *spec, const char *option,
                             struct spec_texts *words)
{
    ARENA_PUSH(listing->arena, words->items, words->count, option);
    for (size_t k = 0; strchr(option, '$') && k < spec->parameter_count; k++) {
        if (!c_find_word(option, spec->parameters[k].name))
            continue;
        char *rest = arena_strdup(listing->arena, spec->parameters[k].values.text);
        for (const char *word; (word = strtok_r(rest, " \t\n,[]'\"", &rest));)
            ARENA_PUSH(listing->arena, words->items, words->count, word);
    }
}

/* The value of an option such as -L, which may be the next word; NULL for any other option. */
static const char *value_of(struct spec_texts words, size_t at, const char *option)
{
    if (strncmp(words.items[at], option, strlen(option)) != 0)
        return NULL;
    const char *value = words.items[at] + strlen(option);
    return !*value && at + 1 < words.count ? words.items[at + 1] : value;
}

static void add_options(struct listing *listing, const struct spec *spec, struct spec_texts options)
{
    struct spec_texts words = {0};
    for (size_t k = 0; k < options.count; k++)
        add_option_words(listing, spec, options.items[k], &words);
    for (size_t k = 0; k < words.count; k++) {
        const char *library = value_of(words, k, "-l");
        if (*words.items[k] != '-' && strchr(words.items[k], '.'))
            add_file(listing, words.items[k] + (*words.items[k] == '@'));
        for (size_t at = 0; library && at < words.count; at++) {
            const char *folder = value_of(words, at, "-L");
            for (const char *const *ending = WORDS("so", "a"); folder && *folder != '/' && *ending;
                 ending++)
                add_file(listing,
                         arena_printf(listing->arena, "%s/lib%s.%s", folder, library, *ending));
        }
    }
}

/* Fortran's INCLUDE is no directive, so reading the source does not follow it. */
static void follow_fortran(struct listing *listing, const struct spec_source *source)
{
    if (!source->language || strncmp(source->language->name, "fortran", strlen("fortran")) != 0)
        return;
    for (size_t k = 0; k < source->file_count; k++)
        follow_file(listing, source->files[k].written, false);
    if (source->code)
        follow_text(listing, source->code, NULL, ".");
}

struct spec_texts kernel_files_list(struct arena *arena, const struct spec *spec,
                                    const struct spec_kernel *kernel)
{
    struct listing listing = {arena, spec->folder, .names = {0}};
    size_t followed = 0;
    add_command(&listing, kernel->generator);
    while (followed < listing.names.count)
        follow_file(&listing, listing.names.items[followed++], true);
    for (int backend = 0; kernel->is_call && backend < BACKEND_COUNT; backend++) {
        if (kernel->sources[backend].language)
            add_options(&listing, spec, kernel->options[backend]);
        follow_fortran(&listing, &kernel->sources[backend]);
    }
    while (followed < listing.names.count)
        follow_file(&listing, listing.names.items[followed++], false);
    table_release(&listing.files);
    return listing.names;
}

bool spec_has_generator(const struct spec *spec)
{
    for (size_t k = 0; k < spec->kernel_count; k++)
        if (spec->kernels[k].generator.count)
            return true;
    return false;
}
