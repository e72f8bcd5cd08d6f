/* The data of the report. */
#include <math.h>

#include "choose/standing.h"
#include "output/html/html.h"
#include "output/importance.h"
#include "output/json/json.h"
#include "output/origin.h"
#include "output/text/format.h"
#include "store/ties.h"

/* With more results of one name, the table of each winner on each of them is left out. */
enum { TRANSFER_LIMIT = 32 };

static json_t *number_json(double number)
{
    bool is_whole = number == floor(number) && fabs(number) <= 0x1p53;
    return is_whole ? json_integer((json_int_t)number) : real_json(number);
}

static json_t *numbers_json(const double *numbers, size_t count)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(array, number_json(numbers[k]));
    return array;
}

static json_t *parameter_json(struct row_columns *columns, size_t index, double share)
{
    const struct parameter_column *column = &columns->parameters[index];
    json_t *labels = json_array(), *codes = json_array(), *shared_codes = json_array();
    for (size_t k = 0; k < column->value_count; k++) {
        json_array_append_new(labels, json_string(shown_value(&columns->arena, column->values[k])));
        json_array_append_new(shared_codes, json_integer((json_int_t)k));
    }
    for (size_t row = 0; row < columns->row_count; row++)
        json_array_append(codes, json_array_get(shared_codes, column->codes[row]));
    json_decref(shared_codes);
    return json_pack("{ss so so so}", "name", columns->parameter_names.items[index], "labels",
                     labels, "codes", codes, "share", number_json(round(share * 1e4) / 1e4));
}

static json_t *parameters_json(struct row_columns *columns)
{
    double *shares = arena_alloc(&columns->arena, columns->parameter_names.count, sizeof *shares);
    bool known = importance_estimate(columns, shares);
    json_t *array = json_array();
    for (size_t k = 0; k < columns->parameter_names.count; k++)
        json_array_append_new(array, parameter_json(columns, k, known ? shares[k] : NAN));
    return array;
}

/* `names` may be NULL. */
static json_t *metrics_json(const char **names, double **values, size_t count, size_t row_count)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(array, json_pack("{ss? so}", "name", names ? names[k] : NULL,
                                               "values", numbers_json(values[k], row_count)));
    return array;
}

static json_t *rows_json(const struct row_columns *columns, bool objective_is_time)
{
    json_t *ids = json_array(), *statuses = json_array(), *times = json_array();
    json_t *objectives = json_array(), *elapsed = json_array(), *messages = json_array();
    for (size_t k = 0; k < columns->row_count; k++) {
        const struct brief_row *row = &columns->rows[k];
        json_array_append_new(ids, json_integer(row->id - (k ? row[-1].id : 0)));
        json_array_append_new(statuses, json_integer(row->status));
        json_array_append_new(times, number_json(row->time_ms));
        json_array_append_new(elapsed, number_json(row->elapsed_ms));
        json_array_append_new(messages,
                              json_integer(row->message == SIZE_MAX ? 0 : (int)row->message + 1));
        if (!objective_is_time)
            json_array_append_new(objectives, number_json(row->objective));
    }
    return json_pack("{so so so so so so}", "id_steps", ids, "status", statuses, "time_ms", times,
                     "objective", objectives, "elapsed_ms", elapsed, "message", messages);
}

static json_t *columns_json(const struct result *result, struct row_columns *columns)
{
    const struct name_list *metrics = &columns->metric_names;
    const char *problem = shown_config(&columns->arena, result->heading.problem);
    json_t *ranking = json_array();
    for (size_t k = 0; k < columns->ranked_count; k++)
        json_array_append_new(ranking, json_integer((json_int_t)columns->ranking[k]));
    return json_pack(
        "{ss sb so so so so so so}", "problem", problem, "recorded", !result->device, "rows",
        rows_json(columns, result->objective.is_time), "parameters", parameters_json(columns),
        "metrics",
        metrics_json(metrics->items, columns->metrics, metrics->count, columns->row_count), "costs",
        metrics_json(NULL, columns->costs, columns->cost_count, columns->row_count), "ranking",
        ranking, "messages", names_json(&columns->messages));
}

static json_t *leader_json(const struct summary *summary, const struct measurement *row)
{
    struct estimate interval;
    json_t *bounds = row_interval(row, &interval)
                         ? numbers_json((double[]){interval.low, interval.high}, 2)
                         : json_null();
    return json_pack("{sb so sI sI}", "tie", summary_is_tie(summary, row), "interval", bounds,
                     "samples", (json_int_t)row->sample_count, "throttled",
                     (json_int_t)row_throttled_samples(row));
}

