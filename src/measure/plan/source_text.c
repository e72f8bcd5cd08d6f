#include "measure/plan/source_text.h"

#include <stdlib.h>
#include <string.h>

#include "base/c_tokens.h"
#include "base/characters.h"
#include "base/encoding.h"
#include "device/descriptor.h"

/* The length of the comment, space or semicolon at `at`, or 0. */
static size_t filler_length(const char *at)
{
    const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    if (end)
        return (size_t)(end + 2 - at);
    return at[0] == '/' && at[1] == '/' ? strcspn(at, "\n") : is_space(*at) || *at == ';';
}

static bool unwrap(const char *at, struct strbuf *out)
{
    enum { LONGEST_DELIMITER = 16 };
    bool has_string = false;
    while (*at) {
        size_t length = filler_length(at);
        for (size_t k = 0; k < length; k++)
            strbuf_add(out, "\n", at[k] == '\n');
        at += length;
        if (length)
            continue;
        if (at[0] != 'R' || at[1] != '"' || (length = strcspn(at + 2, "(\n")) > LONGEST_DELIMITER)
            return false;
        char closing[LONGEST_DELIMITER + 3] = ")";
        *(char *)mempcpy(closing + 1, at + 2, length) = '"';
        const char *start = at + 2 + length + 1;
        const char *end = start[-1] == '(' ? strstr(start, closing) : NULL;
        if (!end)
            return false;
        strbuf_add(out, start, (size_t)(end - start));
        at = end + strlen(closing);
        has_string = true;
    }
    return has_string;
}

const char *source_plain_text(struct arena *arena, const char *text, bool may_be_wrapped)
{
    char *lines = encoding_plain_lines(text);
    struct strbuf plain = {0};
    if (!may_be_wrapped || !unwrap(lines, &plain)) {
        strbuf_release(&plain);
        strbuf_puts(&plain, lines);
    }
    if (!plain.length || plain.data[plain.length - 1] != '\n')
        strbuf_putc(&plain, '\n');
    free(lines);
    return arena_take_text(arena, &plain);
}

/* Without digit separators. A ' that is mistaken for a quote only makes a comment count as code. */
const char *source_take_line(const char *at, struct strbuf *code)
{
    return c_read_line(at, false, code);
}

static const char *after_any(const char *text, const char *const *words, size_t count)
{
    const char *rest = NULL;
    for (size_t k = 0; text && !rest && k < count; k++)
        rest = c_after_word(text, words[k]);
    return rest;
}

const char *line_include_operand(const char *line)
{
    static const char *const DIRECTIVES[] = {"include", "include_next", "import"};
    return after_any(c_line_directive(line), DIRECTIVES, COUNT_OF(DIRECTIVES));
}

const char *operand_header(struct arena *arena, const char *operand)
{
    const char *end =
        is_one_of(*operand, "\"<") ? strchr(operand + 1, *operand == '"' ? '"' : '>') : NULL;
    return end ? arena_strndup(arena, operand + 1, (size_t)(end - operand - 1)) : NULL;
}

bool line_may_steer(const char *line)
{
    static const char *const TESTS[] = {"if",      "ifdef",    "ifndef", "elif",
                                        "elifdef", "elifndef", "undef"};
    const char *directive = c_line_directive(line), *macro = c_after_word(directive, "define");
    const char *operand = line_include_operand(line);
    return after_any(directive, TESTS, COUNT_OF(TESTS)) ||
           (macro && macro[identifier_length(macro)] != '(' && !strpbrk(macro, ";{") &&
            !strstr(macro, "::")) ||
           (operand && !is_one_of(*operand, "\"<"));
}

void source_put_line_mark(struct strbuf *out, const char *label, unsigned line)
{
    strbuf_printf(out, "#line %u \"", line);
    for (const char *at = label; *at; at++)
        strbuf_add(out, *at == '"' || *at == '\\' || is_control(*at) ? "_" : at, 1);
    strbuf_puts(out, "\"\n");
}

bool words_may_make(const struct table *words, const char *name, bool pastes)
{
    size_t length = strlen(name);
    for (size_t start = pastes ? 1 : length; start <= length; start++)
        if (table_get(words, hash_of(name, start), NULL))
            return true;
    return false;
}

bool name_may_be_header(const char *path)
{
    const char *ending = strrchr(path, '.');
    enum backend_kind backend;
    return (ending && word_in(ending, ".h .hh .hpp .hxx .inc .inl .def")) ||
           language_of_file(path, &backend) || host_language_of_file(path, &backend);
}
