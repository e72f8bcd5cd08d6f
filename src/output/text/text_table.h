/* Aligned columns of text under their titles. A zeroed table is empty. */
#pragma once

#include "base/strbuf.h"

enum alignment { ALIGN_LEFT, ALIGN_RIGHT, ALIGN_RIGHT_BUT_TITLE };

struct text_column {
    const char *title; /* it outlives the table */
    enum alignment alignment;
    bool is_optional; /* left out if no row has text in it */
};

struct text_table {
    struct text_column *columns;
    struct strbuf **rows;
    size_t column_count, row_count;
};

void text_table_add_column(struct text_table *table, struct text_column column); /* before rows */

/* Gives an empty cell for each column, to write in. Control characters are shown, not obeyed. */
struct strbuf *text_table_add_row(struct text_table *table);

/* Appends the table if it has rows, with the titles in bold if `color`, and leaves it empty. */
void text_table_flush(struct text_table *table, bool color, struct strbuf *out);
