#include "output/text/ranking.h"

#include <string.h>

#include "output/text/format.h"
#include "output/text/text_table.h"

enum {
    FRONT_LIMIT = 10,
    FEW_PARAMETERS = 4,        /* so many are all shown, even where the rows agree */
    PARAMETER_WIDTH_LIMIT = 56 /* past it, each row lists how it differs from the first */
};

struct ranking {
    const struct findings *findings;
    const struct measurement *rows[FRONT_LIMIT];
    size_t count;
    bool is_front;
    /* The columns, as the keys of objects. */
    json_t *parameters, *metrics;
    json_t *configs; /* an array, with that of each row */
    bool as_differences, intervals;
    struct text_table table;
};

static const json_t *parameter(const struct ranking *ranking, size_t row, const char *name)
{
    return json_object_get(json_array_get(ranking->configs, row), name);
}

static bool differs_from_first(const struct ranking *ranking, size_t row, const char *name)
{
    const json_t *ours = parameter(ranking, row, name), *first = parameter(ranking, 0, name);
    return ours != first && !json_equal(ours, first);
}

static size_t parameter_width(const struct ranking *ranking, const char *name, bool *varies)
{
    size_t width = format_width(name);
    for (size_t row = 0; row < ranking->count; row++) {
        struct strbuf text = {0};
        format_value(&text, parameter(ranking, row, name));
        width = text.length > width ? text.length : width;
        strbuf_release(&text);
        *varies |= differs_from_first(ranking, row, name);
    }
    return width + 2;
}

static void choose_parameters(struct ranking *ranking)
{
    json_t *all = json_object(), *value;
    ranking->configs = json_array();
    for (size_t row = 0; row < ranking->count; row++) {
        json_array_append_new(ranking->configs, config_to_json(ranking->rows[row]->config));
        json_object_update(all, json_array_get(ranking->configs, row));
    }
    size_t total_width = 0;
    const char *name;
    json_object_foreach(all, name, value)
    {
        bool shown = json_object_size(all) <= FEW_PARAMETERS;
        size_t width = parameter_width(ranking, name, &shown);
        if (shown) {
            json_object_set(ranking->parameters, name, value);
            total_width += width;
        }
    }
    ranking->as_differences = total_width > PARAMETER_WIDTH_LIMIT;
    json_decref(all);
}

static bool any_nonzero(const struct ranking *ranking, const char *metric)
{
    for (size_t row = 0; row < ranking->count; row++)
        if (json_number_value(json_object_get(ranking->rows[row]->metrics, metric)) > 0)
            return true;
    return false;
}

/* The column's value is where an objective lies in `costs`, from 1, negated if it is maximised. */
static void choose_objective(struct ranking *ranking, const char *name, json_int_t place)
{
    if (name && strcmp(name, "time_ms") != 0)
        json_object_set_new(ranking->metrics, name, json_integer(place));
}

static void choose_metrics(struct ranking *ranking)
{
    static const char *const RESOURCES[] = {"registers", "spills"};
    const json_t *revision = ranking->findings->revision;
    size_t k;
    json_t *item;
    choose_objective(ranking, findings_objective(ranking->findings), 0);
    json_array_foreach(json_object_get(revision, "objectives"), k, item)
    {
        json_int_t place = (json_int_t)k + 1;
        choose_objective(ranking, json_string_value(json_object_get(item, "minimize")), place);
        choose_objective(ranking, json_string_value(json_object_get(item, "maximize")), -place);
    }
    json_array_foreach(json_object_get(revision, "metrics"), k, item)
    {
        if (!json_object_get(ranking->metrics, json_string_value(item)))
            json_object_set(ranking->metrics, json_string_value(item), json_null());
    }
    for (k = 0; k < COUNT_OF(RESOURCES) && !ranking->is_front; k++)
        if (any_nonzero(ranking, RESOURCES[k]) && !json_object_get(ranking->metrics, RESOURCES[k]))
            json_object_set(ranking->metrics, RESOURCES[k], json_null());
}

/* An objective may be a formula that is no metric. Gives a new reference, or NULL. */
static json_t *metric_value(const struct measurement *row, const char *name, const json_t *column)
{
    json_t *metric = json_object_get(row->metrics, name);
    if (metric || !json_is_integer(column))
        return json_incref(metric);
    json_int_t place = json_integer_value(column);
    if (place >= -1 && place <= 1)
        return json_real(row->objective);
    const json_t *cost = json_array_get(row->costs, (size_t)(place < 0 ? -place : place) - 1);
    return json_is_number(cost) ? json_real(json_number_value(cost) * (place < 0 ? -1 : 1)) : NULL;
}

