#include "output/text/text_table.h"

#include "output/text/format.h"

struct text_column {
    const char *title;
    unsigned layout;
    size_t width;
};

void text_table_add(struct text_table *table, const char *title, unsigned layout, const char *text)
{
    if (!table->row_count) {
        struct text_column column = {shown_text(&table->arena, title), layout, 0};
        ARENA_PUSH(&table->arena, table->columns, table->column_count, column);
    }
    ARENA_PUSH(&table->arena, table->cells, table->cell_count, shown_text(&table->arena, text));
}

void text_table_end_row(struct text_table *table)
{
    table->row_count++;
}

static void widen(struct text_column *column, const char *text)
{
    size_t needed = format_width(text);
    column->width = needed > column->width ? needed : column->width;
}

/* The titles, if `cells` is NULL. Spaces are held back until text follows, so that none trails. */
static const char *line_of(struct text_table *table, const char **cells)
{
    struct strbuf line = {0};
    for (size_t k = 0, spaces = 0; k < table->column_count; k++) {
        struct text_column column = table->columns[k];
        const char *text = cells ? cells[k] : column.title;
        size_t padding = column.width - format_width(text);
        bool is_right =
            column.layout & COLUMN_RIGHT && (cells || !(column.layout & COLUMN_TITLE_LEFT));
        spaces += is_right ? padding : 0;
        if (*text) {
            strbuf_printf(&line, "%*s%s", (int)spaces, "", text);
            spaces = 0;
        }
        spaces += (is_right ? 0 : padding) + (column.width ? 2 : 0);
    }
    return arena_take_text(&table->arena, &line);
}

static void fit_columns(struct text_table *table)
{
    for (size_t k = 0; k < table->column_count; k++) {
        struct text_column *column = &table->columns[k];
        for (size_t at = k; at < table->cell_count; at += table->column_count)
            widen(column, table->cells[at]);
        if (!column->width && column->layout & COLUMN_OPTIONAL)
            column->title = "";
        widen(column, column->title);
    }
}

size_t text_table_width(struct text_table *table)
{
    size_t width = 0;
    fit_columns(table);
    for (size_t k = 0; k < table->column_count; k++)
        width += table->columns[k].width + (width && table->columns[k].width ? 2 : 0);
    return width;
}

void text_table_flush(struct text_table *table, bool color, struct strbuf *out)
{
    fit_columns(table);
    if (table->row_count)
        strbuf_printf(out, "%s\n",
                      shown_in_style(&table->arena, color, STYLE_BOLD, line_of(table, NULL)));
    for (size_t at = 0; at < table->cell_count; at += table->column_count)
        strbuf_printf(out, "%s\n", line_of(table, &table->cells[at]));
    arena_release(&table->arena);
    *table = (struct text_table){0};
}
