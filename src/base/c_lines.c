#include "base/c_lines.h"

#include "base/characters.h"

const char *c_read_line(const char *at, bool digit_separators, struct strbuf *code)
{
    char quote = 0, previous = 0;
    bool in_comment = false, in_number = false;
    strbuf_set_length(code, 0);
    for (; *at && *at != '\n'; previous = *at++) {
        in_number = in_number
                        ? is_word_part(*at) || is_one_of(*at, ".'")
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
            else if (!quote && !in_number && is_one_of(*at, "\"'"))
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
