/* A growing run of bytes, always followed by a NUL. A zeroed `struct strbuf` is empty. */
#pragma once

#include <stddef.h>

#include "base/memory.h"

struct strbuf {
    char *data; /* NULL until something is added; strbuf_text() never is */
    size_t length, capacity;
};

void strbuf_add(struct strbuf *buffer, const void *bytes, size_t size);
void strbuf_puts(struct strbuf *buffer, const char *text);
void strbuf_putc(struct strbuf *buffer, char character);
void strbuf_printf(struct strbuf *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Room for `size` more bytes. Write them, then call strbuf_set_length(). */
char *strbuf_reserve(struct strbuf *buffer, size_t size) NEVER_NULL;
void strbuf_set_length(struct strbuf *buffer, size_t length);

const char *strbuf_text(const struct strbuf *buffer) NEVER_NULL;

/* Both leave the buffer empty. The caller frees what is detached. */
char *strbuf_detach(struct strbuf *buffer) NEVER_NULL;
void strbuf_release(struct strbuf *buffer);
