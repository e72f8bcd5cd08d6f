#include "store/recording/csv_table.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TITLE_LINES = 100, MOST_COLUMNS = 2000 };

static const char DELIMITERS[] = ",;\t|";

/* Cuts a copy of the text in place. */
struct cutter {
    char *at;
    size_t line;
    char delimiter;
    const char **cells; /* of the latest row */
    size_t count;
};

/* The size of the space that `text` starts with, or 0. No-break and zero-width spaces count. */
static size_t space_size(const char *text, char delimiter)
{
    if (*text == ' ' || *text == '\t')
        return *text != delimiter;
    if (*text == '\xc2')
        return text[1] == '\xa0' ? 2 : 0;
    return *text == '\xe2' && text[1] == '\x80' && (text[2] == '\x8b' || text[2] == '\xaf') ? 3 : 0;
}

static char *skip_spaces(char *text, char delimiter)
{
    for (size_t size; (size = space_size(text, delimiter));)
        text += size;
    return text;
}

/* Also drops the apostrophe that keeps a spreadsheet from taking text for a number or a formula. */
static const char *trim(char *start)
{
    start = skip_spaces(start, '\0');
    char *end = start;
    for (char *at = start; *at; at = skip_spaces(at, '\0'))
        end = ++at;
    *end = '\0';
    return start +
           (start[0] == '\'' && start[1] && strchr("=+-@0123456789", start[1]) && end[-1] != '\'');
}

static bool ends_cell(const struct cutter *cutter)
{
    return *cutter->at == cutter->delimiter || *cutter->at == '\n' || !*cutter->at;
}

/* From just after the opening quote. `*end` is where the unquoted text ends. */
static bool take_quoted(struct cutter *cutter, char **end, struct error *error)
{
    size_t opened = cutter->line;
    for (*end = cutter->at; *cutter->at != '"' || cutter->at[1] == '"'; *(*end)++ = *cutter->at++) {
        if (!*cutter->at)
            return error_set(error, ERROR_INPUT, "line %zu: a quote is never closed", opened);
        cutter->line += *cutter->at == '\n';
        cutter->at += *cutter->at == '"';
    }
    cutter->at = skip_spaces(cutter->at + 1, cutter->delimiter);
    return ends_cell(cutter) ||
           error_set(error, ERROR_INPUT,
                     "line %zu: a cell goes on after its closing quote; within quotes, write \"\" "
                     "for a quote",
                     opened);
}

static bool take_row(struct cutter *cutter, struct error *error)
{
    cutter->count = 0;
    for (char ending = cutter->delimiter; ending == cutter->delimiter;) {
        char *start = skip_spaces(cutter->at, cutter->delimiter), *end;
        start += start[0] == '=' && start[1] == '"';
        bool quoted = *start == '"';
        cutter->at = start += quoted;
        if (!quoted) {
            while (!ends_cell(cutter))
                cutter->at++;
            end = cutter->at;
        } else if (!take_quoted(cutter, &end, error)) {
            return false;
        }
        ending = *cutter->at;
        cutter->at += ending != '\0';
        *end = '\0';
        const char *cell = trim(start);
        if (cutter->count < MOST_COLUMNS)
            cutter->cells[cutter->count++] = cell;
        else if (*cell)
            return error_set(error, ERROR_INPUT, "line %zu: there are more than %d columns",
                             cutter->line, MOST_COLUMNS);
    }
    while (cutter->count && !*cutter->cells[cutter->count - 1])
        cutter->count--;
    cutter->line++;
    return true;
}

static bool is_header(struct cutter cutter, const char *line, size_t length,
                      bool (*marks_header)(const char *cell))
{
    char *copy = xmemdup(line, length + 1);
    copy[length] = '\0';
    cutter.at = copy;
    struct error malformed;
    bool marked = false;
    if (take_row(&cutter, &malformed))
        for (size_t k = 0; k < cutter.count; k++)
            marked |= marks_header(cutter.cells[k]);
    free(copy);
    return marked && cutter.count > 1;
}

/* Sets the cutter's line and delimiter. */
static const char *find_header(struct cutter *cutter, const char *text,
                               bool (*marks_header)(const char *cell))
{
    for (cutter->line = 1; *text && cutter->line <= MOST_TITLE_LINES; cutter->line++) {
        size_t length = strcspn(text, "\n");
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
            cutter->delimiter = *delimiter;
            if (is_header(*cutter, text, length, marks_header))
                return text;
        }
        text += length + (text[length] != '\0');
    }
    return NULL;
}

static bool repeats_header(const struct cutter *cutter, const struct csv_row *header)
{
    for (size_t k = 0; k < cutter->count; k++)
        if (strcmp(cutter->cells[k], csv_cell(header, k)) != 0)
            return false;
    return cutter->count == header->count;
}

bool csv_table_read(struct arena *arena, const char *text, bool (*marks_header)(const char *cell),
                    struct csv_table *table, struct error *error)
{
    struct cutter cutter = {.cells = arena_alloc(arena, MOST_COLUMNS, sizeof *cutter.cells)};
    const char *header = find_header(&cutter, text, marks_header);
    *table = (struct csv_table){.delimiter = cutter.delimiter};
    for (cutter.at = arena_strdup(arena, header ? header : ""); *cutter.at;) {
        size_t line = cutter.line;
        if (!take_row(&cutter, error))
            return false;
        if (!cutter.count || repeats_header(&cutter, &table->header))
            continue;
        struct csv_row row = {line,
                              arena_copy(arena, cutter.cells, cutter.count * sizeof *cutter.cells),
                              cutter.count};
        if (table->header.count)
            ARENA_PUSH(arena, table->rows, table->row_count, row);
        else
            table->header = row;
    }
    return true;
}
