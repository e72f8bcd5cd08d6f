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
#include "base/input_files.h"
#include "device/descriptor.h"
#include "device/host/call.h"
#include "device/program_tree.h"

enum { LOG_LIMIT = 1 << 20, SHELL_CANNOT_RUN = 126, SHELL_CANNOT_FIND = 127 };

/* Files of options may name each other. */
enum { OPTION_FILE_LIMIT = 1 << 20, MOST_OPTION_FILES = 64 };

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
    const char *given = getenv(compiler.variable);
    bool is_relative = given && *given != '/' && given[strcspn(given, "/ \t")] == '/';
    const char *script =
        arena_printf(&arena,
                     is_relative ? "f=$1; shift; TMPDIR=$PWD exec \"$f\"/$%s \"$@\""
                                 : "f=$1; shift; TMPDIR=$PWD exec ${%s:-\"$f\"} \"$@\"",
                     compiler.variable);
    words_add(
        &arena, &words,
        WORDS("sh", "-c", script, "sh", is_relative ? program_tree_home() : compiler.fallback));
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

/* A run path is a list with colons, and so cannot hold a folder that has one. */
static void add_library(struct arena *arena, struct host_options *options, const char *path)
{
    if (!strstr(path_last(path), ".so"))
        return;
    words_add(arena, &options->shared, WORDS(path));
    char *folder = path_folder(path);
    if (!strchr(folder, ':'))
        words_add(arena, &options->run_paths, WORDS(arena_strdup(arena, folder)));
    free(folder);
}

/* What the linker takes for -lNAME from the folders of -L; or NULL. */
static const char *find_library(struct arena *arena, struct words linking, const char *name,
                                bool is_static)
{
    for (size_t at = 0; at < linking.count; at++) {
        if (strncmp(linking.items[at], "-L", 2) != 0)
            continue;
        const char *folder = linking.items[at] + 2;
        const char *paths[] = {is_static ? "" : arena_printf(arena, "%s/lib%s.so", folder, name),
                               arena_printf(arena, "%s/lib%s.a", folder, name),
                               *name == ':' ? arena_printf(arena, "%s/%s", folder, name + 1) : ""};
        for (size_t form = 0; form < COUNT_OF(paths); form++)
            if (path_is_file(paths[form]))
                return paths[form];
    }
    return NULL;
}

/* Where no run path can lead to a library, or nvcc would split its folder, it is given by path. */
static void find_libraries(struct arena *arena, struct host_options *options)
{
    bool is_static = false;
    for (size_t k = 0; k < options->linking.count; k++) {
        const char **word = &options->linking.items[k];
        if (word_in(*word, "-Bstatic -Bdynamic"))
            is_static = strcmp(*word, "-Bstatic") == 0;
        const char *path = strncmp(*word, "-l", 2) == 0
                               ? find_library(arena, options->linking, *word + 2, is_static)
                               : NULL;
        if (path)
            add_library(arena, options, path);
        if (path && strpbrk(path, ",:"))
            *word = path;
    }
}

