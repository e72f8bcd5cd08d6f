/* A few rows of one result as a table, with only the columns that tell something. */
#include <math.h>
#include <string.h>

#include "output/text/format.h"
#include "output/text/text.h"
#include "store/ties.h"

enum {
    FRONT_LIMIT = 10,
    FEW_PARAMETERS = 4,        /* so many are all shown, even where the rows agree */
    PARAMETER_WIDTH_LIMIT = 56 /* past it, each row lists how it differs from the first */
};

struct ranking {
    const struct summary *summary;
    const struct measurement *rows[FRONT_LIMIT];
    size_t count;
    bool is_front, has_intervals, has_sustained_times, lists_differences;
    struct name_list parameters, metrics; /* those that have a column */
    struct text_table table;
};

static bool differs_from_first(const struct ranking *ranking, size_t row, const char *name)
{
    return !value_same(config_get(ranking->rows[row]->config, name),
                       config_get(ranking->rows[0]->config, name));
}

static size_t parameter_width(struct ranking *ranking, const char *name, bool *varies)
{
    size_t width = format_width(name);
    for (size_t row = 0; row < ranking->count; row++) {
        struct value value = config_get(ranking->rows[row]->config, name);
        size_t length = strlen(shown_value(&ranking->table.arena, value));
        width = length > width ? length : width;
        *varies |= differs_from_first(ranking, row, name);
    }
    return width + 2;
}

static void choose_parameters(struct ranking *ranking)
{
    struct name_list all = {0};
    for (size_t row = 0; row < ranking->count; row++)
        name_list_add_all(&ranking->table.arena, &all, ranking->rows[row]->config);
    size_t total_width = 0;
    for (size_t k = 0; k < all.count; k++) {
        bool is_shown = all.count <= FEW_PARAMETERS;
        size_t width = parameter_width(ranking, all.items[k], &is_shown);
        if (is_shown && name_list_add(&ranking->table.arena, &ranking->parameters, all.items[k]))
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
    struct arena *arena = &ranking->table.arena;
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

static const char *interval_of(struct arena *arena, const struct measurement *row)
{
    struct estimate interval;
    if (row_interval(row, &interval))
        return shown_time_range(arena, interval.low, interval.high);
    return arena_printf(arena, "%zu sample%s", row->sample_count,
                        row->sample_count == 1 ? "" : "s");
}

static void add_row(struct ranking *ranking, size_t index)
{
    struct text_table *table = &ranking->table;
    struct arena *arena = &table->arena;
    const struct measurement *row = ranking->rows[index];
    text_table_add(table, "#", COLUMN_RIGHT, arena_printf(arena, "%zu", index + 1));
    for (size_t k = 0; k < ranking->parameters.count; k++) {
        const char *name = ranking->parameters.items[k];
        text_table_add(table, name, COLUMN_RIGHT,
                       shown_value(arena, config_get(row->config, name)));
    }
    text_table_add(table, "time", COLUMN_RIGHT, shown_time(arena, row->time_ms));
    if (ranking->has_intervals)
        text_table_add(table, "95% interval", COLUMN_RIGHT, interval_of(arena, row));
    double sustained_ms = measurement_sustained_ms(row);
    if (ranking->has_sustained_times)
        text_table_add(table, "back to back", COLUMN_RIGHT,
                       isnan(sustained_ms) ? "" : shown_time(arena, sustained_ms));
    for (size_t k = 0; k < ranking->metrics.count; k++) {
        const char *name = ranking->metrics.items[k];
        struct value value = result_value(arena, ranking->summary->result, row, name);
        text_table_add(table, name, COLUMN_RIGHT, shown_metric(arena, value));
    }
    if (!ranking->is_front)
        text_table_add(table, "", COLUMN_LEFT, summary_is_tie(ranking->summary, row) ? "tie" : "");
    struct strbuf changes = {0};
    for (size_t k = 0; k < row->config->count; k++) {
        struct config_item item = row->config->items[k];
        if (differs_from_first(ranking, index, item.name))
            strbuf_printf(&changes, "%s%s=%s", changes.length ? " " : "", item.name,
                          shown_value(arena, item.value));
    }
    if (ranking->lists_differences)
        text_table_add(table, "differences from #1", COLUMN_LEFT, strbuf_text(&changes));
    strbuf_release(&changes);
    text_table_end_row(table);
}

static void write_ranking(struct ranking *ranking, struct output *output)
{
    choose_parameters(ranking);
    choose_metrics(ranking);
    for (size_t row = 0; row < ranking->count; row++)
        add_row(ranking, row);
    text_table_flush(&ranking->table, output->color, output->text);
    strbuf_putc(output->text, '\n');
}

void text_leaders(const struct summary *summary, struct output *output)
{
    struct ranking ranking = {.summary = summary};
    for (size_t k = 0; k < summary->leader_count && k < COUNT_OF(ranking.rows); k++) {
        ranking.rows[ranking.count++] = &summary->leaders[k];
        ranking.has_intervals |= summary->leaders[k].sample_count > 1;
        ranking.has_sustained_times |= !isnan(measurement_sustained_ms(&summary->leaders[k]));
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
    const char *title = shown_in_style(&output->arena, output->color, STYLE_BOLD, "Pareto front:");
    strbuf_printf(out, "%s %zu configuration%s", title, total, total == 1 ? "" : "s");
    if (ranking.count < total)
        strbuf_printf(out, ", %zu of them shown; the view pareto has all", ranking.count);
    strbuf_putc(out, '\n');
    write_ranking(&ranking, output);
}