static void add_heading(struct ranking *ranking)
{
    struct text_table *table = &ranking->table;
    const char *name;
    json_t *value;
    text_table_add(table, ALIGN_RIGHT, "#");
    if (!ranking->as_differences)
        json_object_foreach(ranking->parameters, name, value)
        {
            text_table_add(table, ALIGN_RIGHT, "%s", name);
        }
    text_table_add(table, ALIGN_RIGHT, "time");
    if (ranking->intervals)
        text_table_add(table, ALIGN_RIGHT, "95%% interval");
    json_object_foreach(ranking->metrics, name, value)
    {
        text_table_add(table, ALIGN_RIGHT, "%s", name);
    }
    text_table_add(table, ALIGN_LEFT, "%s", "");
    if (ranking->as_differences)
        text_table_add(table, ALIGN_LEFT, "differences from #1");
    text_table_end_row(table);
}

/* "1.240 to 1.262 ms": the unit once, if the two ends share it. */
static void format_interval(struct strbuf *out, const struct measurement *row)
{
    struct estimate interval;
    if (!findings_interval(row, &interval)) {
        strbuf_printf(out, "%zu sample%s", row->sample_count, row->sample_count == 1 ? "" : "s");
        return;
    }
    struct strbuf high = {0};
    format_time_ms(out, interval.low);
    format_time_ms(&high, interval.high);
    const char *unit = strchr(strbuf_text(out), ' '), *high_unit = strchr(strbuf_text(&high), ' ');
    if (unit && high_unit && strcmp(unit, high_unit) == 0)
        strbuf_set_length(out, out->length - strlen(unit));
    strbuf_printf(out, " to %s", strbuf_text(&high));
    strbuf_release(&high);
}

static void format_differences(struct strbuf *out, const struct ranking *ranking, size_t row)
{
    json_t *differences = json_object(), *value;
    const char *name;
    json_object_foreach(json_array_get(ranking->configs, row), name, value)
    {
        if (differs_from_first(ranking, row, name))
            json_object_set(differences, name, value);
    }
    format_assignments(out, differences);
    json_decref(differences);
}

static void add_row(struct ranking *ranking, size_t index)
{
    const struct measurement *row = ranking->rows[index];
    struct text_table *table = &ranking->table;
    struct strbuf text = {0};
    const char *name;
    json_t *column;
    text_table_add(table, ALIGN_RIGHT, "%zu", index + 1);
    if (!ranking->as_differences)
        json_object_foreach(ranking->parameters, name, column)
        {
            format_value(&text, parameter(ranking, index, name));
            text_table_take(table, ALIGN_RIGHT, &text);
        }
    format_time_ms(&text, row->time_ms);
    text_table_take(table, ALIGN_RIGHT, &text);
    if (ranking->intervals) {
        format_interval(&text, row);
        text_table_take(table, ALIGN_RIGHT, &text);
    }
    json_object_foreach(ranking->metrics, name, column)
    {
        json_t *value = metric_value(row, name, column);
        format_metric(&text, value);
        json_decref(value);
        text_table_take(table, ALIGN_RIGHT, &text);
    }
    bool tie = !ranking->is_front && findings_is_tie(ranking->findings, row);
    text_table_add(table, ALIGN_LEFT, "%s", tie ? "tie" : "");
    if (ranking->as_differences) {
        format_differences(&text, ranking, index);
        text_table_take(table, ALIGN_LEFT, &text);
    }
    text_table_end_row(table);
}

static void format_ranking(struct ranking *ranking, bool color, struct strbuf *out)
{
    ranking->parameters = json_object();
    ranking->metrics = json_object();
    choose_parameters(ranking);
    choose_metrics(ranking);
    add_heading(ranking);
    for (size_t row = 0; row < ranking->count; row++)
        add_row(ranking, row);
    text_table_flush(&ranking->table, color, out);
    json_decref(ranking->parameters);
    json_decref(ranking->configs);
    json_decref(ranking->metrics);
}

void ranking_leaders(const struct findings *findings, bool color, struct strbuf *out)
{
    struct ranking ranking = {.findings = findings};
    for (size_t k = 0; k < findings->leader_count && k < COUNT_OF(ranking.rows); k++) {
        ranking.rows[ranking.count++] = &findings->leaders[k];
        ranking.intervals |= findings->leaders[k].sample_count > 1;
    }
    format_ranking(&ranking, color, out);
}

void ranking_front(const struct findings *findings, bool color, struct strbuf *out)
{
    size_t total = findings->front_count;
    struct ranking ranking = {
        .findings = findings, .count = total < FRONT_LIMIT ? total : FRONT_LIMIT, .is_front = true};
    for (size_t k = 0; k < ranking.count; k++)
        ranking.rows[k] = &findings->front[k ? k * (total - 1) / (ranking.count - 1) : 0];
    format_styled(out, color, STYLE_BOLD, "Pareto front:");
    strbuf_printf(out, " %zu configuration%s", total, total == 1 ? "" : "s");
    if (ranking.count < total)
        strbuf_printf(out, ", %zu of them shown; the view pareto has all", ranking.count);
    strbuf_putc(out, '\n');
    format_ranking(&ranking, color, out);
}
