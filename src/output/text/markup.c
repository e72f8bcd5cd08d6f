#include "output/text/markup.h"

#include <ctype.h>
#include <string.h>

#include "output/text/format.h"

void markup_xml(struct strbuf *out, const char *text)
{
    struct strbuf valid = {0};
    format_lines(&valid, text);
    for (const char *at = valid.data; at + 1 < valid.data + valid.length; at++)
        if (strchr("<>&\"'\n\t", *at))
            strbuf_printf(out, "&#%d;", *at);
        else
            strbuf_putc(out, *at);
    strbuf_release(&valid);
}

void markup_markdown(struct strbuf *out, const char *text)
{
    struct strbuf valid = {0};
    format_text(&valid, text);
    for (const char *at = strbuf_text(&valid); *at; at++) {
        /* Within a word, as in most parameters' names, an underscore means nothing. */
        bool inside_word = *at == '_' && at > valid.data && isalnum((unsigned char)at[-1]) &&
                           isalnum((unsigned char)at[1]);
        if (strchr("\\`*_[]<>|&~$!", *at) && !inside_word)
            strbuf_putc(out, '\\');
        strbuf_putc(out, *at);
    }
    strbuf_release(&valid);
}

void markup_shell(struct strbuf *out, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:%@";
    const char *quote = *word && !word[strspn(word, PLAIN)] ? "" : "'";
    strbuf_puts(out, quote);
    for (; *word; word++)
        strbuf_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    strbuf_puts(out, quote);
}
