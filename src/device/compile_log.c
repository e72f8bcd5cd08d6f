#include "device/compile_log.h"

#include <stdlib.h>
#include <strings.h>

#include "base/c_lines.h"
#include "base/characters.h"
#include "base/file.h"
#include "base/snapshot.h"
#include "base/utf8.h"
#include "device/descriptor.h"

enum { MOST_LINES = 24, MOST_ERRORS = 3, LINES_OF_AN_ERROR = 8, LINE_LIMIT = 400 };

static const char CAUSE[] = "likely cause: ";

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static bool line_has_any(const char *line, const char *const *parts)
{
    while (*parts && !memmem(line, strcspn(line, "\n"), *parts, strlen(*parts)))
        parts++;
    return *parts;
}

/* "error:" or "error #20:", unlike "1 error generated" or a quoted line that uses `max_error`. */
static bool reports_error(const char *line)
{
    /* GNU's linker does not use the word, and the compiler adds only that the linker has failed. */
    if (line_has_any(line, WORDS("ld returned 1 exit status", "linker command failed")))
        return false;
    if (line_has_any(line, WORDS(": undefined reference to ", ": multiple definition of ",
                                 "ld: cannot ", ": relocation R_", ": file not recognized")))
        return true;
    for (const char *at = line; *at && *at != '\n'; at++)
        if (strncasecmp(at, "error", 5) == 0 && (at == line || !is_word_part(at[-1])) &&
            is_one_of(at[5 + strspn(at + 5, " ")], ":#"))
            return true;
    return false;
}

const char *log_find_error(const char *text)
{
    while (*text && !reports_error(text))
        text = next_line(text);
    return *text ? text : NULL;
}

const char *log_next_error(const char *error)
{
    return log_find_error(next_line(error));
}

char *log_line(struct arena *arena, const char *line)
{
    return arena_strndup(arena, line, strcspn(line, "\r\n"));
}

/* A message has a name between these two. */
struct wording {
    const char *before, *after;
};

static const char *find_name(struct arena *arena, const char *error, const struct wording *wordings)
{
    const char *line = log_line(arena, error);
    for (; wordings->before; wordings++) {
        size_t opening = strlen(wordings->before);
        const char *start = NULL, *end = NULL;
        for (const char *at = line; (at = strstr(at, wordings->before)); at++) {
            const char *after =
                *wordings->after ? strstr(at + opening, wordings->after) : line + strlen(line);
            start = after ? at + opening : start;
            end = after ? after : end;
        }
        if (start && end > start)
            return arena_strndup(arena, start, (size_t)(end - start));
    }
    return NULL;
}

const char *log_undeclared_name(struct arena *arena, const char *error)
{
    static const struct wording WORDINGS[] = {
        {"identifier \"", "\" is undefined"},
        {"undeclared identifier '", "'"},
        {"unknown type name '", "'"},
        {"'", "' : undeclared identifier"},
        {"'", "' undeclared"},
        {"'", "' was not declared"},
        {"Symbol '", "' at (1) has no"},
        {0},
    };
    return find_name(arena, error, WORDINGS);
}

const char *log_missing_header(struct arena *arena, const char *error)
{
    static const struct wording WORDINGS[] = {
        {"open source file \"", "\""},
        {"'", "' file not found"},
        {"atal error: ", ": No such file or"},
        {"Fatal Error: ", ": No such file or"},
        {"for header name: ", ""},
        {"open included file '", "'"},
        {0},
    };
    return find_name(arena, error, WORDINGS);
}

/* Where FILE(LINE) or FILE:LINE: ends its file, at the start of an error. */
static const char *find_line_number(const char *line)
{
    for (const char *at = line; *(at += strcspn(at, "(:")); at++)
        if (is_digit(at[1]) && is_one_of(at[1 + strspn(at + 1, "0123456789")], "):"))
            return at;
    return NULL;
}

/* A #line directive may have given a file its label as a name. */
static const struct program_file *find_file(struct arena *arena, const struct program *program,
                                            const char *path)
{
    const char *by_label =
        program_path(arena, strcmp(path, "code") == 0 ? PROGRAM_CODE_FILE : path);
    for (size_t k = 0; k < program->file_count; k++) {
        const char *name = program->files[k].name, *at = strstr(path, name);
        if ((at && !at[strlen(name)]) || (by_label && strcmp(name, by_label) == 0))
            return &program->files[k];
    }
    return NULL;
}

