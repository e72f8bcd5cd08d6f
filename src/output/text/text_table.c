#include "output/text/text_table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/text/format.h"

struct text_cell {
    char *text; /* NULL ends a row */
    enum alignment alignment;
};

static void add_cell(struct text_table *table, enum alignment alignment, const char *text)
{
    struct strbuf shown = {0};
    format_text(&shown, text);
    struct text_cell cell = {strbuf_detach(&shown), alignment};
    ARRAY_PUSH(table->cells, table->count, cell);
}

void text_table_add(struct text_table *table, enum alignment alignment, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    va_end(arguments);
    add_cell(table, alignment, text);
    free(text);
}

void text_table_take(struct text_table *table, enum alignment alignment, struct strbuf *text)
{
    add_cell(table, alignment, strbuf_text(text));
    strbuf_release(text);
}

void text_table_end_row(struct text_table *table)
{
    ARRAY_PUSH(table->cells, table->count, (struct text_cell){0});
}

static size_t *column_widths(const struct text_table *table)
{
    size_t *widths = xcalloc(table->count + 1, sizeof *widths), column = 0;
    for (size_t k = 0; k < table->count; k++) {
        const char *text = table->cells[k].text;
        if (text && format_width(text) > widths[column])
            widths[column] = format_width(text);
        column = text ? column + 1 : 0;
    }
    return widths;
}

/* Gives the cell that ends the row. Spaces are held back until text follows, so none trails. */
static const struct text_cell *format_row(const struct text_cell *cell, const size_t *widths,
                                          struct strbuf *line)
{
    for (size_t spaces = 0; cell->text; cell++, widths++) {
        size_t padding = *widths - format_width(cell->text);
        spaces += cell->alignment == ALIGN_RIGHT ? padding : 0;
        if (*cell->text) {
            strbuf_printf(line, "%*s%s", (int)spaces, "", cell->text);
            spaces = 0;
        }
        spaces += (cell->alignment == ALIGN_LEFT ? padding : 0) + (*widths ? 2 : 0);
    }
    return cell;
}

void text_table_flush(struct text_table *table, bool color, struct strbuf *out)
{
    if (table->count && table->cells[table->count - 1].text)
        text_table_end_row(table);
    size_t *widths = column_widths(table);
    for (size_t k = 0; k < table->count;) {
        struct strbuf line = {0};
        const struct text_cell *end = format_row(&table->cells[k], widths, &line);
        format_styled(out, color && k == 0, STYLE_BOLD, strbuf_text(&line));
        strbuf_putc(out, '\n');
        strbuf_release(&line);
        k = (size_t)(end - table->cells) + 1;
    }
    free(widths);
    for (size_t k = 0; k < table->count; k++)
        free(table->cells[k].text);
    free(table->cells);
    *table = (struct text_table){0};
}
