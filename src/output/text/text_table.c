#include "output/text/text_table.h"

#include <stdlib.h>

#include "output/text/format.h"

void text_table_add_column(struct text_table *table, struct text_column column)
{
    ARRAY_PUSH(table->columns, table->column_count, column);
}

struct strbuf *text_table_add_row(struct text_table *table)
{
    struct strbuf *cells = xcalloc(table->column_count, sizeof *cells);
    ARRAY_PUSH(table->rows, table->row_count, cells);
    return cells;
}

/* Makes the cell safe to show, and widens its column to hold it. */
static void fit_cell(struct strbuf *cell, size_t *width)
{
    struct strbuf shown = {0};
    format_text(&shown, strbuf_text(cell));
    strbuf_release(cell);
    *cell = shown;
    size_t needed = format_width(strbuf_text(cell));
    *width = needed > *width ? needed : *width;
}

/* Frees the cells. Spaces are held back until text follows, so that none trails. */
static void write_row(const struct text_table *table, struct strbuf *cells, const size_t *widths,
                      bool is_title, bool color, struct strbuf *out)
{
    struct strbuf line = {0};
    for (size_t k = 0, spaces = 0; k < table->column_count; k++) {
        size_t padding = widths[k] - format_width(strbuf_text(&cells[k]));
        enum alignment alignment = table->columns[k].alignment;
        bool is_right = is_title ? alignment == ALIGN_RIGHT : alignment != ALIGN_LEFT;
        spaces += is_right ? padding : 0;
        if (cells[k].length) {
            strbuf_printf(&line, "%*s%s", (int)spaces, "", cells[k].data);
            spaces = 0;
        }
        spaces += (is_right ? 0 : padding) + (widths[k] ? 2 : 0);
        strbuf_release(&cells[k]);
    }
    format_styled(out, is_title && color, STYLE_BOLD, strbuf_text(&line));
    strbuf_putc(out, '\n');
    strbuf_release(&line);
    free(cells);
}

void text_table_flush(struct text_table *table, bool color, struct strbuf *out)
{
    size_t *widths = xcalloc(table->column_count, sizeof *widths);
    if (table->row_count) {
        struct strbuf *titles = xcalloc(table->column_count, sizeof *titles);
        for (size_t k = 0; k < table->column_count; k++) {
            for (size_t row = 0; row < table->row_count; row++)
                fit_cell(&table->rows[row][k], &widths[k]);
            if (widths[k] || !table->columns[k].is_optional)
                strbuf_puts(&titles[k], table->columns[k].title);
            fit_cell(&titles[k], &widths[k]);
        }
        write_row(table, titles, widths, true, color, out);
    }
    for (size_t row = 0; row < table->row_count; row++)
        write_row(table, table->rows[row], widths, false, color, out);
    free(widths);
    free(table->rows);
    free(table->columns);
    *table = (struct text_table){0};
}
