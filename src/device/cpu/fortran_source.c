/* Splits Fortran into statements. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "base/characters.h"
#include "base/file.h"
#include "device/cpu/fortran.h"

enum { CONTINUATION_COLUMN = 5, LAST_COLUMN = 72, INCLUDE_LIMIT = 256, FILE_LIMIT = 16 << 20 };

struct splitter {
    struct arena *arena;
    enum fortran_form form;
    struct words options;
    unsigned includes; /* so far */
    struct fortran_statements done;
    struct strbuf text;
    char quote; /* that is open, or 0 */
};

static void end_statement(struct splitter *splitter)
{
    splitter->quote = 0;
    char *text = arena_take_text(splitter->arena, &splitter->text);
    char *lower = arena_strdup(splitter->arena, text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    struct fortran_statement statement = {text, tokens_scan(splitter->arena, lower)};
    if (statement.tokens.begin < statement.tokens.end)
        ARENA_PUSH(splitter->arena, splitter->done.items, splitter->done.count, statement);
}

static void add_code(struct splitter *splitter, const char *at, const char *end)
{
    for (; at < end && (splitter->quote || *at != '!'); at++) {
        if (*at == splitter->quote)
            splitter->quote = 0;
        else if (!splitter->quote && is_one_of(*at, "'\""))
            splitter->quote = *at;
        if (*at == ';' && !splitter->quote)
            end_statement(splitter);
        else
            strbuf_putc(&splitter->text, *at);
    }
}

static void add_free_line(struct splitter *splitter, const char *first, const char *end)
{
    struct strbuf *text = &splitter->text;
    if (*first != '&')
        strbuf_putc(text, ' ');
    add_code(splitter, first + (*first == '&'), end);
    size_t length = text->length;
    while (length && is_space(text->data[length - 1]))
        length--;
    if (length && text->data[length - 1] == '&')
        strbuf_set_length(text, length - 1);
    else
        end_statement(splitter);
}

/* After a tab in the first columns, a digit marks a continuation. */
static void add_fixed_line(struct splitter *splitter, const char *line, const char *end)
{
    const char *tab = memchr(line, '\t', MIN((size_t)(end - line), CONTINUATION_COLUMN + 1));
    const char *mark = tab ? tab + 1 : line + CONTINUATION_COLUMN;
    if (is_one_of(*line, "cCdD*") || end - line <= (tab ? tab + 1 - line : CONTINUATION_COLUMN))
        return;
    bool continues = tab ? is_one_of(*mark, "123456789") : !is_one_of(*mark, " 0");
    if (!continues)
        end_statement(splitter);
    add_code(splitter, mark + (continues || !tab), end);
}

/* If the line is an INCLUDE, reads its file. */
static bool read_included(struct splitter *splitter, const char *first, struct strbuf *text)
{
    if (strncasecmp(first, "include", strlen("include")) != 0)
        return false;
    const char *quote = first + strlen("include") + strspn(first + strlen("include"), " \t");
    if (!is_one_of(*quote, "'\"") || ++splitter->includes > INCLUDE_LIMIT)
        return false;
    const char *name = arena_strndup(splitter->arena, quote + 1, strcspn(quote + 1, "'\"\n"));
    bool found = false;
    for (size_t k = 0; !found && k < splitter->options.count; k++) {
        const char *option = splitter->options.items[k];
        char *path = strncmp(option, "-I", 2) == 0 ? path_join(option + 2, name) : NULL;
        struct error not_there;
        found = path && path_is_file(path) && file_read(path, FILE_LIMIT, text, &not_there);
        free(path);
    }
    return found;
}

static void add_lines(struct splitter *splitter, const char *source)
{
    for (const char *line = source, *end; *line; line = end + (*end == '\n')) {
        end = line + strcspn(line, "\n");
        const char *first = line + strspn(line, " \t\r");
        bool is_mark = splitter->form != FORTRAN_FREE && first == line + CONTINUATION_COLUMN;
        bool is_cut = splitter->form == FORTRAN_FIXED && end - line > LAST_COLUMN;
        struct strbuf included = {0};
        if (first == end || (is_one_of(*first, "!#") && !is_mark))
            continue;
        if (read_included(splitter, first, &included))
            add_lines(splitter, strbuf_text(&included));
        else if (splitter->form == FORTRAN_FREE)
            add_free_line(splitter, first, end);
        else
            add_fixed_line(splitter, line, is_cut ? line + LAST_COLUMN : end);
        strbuf_release(&included);
    }
}

struct fortran_statements fortran_split(struct arena *arena, const char *source,
                                        enum fortran_form form, struct words options)
{
    struct splitter splitter = {arena, form, options, .includes = 0};
    add_lines(&splitter, source);
    end_statement(&splitter);
    return splitter.done;
}