static json_t *summary_json(const struct summary *summary)
{
    const struct heading *heading = &summary->result->heading;
    json_t *leaders = json_array(), *front = json_array(), *causes = json_array();
    for (size_t k = 0; k < summary->leader_count + summary->further_ties; k++)
        json_array_append_new(leaders, leader_json(summary, &summary->leaders[k]));
    for (size_t k = 0; k < summary->front_count; k++)
        json_array_append_new(front, json_integer(summary->front[k].id));
    for (size_t k = 0; k < summary->cause_count; k++) {
        const struct cause *cause = &summary->causes[k];
        json_array_append_new(
            causes, json_pack("{ss sI sI so?}", "status", status_name(cause->status), "count",
                              (json_int_t)cause->count, "id", (json_int_t)cause->measurement,
                              "excerpt", json_string(cause->excerpt)));
    }
    bool was_settled =
        summary->leader_count > 1 && summary_was_settled(summary, &summary->leaders[1]);
    return json_pack("{so so so ss ss so*}", "leaders", leaders, "front", front, "causes", causes,
                     "backend", heading->backend, "device", heading->device, "settled_within",
                     was_settled ? json_real(NEAR_TIE_MARGIN) : NULL);
}

bool html_add_origin(const struct result *result, json_t *page, struct error *error)
{
    return json_object_set_new(page, "origin", result_origin(result, error)) == 0;
}

/* `*leader` gets a reference to the best configuration, if there is one. */
static bool add_target(const struct result *result, json_t *targets, struct config **leader,
                       struct error *error)
{
    struct summary summary;
    struct row_columns columns = {0};
    bool has_winner = !result->filter->sees_untried; /* as a size of a dispatch has none */
    const struct config *baseline = has_winner ? standing_baseline(result->standing) : NULL;
    bool ok = summary_read(result, baseline, &summary, error) &&
              row_columns_read(result, &columns, error);
    if (ok) {
        json_t *target = columns_json(result, &columns);
        json_object_update_new(target, summary_json(&summary));
        json_object_update_new(target, objectives_json(result));
        json_object_update_new(target, json_pack("{si so*}", "tie_limit", SUMMARY_MOST_TIES,
                                                 "outdated", text_json(result->outdated)));
        if (result->standing->lacks_dispatch)
            json_object_set_new(target, "lacks_dispatch", json_true());
        json_array_append_new(targets, target);
        *leader = summary.leader_count ? config_keep(summary.leaders->config) : NULL;
        ok = html_add_origin(result, target, error) &&
             (!has_winner || html_assess_winner(&summary, target, error));
    }
    row_columns_release(&columns);
    summary_release(&summary);
    return ok;
}

/* The id of the row that each result's leader has in this result, or 0. */
static bool add_transfers(const struct result *result, struct config_list leaders, json_t *target,
                          struct error *error)
{
    json_t *ids = json_array();
    bool ok = true;
    for (size_t k = 0; ok && k < leaders.count; k++) {
        int64_t id = 0;
        ok = !leaders.items[k] || result_find_row(result, leaders.items[k], &id, error);
        json_array_append_new(ids, json_integer(id));
    }
    json_object_set_new(target, "guests", ids);
    return ok;
}

/* The results all have one name. */
static bool add_name(const struct result *results, size_t count, json_t *names, struct error *error)
{
    struct config_list leaders = {xcalloc(count, sizeof *leaders.items), count};
    json_t *targets = json_array(), *dispatches = html_dispatches(results, count, error);
    bool ok = dispatches;
    for (size_t k = 0; ok && k < count; k++) {
        /* Few of a dispatch's configurations have had trials at any one size, so all are ranked. */
        struct result result = results[k];
        struct row_filter filter = *result.filter;
        filter.sees_untried = result_is_in_dispatch(&result) || result.standing->lacks_dispatch;
        result.filter = &filter;
        ok = add_target(&result, targets, &leaders.items[k], error);
    }
    for (size_t k = 0; ok && count <= TRANSFER_LIMIT && k < count; k++)
        ok = add_transfers(&results[k], leaders, json_array_get(targets, k), error);
    json_array_append_new(names, json_pack("{ss so? so}", "name", results->heading.name,
                                           "dispatches", dispatches, "targets", targets));
    config_list_release(&leaders);
    return ok;
}

json_t *html_document(const struct result *results, size_t count, struct error *error)
{
    json_t *names = json_array(), *statuses = json_array();
    for (int status = 0; status < STATUS_COUNT; status++)
        json_array_append_new(statuses, json_string(status_name((enum status)status)));
    json_t *document =
        json_pack("{ss so so}", "version", KTUNE_VERSION, "statuses", statuses, "names", names);
    for (size_t done = 0, same; done < count; done += same) {
        same = results_of_first_name(results + done, count - done);
        if (!add_name(results + done, same, names, error)) {
            json_decref(document);
            return NULL;
        }
    }
    return document;
}
