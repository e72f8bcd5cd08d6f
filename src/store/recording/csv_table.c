/* Delimited text, cut into cells. */
#include <stdlib.h>
#include <string.h>

#include "store/recording/csv.h"

enum { MOST_TITLE_LINES = 100, MOST_COLUMNS = 2000 };

static const char DELIMITERS[] = ",;\t|";

/* It works on a copy of the text, and ends each cell there with a NUL. */
struct parser {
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

static bool ends_cell(const struct parser *parser)
{
    return *parser->at == parser->delimiter || *parser->at == '\n' || !*parser->at;
}

/* From just after the opening quote. `*end` is where the unquoted text ends. */
static bool take_quoted(struct parser *parser, char **end, struct error *error)
{
    size_t opened = parser->line;
    for (*end = parser->at; *parser->at != '"' || parser->at[1] == '"'; *(*end)++ = *parser->at++) {
        if (!*parser->at)
            return error_set(error, ERROR_INPUT, "line %zu: a quote is never closed", opened);
        parser->line += *parser->at == '\n';
        parser->at += *parser->at == '"';
    }
    parser->at = skip_spaces(parser->at + 1, parser->delimiter);
    return ends_cell(parser) ||
           error_set(error, ERROR_INPUT,
                     "line %zu: a cell goes on after its closing quote; within quotes, write \"\" "
                     "for a quote",
                     opened);
}

static bool take_row(struct parser *parser, struct error *error)
{
    parser->count = 0;
    for (char ending = parser->delimiter; ending == parser->delimiter;) {
        char *start = skip_spaces(parser->at, parser->delimiter), *end;
        start += start[0] == '=' && start[1] == '"';
        bool quoted = *start == '"';
        parser->at = start += quoted;
        if (!quoted) {
            while (!ends_cell(parser))
                parser->at++;
            end = parser->at;
        } else if (!take_quoted(parser, &end, error)) {
            return false;
        }
        ending = *parser->at;
        parser->at += ending != '\0';
        *end = '\0';
        const char *cell = trim(start);
        if (parser->count < MOST_COLUMNS)
            parser->cells[parser->count++] = cell;
        else if (*cell)
            return error_set(error, ERROR_INPUT, "line %zu: there are more than %d columns",
                             parser->line, MOST_COLUMNS);
    }
    while (parser->count && !*parser->cells[parser->count - 1])
        parser->count--;
    parser->line++;
    return true;
}

static bool is_header(struct parser parser, const char *line, size_t length)
{
    char *copy = xmemdup(line, length + 1);
    copy[length] = '\0';
    parser.at = copy;
    struct error malformed;
    bool marked = false;
    if (take_row(&parser, &malformed))
        for (size_t k = 0; k < parser.count; k++)
            marked |= csv_marks_header(parser.cells[k]);
    free(copy);
    return marked && parser.count > 1;
}

/* Sets the parser's line and delimiter. */
static const char *find_header(struct parser *parser, const char *text)
{
    for (parser->line = 1; *text && parser->line <= MOST_TITLE_LINES; parser->line++) {
        size_t length = strcspn(text, "\n");
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
            parser->delimiter = *delimiter;
            if (is_header(*parser, text, length))
                return text;
        }
        text += length + (text[length] != '\0');
    }
    return NULL;
}

static bool repeats_header(const struct parser *parser, const struct csv_row *header)
{
    for (size_t k = 0; k < parser->count; k++)
        if (strcmp(parser->cells[k], csv_cell(header, k)) != 0)
            return false;
    return parser->count == header->count;
}

bool csv_table_read(struct arena *arena, const char *text, struct csv_table *table,
                    struct error *error)
{
    struct parser parser = {.cells = arena_alloc(arena, MOST_COLUMNS, sizeof *parser.cells)};
    const char *header = find_header(&parser, text);
    if (!header)
        return error_set(error, ERROR_INPUT,
                         "it is neither JSON nor CSV with the columns 'status' and 'time_ms'");
    *table = (struct csv_table){.delimiter = parser.delimiter};
    for (parser.at = arena_strdup(arena, header); *parser.at;) {
        size_t line = parser.line;
        if (!take_row(&parser, error))
            return false;
        if (!parser.count || repeats_header(&parser, &table->header))
            continue;
        struct csv_row row = {line,
                              arena_copy(arena, parser.cells, parser.count * sizeof *parser.cells),
                              parser.count};
        if (table->header.count)
            ARENA_PUSH(arena, table->rows, table->row_count, row);
        else
            table->header = row;
    }
    return true;
}
