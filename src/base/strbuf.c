#include "base/strbuf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *strbuf_reserve(struct strbuf *buffer, size_t size)
{
    if (!buffer->data || buffer->capacity - buffer->length <= size) {
        buffer->capacity = buffer->length + buffer->length / 2 + size + 64;
        buffer->data = xrealloc(buffer->data, buffer->capacity, 1);
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void strbuf_set_length(struct strbuf *buffer, size_t length)
{
    buffer->length = length;
    if (buffer->data)
        buffer->data[length] = '\0';
}

void strbuf_add(struct strbuf *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    memcpy(strbuf_reserve(buffer, size), bytes, size);
    strbuf_set_length(buffer, buffer->length + size);
}

void strbuf_puts(struct strbuf *buffer, const char *text)
{
    strbuf_add(buffer, text, strlen(text));
}

void strbuf_putc(struct strbuf *buffer, char character)
{
    strbuf_add(buffer, &character, 1);
}

void strbuf_printf(struct strbuf *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(strbuf_reserve(buffer, length), length + 1, format, arguments);
    va_end(arguments);
    buffer->length += length;
}

const char *strbuf_text(const struct strbuf *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *strbuf_detach(struct strbuf *buffer)
{
    char *text = buffer->data ? buffer->data : xstrdup("");
    *buffer = (struct strbuf){0};
    return text;
}

void strbuf_release(struct strbuf *buffer)
{
    free(buffer->data);
    *buffer = (struct strbuf){0};
}
