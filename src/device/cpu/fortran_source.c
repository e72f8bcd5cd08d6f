/* Splits Fortran into statements. */
#include <ctype.h>
#include <sys/param.h>

#include "base/characters.h"
#include "device/cpu/fortran.h"

enum { CONTINUATION_COLUMN = 5, LAST_COLUMN = 72 };

struct splitter {
    struct arena *arena;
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

struct fortran_statements fortran_split(struct arena *arena, const char *source,
                                        enum fortran_form form)
{
    struct splitter splitter = {.arena = arena};
    for (const char *line = source, *end; *line; line = end + (*end == '\n')) {
        end = line + strcspn(line, "\n");
        const char *first = line + strspn(line, " \t\r");
        bool is_mark = form != FORTRAN_FREE && first == line + CONTINUATION_COLUMN;
        if (first == end || (is_one_of(*first, "!#") && !is_mark))
            continue;
        if (form == FORTRAN_FREE)
            add_free_line(&splitter, first, end);
        else
            add_fixed_line(&splitter, line,
                           form == FORTRAN_FIXED && end - line > LAST_COLUMN ? line + LAST_COLUMN
                                                                             : end);
    }
    end_statement(&splitter);
    return splitter.done;
}
