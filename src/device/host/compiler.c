#include "device/host/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/c_tokens.h"
#include "base/characters.h"
#include "base/child.h"
#include "base/file.h"
#include "device/descriptor.h"
#include "device/host/call.h"

enum { LOG_LIMIT = 1 << 20, SHELL_CANNOT_RUN = 126, SHELL_CANNOT_FIND = 127 };

void words_add(struct arena *arena, struct words *words, const char *const *list)
{
    for (; *list; list++)
        ARENA_PUSH(arena, words->items, words->count, *list);
}

void words_add_all(struct arena *arena, struct words *words, struct words more)
{
    for (size_t k = 0; k < more.count; k++)
        ARENA_PUSH(arena, words->items, words->count, more.items[k]);
}

static void read_log(int descriptor, struct strbuf *log)
{
    char bytes[16384];
    for (ssize_t got; (got = read(descriptor, bytes, sizeof bytes)) > 0 || (got && errno == EINTR);)
        if (got > 0 && log->length < LOG_LIMIT)
            strbuf_add(log, bytes, (size_t)got);
}

static bool judge_end(struct host_compiler compiler, int status, struct error *error)
{
    const char *command = getenv(compiler.variable);
    command = command && *command ? command : compiler.fallback;
    if (WIFEXITED(status) &&
        (WEXITSTATUS(status) == SHELL_CANNOT_RUN || WEXITSTATUS(status) == SHELL_CANNOT_FIND))
        return error_set(error, ERROR_MACHINE, "cannot run %s; install it, or set %s to a compiler",
                         command, compiler.variable);
    struct strbuf end = {0};
    child_describe_end(status, &end);
    bool ok = status == 0 || error_set(error, ERROR_REFUSED, "%s %s", command, end.data);
    strbuf_release(&end);
    return ok;
}

bool host_compiler_run(struct host_compiler compiler, struct words arguments, struct strbuf *log,
                       struct error *error)
{
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0)
        return error_set(error, ERROR_MACHINE, "cannot make a pipe: %s", strerror(errno));
    struct arena arena = {0};
    struct words words = {0};
    /* The shell splits only the variable. Temporary files go where the worker's are removed. */
    const char *script = arena_printf(&arena, "f=$1; shift; TMPDIR=$PWD exec ${%s:-\"$f\"} \"$@\"",
                                      compiler.variable);
    words_add(&arena, &words, WORDS("sh", "-c", script, "sh", compiler.fallback));
    words_add_all(&arena, &words, arguments);
    ARENA_PUSH(&arena, words.items, words.count, NULL);
    struct child_options options = {words.items, .descriptors = {-1, output[1], output[1], -1, -1},
                                    .environment = WORDS("LC_ALL=C", "TMPDIR=.")};
    pid_t pid;
    bool ok = child_start(&options, &pid, error);
    close(output[1]);
    read_log(output[0], log);
    close(output[0]);
    arena_release(&arena);
    return ok && judge_end(compiler, child_wait(pid), error);
}

/* The path from the spec's folder if there is such a file or folder, and else `text` as it is. */
static const char *locate(struct arena *arena, const struct program *program, const char *text)
{
    char *path = path_join(program->origin ? program->origin : ".", text);
    const char *located = *text && access(path, F_OK) == 0 ? arena_strdup(arena, path) : text;
    free(path);
    return located;
}

static void add_library(struct arena *arena, struct host_options *options, const char *path)
{
    ARENA_PUSH(arena, options->libraries.items, options->libraries.count, path);
    if (!strstr(path_last(path), ".so"))
        return;
    char *folder = path_folder(path);
    words_add(arena, &options->run_paths, WORDS(arena_strdup(arena, folder)));
    free(folder);
}

static void find_libraries(struct arena *arena, struct host_options *options)
{
    const struct words *linking = &options->linking;
    for (size_t k = 0; k < linking->count; k++)
        for (size_t at = 0; strncmp(linking->items[k], "-l", 2) == 0 && at < linking->count; at++) {
            const char *name = linking->items[k] + 2, *folder = linking->items[at] + 2;
            if (strncmp(linking->items[at], "-L", 2) != 0)
                continue;
            const char *paths[] = {arena_printf(arena, "%s/lib%s.so", folder, name),
                                   arena_printf(arena, "%s/lib%s.a", folder, name),
                                   *name == ':' ? arena_printf(arena, "%s/%s", folder, name + 1)
                                                : ""};
            for (size_t form = 0; form < COUNT_OF(paths); form++)
                if (path_is_file(paths[form]))
                    add_library(arena, options, paths[form]);
        }
}

static bool is_source(const char *path)
{
    const char *ending = strrchr(path, '.');
    enum backend_kind backend;
    return host_language_of_file(path, &backend) || (ending && word_in(ending, ".s .S"));
}