const char *log_error_place(const char *error)
{
    static const char NOTE[] = "note: in expansion of macro";
    const char *place = error;
    for (const char *line = next_line(error); *line && !reports_error(line); line = next_line(line))
        if (memmem(line, strcspn(line, "\n"), NOTE, strlen(NOTE)))
            place = line;
    return place;
}

struct source_place log_source_place(struct arena *arena, const struct program *program,
                                     const char *error)
{
    const char *line = log_line(arena, log_error_place(error));
    line += strncasecmp(line, "error: ", strlen("error: ")) == 0 ? strlen("error: ") : 0;
    const char *end = find_line_number(line);
    if (!end)
        return (struct source_place){.code = ""};
    const char *path = arena_strndup(arena, line, (size_t)(end - line));
    const struct program_file *file = find_file(arena, program, path);
    struct source_place place = {file ? file->name : NULL, .line = strtoul(end + 1, NULL, 10)};
    struct strbuf on_disk = {0};
    struct error unreadable;
    if (!file)
        file_read(path, SNAPSHOT_FILE_LIMIT, &on_disk, &unreadable);
    const char *text = file ? file->text : strbuf_text(&on_disk);
    for (unsigned long number = 1; number < place.line && *text; number++)
        text = next_line(text);
    place.code = log_line(arena, text);
    strbuf_release(&on_disk);
    return place;
}

static const char *declared_macro(struct arena *arena, const struct program *program,
                                  const char *code)
{
    size_t count;
    const struct program_macro *macros = program_macros(arena, program, &count);
    for (size_t k = 0; k < count; k++)
        if (c_line_declares(code, macros[k].name))
            return macros[k].name;
    return NULL;
}

static const char *find_cause(struct arena *arena, const struct program *program, const char *error)
{
    const char *name;
    if ((name = log_missing_header(arena, error)))
        return arena_printf(
            arena, "%s is in none of the folders that are searched; add its own to `include`",
            name);
    if ((name = declared_macro(arena, program, log_source_place(arena, program, error).code)))
        return arena_printf(arena,
                            "%s is a macro of the spec, and the source declares that name too; "
                            "rename it, or give the parameter `define: false`",
                            name);
    if ((name = log_undeclared_name(arena, error)))
        return arena_printf(arena,
                            "%s is misspelt, or is a macro that the spec must give under "
                            "`parameters` or `defines`, or its file is missing from `source`",
                            name);
    return NULL;
}

void log_add_cause(struct strbuf *log, const struct program *program)
{
    struct arena arena = {0};
    const char *error = log_find_error(strbuf_text(log)), *cause = NULL;
    for (int k = 0; error && !cause && k < MOST_ERRORS; k++, error = log_next_error(error))
        cause = find_cause(&arena, program, error);
    if (cause)
        strbuf_printf(log, "%s%s%s\n", log->data[log->length - 1] == '\n' ? "" : "\n", CAUSE,
                      cause);
    arena_release(&arena);
}

static void put_line(struct strbuf *out, const char *line)
{
    size_t length = strcspn(line, "\n");
    strbuf_add(out, line, length > LINE_LIMIT ? utf8_cut(line, LINE_LIMIT) : length);
    strbuf_puts(out, length > LINE_LIMIT ? "...\n" : "\n");
}

/* gfortran gives the place and the source first, and "Error:" last. */
static const char *start_of_error(const char *log, const char *error)
{
    enum { LINES_BEFORE = 4 };
    for (int k = strncmp(error, "Error:", strlen("Error:")) == 0 ? LINES_BEFORE : 0; k > 0; k--)
        for (error -= error > log; error > log && error[-1] != '\n';)
            error--;
    return error;
}

void log_put_short(struct strbuf *out, const char *log)
{
    size_t lines = 0, errors = 0;
    for (const char *line = log; *line; line = next_line(line))
        lines++;
    const char *error = log_find_error(log), *cause = strstr(log, CAUSE);
    if (lines <= MOST_LINES || !error) {
        for (size_t k = 0; *log && k < MOST_LINES; k++, log = next_line(log))
            put_line(out, log);
        return;
    }
    for (const char *next; error; error = next) {
        next = log_next_error(error);
        const char *line = start_of_error(log, error);
        const char *end = next ? start_of_error(log, next) : cause;
        for (size_t k = 0; errors < MOST_ERRORS && k < LINES_OF_AN_ERROR && *line &&
                           (!end || line < end || line <= error);
             k++, line = next_line(line))
            if (*line != '\n')
                put_line(out, line);
        errors++;
    }
    if (errors > MOST_ERRORS)
        strbuf_printf(out, "(and %zu more; ktune compile -v shows all)\n", errors - MOST_ERRORS);
    if (cause)
        put_line(out, cause);
}