/* A path may be the whole word, or follow -L or an equals sign. */
static void add_linker_word(struct arena *arena, const struct program *program, const char *word,
                            struct host_options *options)
{
    const char *equals = strchr(word, '=');
    const char *value = *word != '-'                  ? word
                        : strncmp(word, "-L", 2) == 0 ? word + 2
                        : equals                      ? equals + 1
                                                      : word + strlen(word);
    const char *path = locate(arena, program, value);
    words_add(arena, &options->linking,
              WORDS("-Xlinker", arena_printf(arena, "%.*s%s", (int)(value - word), word, path)));
    if (value == word && path_is_file(path))
        add_library(arena, options, path);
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
    if (next && word_in(word, "-include -imacros -isystem -iquote -idirafter")) {
        words_add(arena, &options->compiling, WORDS(word, locate(arena, program, next)));
        ++*at;
    } else if (next &&
               word_in(word, "-Xcompiler -Xptxas -Xcudafe --compiler-options --ptxas-options")) {
        if (strcmp(next, "-w") != 0)
            words_add(arena, &options->compiling, WORDS(word, next));
        ++*at;
    } else if (*word == '-' && word[1] && strchr("LlIDU", word[1]) &&
               strcmp(word, "-lineinfo") != 0) {
        const char *value = word[2] || !next ? word + 2 : program->options[++*at];
        value = strchr("LI", word[1]) ? locate(arena, program, value) : value;
        words_add(arena, strchr("Ll", word[1]) ? &options->linking : &options->compiling,
                  WORDS(arena_printf(arena, "%.2s%s", word, value)));
    } else if (next && strcmp(word, "-Xlinker") == 0) {
        add_linker_word(arena, program, next, options);
        ++*at;
    } else if (strncmp(word, "-Wl,", 4) == 0) {
        char *rest = arena_strdup(arena, word + 4);
        for (const char *part; (part = strtok_r(rest, ",", &rest));)
            add_linker_word(arena, program, part, options);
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

/* As GCC reads a file of options. */
static const char *take_word(struct arena *arena, const char **text)
{
    struct strbuf word = {0};
    for (char quote = 0; **text && (quote || !is_space(**text)); ++*text)
        if (**text == '\\' && (*text)[1])
            strbuf_putc(&word, *++*text);
        else if (quote ? **text == quote : is_one_of(**text, "'\""))
            quote = (char)(quote ? 0 : **text);
        else
            strbuf_putc(&word, **text);
    return arena_take_text(arena, &word);
}

/* A file that cannot be read is left for the compiler to report. */
static void expand_option(struct arena *arena, const struct program *program, const char *word,
                          int *files_left, struct words *words)
{
    const char *path = *word == '@' && --*files_left >= 0 ? locate(arena, program, word + 1) : NULL;
    struct strbuf text = {0};
    struct error unreadable;
    if (path && file_read(path, OPTION_FILE_LIMIT, &text, &unreadable)) {
        program_add_input(program, path);
        for (const char *at = strbuf_text(&text); *(at += strspn(at, " \t\r\n\f\v"));)
            expand_option(arena, program, take_word(arena, &at), files_left, words);
    } else {
        words_add(arena, words, WORDS(word));
    }
    strbuf_release(&text);
}

struct host_options host_options_sort(struct arena *arena, const struct program *program)
{
    struct host_options options = {0};
    for (size_t k = 0; k < program->folder_count; k++)
        words_add(arena, &options.compiling,
                  WORDS(arena_printf(arena, "-I%s", program->folders[k])));
    struct words words = {0};
    int files_left = MOST_OPTION_FILES;
    for (size_t k = 0; k < program->option_count; k++)
        expand_option(arena, program, program->options[k], &files_left, &words);
    struct program expanded = *program;
    expanded.options = words.items;
    expanded.option_count = words.count;
    for (size_t k = 0; k < words.count; k++)
        sort_option(arena, &expanded, &k, &options);
    find_libraries(arena, &options);
    return options;
}

/* It has the source's own name, which a linker's messages show. */
const char *host_wrap_source(struct arena *arena, const struct program *program, const char *path,
                             struct error *error)
{
    program_add_input(program, path);
    if (*path != '/' || strpbrk(path, "\"\n") || strcmp(strrchr(path, '.'), ".s") == 0)
        return path;
    const char *own = arena_printf(arena, "ktune.further/%s", path_last(path));
    const char *text = arena_printf(arena, "%s#include \"%s\"\n", program->defines, path);
    if (folder_make("ktune.further", error) && file_write(own, text, strlen(text), error))
        return own;
    error->kind = ERROR_MACHINE;
    return NULL;
}

bool host_is_of_system(const char *path)
{
    const char *const *folder = WORDS("/usr/lib", "/usr/include", "/usr/lib64", "/lib", "/lib64");
    while (*folder && !path_lies_in(path, *folder))
        folder++;
    return *folder || strstr(path, "/lib/gcc/") || strstr(path, "/lib/clang/");
}

const char *host_path_by_variable(struct arena *arena, const char *path, const char *variable)
{
    const char *value = getenv(variable);
    char *rest = arena_strdup(arena, value ? value : "");
    for (const char *folder; (folder = strtok_r(rest, ":", &rest));) {
        size_t length = strlen(folder);
        while (length && folder[length - 1] == '/')
            length--;
        if (length && strncmp(path, folder, length) == 0 && path[length] == '/')
            return path + length + strspn(path + length, "/");
    }
    return NULL;
}

/* Compilers take the folders of these two for the system's, which -MMD leaves out. */
const char *host_dependency_option(void)
{
    return getenv("C_INCLUDE_PATH") || getenv("CPLUS_INCLUDE_PATH") ? "-MD" : "-MMD";
}

static void add_header(const struct program *program, const char *path)
{
    struct arena arena = {0};
    program_add_input(program, path);
    for (const char *const *variable = WORDS(HEADER_VARIABLES); *variable; variable++) {
        const char *rest = host_path_by_variable(&arena, path, *variable);
        if (rest)
            program_add_input(program, arena_printf(&arena, "$%s/%s", *variable, rest));
    }
    arena_release(&arena);
}

void host_add_inputs(const struct program *program, const char *dependency_file,
                     const char *toolkit)
{
    struct strbuf rule = {0}, path = {0};
    struct error none_written;
    file_read(dependency_file, SIZE_MAX / 2, &rule, &none_written);
    unlink(dependency_file);
    strbuf_putc(&rule, '\n');
    for (const char *at = rule.data; *at; at++) {
        bool is_escape = (*at == '\\' && is_one_of(at[1], " #:")) || (*at == '$' && at[1] == '$');
        if (is_escape || !is_space(*at)) {
            strbuf_putc(&path, *(at += is_escape));
        } else if (path.length) {
            if (*path.data == '/' && path_is_file(path.data) && !path_lies_in(path.data, toolkit) &&
                !host_is_of_system(path.data))
                add_header(program, path.data);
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