/* Takes the option at `*at`, and its value if that is the next word. */
static void sort_option(struct arena *arena, const struct program *program, size_t *at,
                        struct host_options *options)
{
    const char *word = program->options[*at], *equals = strchr(word, '=');
    const char *next = *at + 1 < program->option_count ? program->options[*at + 1] : NULL;
    if (*word == '-' && word[1] && strchr("LlIDU", word[1])) {
        const char *value = word[2] || !next ? word + 2 : program->options[++*at];
        value = strchr("LI", word[1]) ? locate(arena, program, value) : value;
        words_add(arena, strchr("Ll", word[1]) ? &options->linking : &options->compiling,
                  WORDS(arena_printf(arena, "%.2s%s", word, value)));
    } else if (next && strcmp(word, "-Xlinker") == 0) {
        words_add(arena, &options->linking, WORDS(word, locate(arena, program, next)));
        ++*at;
    } else if (strncmp(word, "-Wl,", 4) == 0) {
        words_add(arena, &options->linking, WORDS(word));
    } else if (*word == '-' && equals && strpbrk(equals, "./")) {
        words_add(arena, &options->compiling,
                  WORDS(arena_printf(arena, "%.*s=%s", (int)(equals - word), word,
                                     locate(arena, program, equals + 1))));
    } else if (*word == '-' || !strpbrk(word, "./") || strchr(word, '=')) {
        /* The checks of a call's arguments are warnings made errors, which -w would silence. */
        if (strcmp(word, "-w") != 0)
            words_add(arena, &options->compiling, WORDS(word));
    } else if (is_source(word)) {
        words_add(arena, &options->sources, WORDS(locate(arena, program, word)));
    } else if (strstr(word, ".so") ||
               word_in(strrchr(word, '.') ? strrchr(word, '.') : "", ".o .a")) {
        const char *path = locate(arena, program, word);
        words_add(arena, &options->linking, WORDS(path));
        add_library(arena, options, path);
    } else {
        words_add(arena, &options->compiling, WORDS(locate(arena, program, word)));
    }
}

struct host_options host_options_sort(struct arena *arena, const struct program *program)
{
    struct host_options options = {0};
    for (size_t k = 0; k < program->folder_count; k++)
        words_add(arena, &options.compiling,
                  WORDS(arena_printf(arena, "-I%s", program->folders[k])));
    for (size_t k = 0; k < program->option_count; k++)
        sort_option(arena, program, &k, &options);
    find_libraries(arena, &options);
    return options;
}

const char *host_linker_options(struct arena *arena, const struct host_options *options,
                                struct error *error)
{
    static const char SCRIPT[] = "{ global: " CALL_SYMBOL_PREFIX "*; local: *; };\n";
    if (!file_write("ktune-call.map", SCRIPT, strlen(SCRIPT), error)) {
        error->kind = ERROR_MACHINE;
        return NULL;
    }
    struct strbuf text = {0};
    strbuf_puts(&text, "--version-script=ktune-call.map,--gc-sections");
    for (size_t k = 0; k < options->run_paths.count; k++)
        strbuf_printf(&text, ",-rpath=%s", options->run_paths.items[k]);
    return arena_take_text(arena, &text);
}

void host_add_inputs(const struct program *program, const char *dependency_file)
{
    struct strbuf rule = {0}, path = {0};
    struct error none_written;
    file_read(dependency_file, SIZE_MAX / 2, &rule, &none_written);
    strbuf_putc(&rule, '\n');
    for (const char *at = rule.data; *at; at++) {
        bool is_escape = (*at == '\\' && is_one_of(at[1], " #")) || (*at == '$' && at[1] == '$');
        if (is_escape || !is_space(*at)) {
            strbuf_putc(&path, *(at += is_escape));
        } else if (path.length) {
            if (*path.data == '/' && path_is_file(path.data))
                program_add_input(program, path.data);
            strbuf_set_length(&path, 0);
        }
    }
    strbuf_release(&rule);
    strbuf_release(&path);
}

/* Such as the templates through which the caller has reached the error. */
static bool is_about_the_caller(const char *line, size_t length)
{
    const char *const *part = WORDS("ktune_try_", CALL_SYMBOL_PREFIX, "required from here",
                                    "the comparison reduces", "detected during");
    while (*part && !memmem(line, length, *part, strlen(*part)))
        part++;
    return *part && !memmem(line, length, "error", strlen("error"));
}

void host_explain_log(const struct program *program, struct strbuf *log)
{
    if (!strstr(strbuf_text(log), "ktune's call"))
        return;
    struct strbuf text = {0};
    for (size_t k = 0; k < program->call_count; k++) {
        strbuf_puts(&text, "error: cannot call ");
        call_print(&text, &program->calls[k]);
        strbuf_putc(&text, '\n');
    }
    bool is_dropped = false;
    for (const char *line = log->data, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end == '\n';
        /* A caret goes with the line above it. */
        if (line[strspn(line, " ^~")] != '\n')
            is_dropped = is_about_the_caller(line, (size_t)(end - line));
        if (!is_dropped)
            strbuf_add(&text, line, (size_t)(end - line));
    }
    strbuf_release(log);
    *log = text;
}
