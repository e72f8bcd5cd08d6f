/* Aligned columns of text. A zeroed table is empty, and its first row is the heading. */
#pragma once

#include "base/strbuf.h"

enum alignment { ALIGN_LEFT, ALIGN_RIGHT };

struct text_table {
    struct text_cell *cells;
    size_t count;
};

/* Control characters in a cell are shown, not obeyed. */
void text_table_add(struct text_table *table, enum alignment alignment, const char *format, ...)
    PRINTF_LIKE(3);

/* The same for text that has been built up. It leaves `text` empty. */
void text_table_take(struct text_table *table, enum alignment alignment, struct strbuf *text);
void text_table_end_row(struct text_table *table);

/* Appends the table, with the heading in bold if `color`, and leaves it empty. */
void text_table_flush(struct text_table *table, bool color, struct strbuf *out);
