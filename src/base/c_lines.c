#include "base/c_lines.h"

#include "base/characters.h"

const char *c_read_line(const char *at, bool digit_separators, struct strbuf *code)
{
    char quote = 0, previous = 0;
    bool in_comment = false, in_number = false;
    strbuf_set_length(code, 0);
    for (; *at && *at != '\n'; previous = *at++) {
        in_number = in_number
                        ? is_word_part(*at) || *at == '.' || *at == '\''
                        : digit_separators && !quote && is_digit(*at) && !is_word_part(previous);
        if (at[0] == '\\' && at[1] == '\n') {
            at++;
        } else if (in_comment || (!quote && at[0] == '/' && at[1] == '/')) {
            in_comment = true;
        } else if (!quote && at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 1 : at + strlen(at) - 1;
            strbuf_putc(code, ' ');
        } else {
            if (quote && at[0] == '\\' && at[1])
                strbuf_putc(code, *at++);
            else if (*at == quote)
                quote = 0;
            else if (!quote && !in_number && (*at == '"' || *at == '\''))
                quote = *at;
            strbuf_putc(code, *at);
        }
    }
    return *at ? at + 1 : at;
}

size_t c_literal_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != *text)
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == *text);
}

size_t identifier_length(const char *text)
{
    return is_word_start(*text) ? word_length(text) : 0;
}

const char *c_find_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !is_word_part(at[-1])) && !is_word_part(at[length]))
            return at;
    return NULL;
}

bool c_line_declares(const char *code, const char *name)
{
    /* A value or a type can follow these. */
    static const char OTHERS[] = "return else case sizeof const volatile unroll define undef if "
                                 "elif ifdef ifndef defined include new and or not";
    for (const char *at = code; (at = c_find_word(at, name)); at += strlen(name)) {
        const char *end = at, *start;
        while (end > code && is_one_of(end[-1], " \t"))
            end--;
        for (start = end; start > code && is_word_part(start[-1]);)
            start--;
        const char *next = at + strlen(name) + strspn(at + strlen(name), " \t");
        char before[sizeof OTHERS] = "";
        memcpy(before, start, (size_t)(end - start) % sizeof before);
        if (is_word_start(*before) && !c_find_word(OTHERS, before) &&
            (!*next || is_one_of(*next, ",>=;)[{\n")))
            return true;
    }
    return false;
}

const char *c_after_word(const char *text, const char *word)
{
    if (!text)
        return NULL;
    text += strspn(text, " \t");
    size_t length = identifier_length(text);
    if (length != strlen(word) || strncmp(text, word, length) != 0)
        return NULL;
    return text + length + strspn(text + length, " \t");
}

const char *c_line_directive(const char *line)
{
    static const char *const MARKS[] = {"#", "%:", "?\?="};
    line += strspn(line, " \t");
    for (size_t k = 0; k < COUNT_OF(MARKS); k++)
        if (strncmp(line, MARKS[k], strlen(MARKS[k])) == 0)
            return line + strlen(MARKS[k]);
    return NULL;
}

void c_note_words(const char *line, struct table *words)
{
    while (*line) {
        size_t length = identifier_length(line);
        if (length)
            table_put(words, hash_of(line, length), 0);
        line += length ? length : 1;
    }
}
