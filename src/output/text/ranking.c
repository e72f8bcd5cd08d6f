/* A few rows of one result as a table, with only the columns that tell something. */
#include "output/text/format.h"
#include "output/text/text.h"

enum {
    FRONT_LIMIT = 10,
    FEW_PARAMETERS = 4,        /* so many are all shown, even where the rows agree */
    PARAMETER_WIDTH_LIMIT = 56 /* past it, each row lists how it differs from the first */
};

struct ranking {
    const struct summary *summary;
    const struct measurement *rows[FRONT_LIMIT];
    size_t count;
    bool is_front, has_intervals, lists_differences;
    struct name_list parameters, metrics; /* those that have a column */
    struct arena arena;
};

static bool differs_from_first(const struct ranking *ranking, size_t row, const char *name)
{
    return !value_same(config_get(ranking->rows[row]->config, name),
                       config_get(ranking->rows[0]->config, name));
}

static size_t parameter_width(const struct ranking *ranking, const char *name, bool *varies)
{
    size_t width = format_width(name);
    for (size_t row = 0; row < ranking->count; row++) {
        struct strbuf text = {0};
        format_value(&text, config_get(ranking->rows[row]->config, name));
        width = text.length > width ? text.length : width;
        strbuf_release(&text);
        *varies |= differs_from_first(ranking, row, name);
    }
    return width + 2;
}

static void choose_parameters(struct ranking *ranking)
{
    struct name_list all = {0};
    for (size_t row = 0; row < ranking->count; row++)
        name_list_add_all(&ranking->arena, &all, ranking->rows[row]->config);
    size_t total_width = 0;
    for (size_t k = 0; k < all.count; k++) {
        bool is_shown = all.count <= FEW_PARAMETERS;
        size_t width = parameter_width(ranking, all.items[k], &is_shown);
        if (is_shown && name_list_add(&ranking->arena, &ranking->parameters, all.items[k]))
            total_width += width;
    }
    ranking->lists_differences = total_width > PARAMETER_WIDTH_LIMIT;
    if (ranking->lists_differences)
        ranking->parameters.count = 0;
}

/* The objectives, the spec's metrics, and the resources that any of the leaders uses. */
static void choose_metrics(struct ranking *ranking)
{
    static const char *const RESOURCES[] = {"registers", "spills"};
    const struct result *result = ranking->summary->result;
    struct arena *arena = &ranking->arena;
    if (!result->objective.is_time)
        name_list_add(arena, &ranking->metrics, result->objective.name);
    for (size_t k = 0; k < result->objective_count; k++)
        if (!result->objectives[k].is_time)
            name_list_add(arena, &ranking->metrics, result->objectives[k].name);
    for (size_t k = 0; k < result->metrics.count; k++)
        name_list_add(arena, &ranking->metrics, result->metrics.items[k]);
    for (size_t k = 0; k < COUNT_OF(RESOURCES) && !ranking->is_front; k++)
        for (size_t row = 0; row < ranking->count; row++)
            if (value_compare(result_value(arena, result, ranking->rows[row], RESOURCES[k]),
                              value_int(0)) == VALUE_GREATER)
                name_list_add(arena, &ranking->metrics, RESOURCES[k]);
}

static void add_columns(const struct ranking *ranking, struct text_table *table)
{
    text_table_add_column(table, (struct text_column){"#", ALIGN_RIGHT, false});
    for (size_t k = 0; k < ranking->parameters.count; k++)
        text_table_add_column(
            table, (struct text_column){ranking->parameters.items[k], ALIGN_RIGHT, false});
    text_table_add_column(table, (struct text_column){"time", ALIGN_RIGHT, false});
    text_table_add_column(table, (struct text_column){"95% interval", ALIGN_RIGHT, true});
    for (size_t k = 0; k < ranking->metrics.count; k++)
        text_table_add_column(table,
                              (struct text_column){ranking->metrics.items[k], ALIGN_RIGHT, false});
    text_table_add_column(table, (struct text_column){"", ALIGN_LEFT, true});
    text_table_add_column(table, (struct text_column){"differences from #1", ALIGN_LEFT,
                                                      !ranking->lists_differences});
}

static void write_interval(struct strbuf *out, const struct measurement *row)
{
    struct estimate interval;
    if (row_interval(row, &interval))
        format_time_range_ms(out, interval.low, interval.high);
    else
        strbuf_printf(out, "%zu sample%s", row->sample_count, row->sample_count == 1 ? "" : "s");
}

static void fill_row(struct ranking *ranking, size_t index, struct strbuf *cell)
{
    const struct measurement *row = ranking->rows[index];
    strbuf_printf(cell++, "%zu", index + 1);
    for (size_t k = 0; k < ranking->parameters.count; k++)
        format_value(cell++, config_get(row->config, ranking->parameters.items[k]));
    format_time_ms(cell++, row->time_ms);
    if (ranking->has_intervals)
        write_interval(cell, row);
    cell++;
    for (size_t k = 0; k < ranking->metrics.count; k++)
        format_metric(cell++, result_value(&ranking->arena, ranking->summary->result, row,
                                           ranking->metrics.items[k]));
    strbuf_puts(cell++, !ranking->is_front && summary_is_tie(ranking->summary, row) ? "tie" : "");
    for (size_t k = 0; ranking->lists_differences && k < row->config->count; k++)
        if (differs_from_first(ranking, index, row->config->items[k].name)) {
            strbuf_printf(cell, "%s%s=", cell->length ? " " : "", row->config->items[k].name);
            format_value(cell, row->config->items[k].value);
        }
}

static void write_ranking(struct ranking *ranking, struct output *output)
{
    struct text_table table = {0};
    choose_parameters(ranking);
    choose_metrics(ranking);
    add_columns(ranking, &table);
    for (size_t row = 0; row < ranking->count; row++)
        fill_row(ranking, row, text_table_add_row(&table));
    text_table_flush(&table, output->color, output->text);
    strbuf_putc(output->text, '\n');
    arena_release(&ranking->arena);
}

void text_leaders(const struct summary *summary, struct output *output)
{
    struct ranking ranking = {.summary = summary};
    for (size_t k = 0; k < summary->leader_count && k < COUNT_OF(ranking.rows); k++) {
        ranking.rows[ranking.count++] = &summary->leaders[k];
        ranking.has_intervals |= summary->leaders[k].sample_count > 1;
    }
    write_ranking(&ranking, output);
}

void text_front(const struct summary *summary, struct output *output)
{
    struct strbuf *out = output->text;
    size_t total = summary->front_count;
    struct ranking ranking = {
        .summary = summary, .count = total < FRONT_LIMIT ? total : FRONT_LIMIT, .is_front = true};
    for (size_t k = 0; k < ranking.count; k++)
        ranking.rows[k] = &summary->front[k ? k * (total - 1) / (ranking.count - 1) : 0];
    format_styled(out, output->color, STYLE_BOLD, "Pareto front:");
    strbuf_printf(out, " %zu configuration%s", total, total == 1 ? "" : "s");
    if (ranking.count < total)
        strbuf_printf(out, ", %zu of them shown; the view pareto has all", ranking.count);
    strbuf_putc(out, '\n');
    write_ranking(&ranking, output);
}
