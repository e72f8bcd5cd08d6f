/* Output for programs, as --json gives it. */
#include "output/dispatch_summary.h"
#include "output/json/json.h"
#include "output/share.h"
#include "output/text/format.h"
#include "output/yardsticks.h"

json_t *text_json(const char *any_bytes)
{
    return any_bytes ? value_to_json(value_text(any_bytes)) : NULL;
}

json_t *real_json(double real)
{
    return value_to_json(value_real(real));
}

json_t *index_json(size_t index)
{
    return index == SIZE_MAX ? json_null() : json_integer((json_int_t)index);
}

json_t *names_json(const struct name_list *names)
{
    json_t *array = json_array();
    for (size_t k = 0; k < names->count; k++)
        json_array_append_new(array, text_json(names->items[k]));
    return array;
}

json_t *heading_json(const struct heading *heading, json_t *more)
{
    json_t *object = json_pack("{so ss* so* so*}", "name", text_json(heading->name), "backend",
                               heading->backend, "device", text_json(heading->device), "problem",
                               config_to_json(heading->problem));
    json_object_update_new(object, more);
    return object;
}

json_t *objectives_json(const struct result *result)
{
    json_t *all = result->objective_count ? json_array() : json_null();
    for (size_t k = 0; k < result->objective_count; k++) {
        struct objective_name each = result->objectives[k];
        json_array_append_new(
            all, json_pack("{ss}", each.maximize ? "maximize" : "minimize", each.name));
    }
    return json_pack("{ss sb so}", "objective", result->objective.name, "maximize",
                     result->objective.maximize, "objectives", all);
}

void output_add_item(struct output *output, json_t *item)
{
    output->items = output->items ? output->items : json_array();
    json_array_append_new(output->items, item);
}

static void finish(struct output *output)
{
    if (output->items)
        format_json(output->text, output->items);
    output->items = NULL;
}

static json_t *row_json(const struct summary *summary, const struct measurement *row)
{
    struct estimate interval;
    json_t *bounds = row_interval(row, &interval)
                         ? json_pack("[oo]", real_json(interval.low), real_json(interval.high))
                         : json_null();
    return json_pack("{sI so ss so so sI sI so so sO? ss? sb}", "id", (json_int_t)row->id, "config",
                     config_to_json(row->config), "status", status_name(row->status), "time_ms",
                     real_json(row->time_ms), "interval_ms", bounds, "samples",
                     (json_int_t)row->sample_count, "throttled_samples",
                     (json_int_t)row_throttled_samples(row), "objective", real_json(row->objective),
                     "metrics", row->metrics ? json_incref(row->metrics) : json_object(), "costs",
                     row->costs, "message", row->message, "tie", summary_is_tie(summary, row));
}

static json_t *rows_json(const struct summary *summary, const struct measurement *rows,
                         size_t count)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(array, row_json(summary, &rows[k]));
    return array;
}

/* With the names of the view `trials`. */
static json_t *verdict_json(const struct verdict *verdict)
{
    const struct size_verdict *sizes = &verdict->sizes;
    return json_pack("{so ss? sO? so? so?}", "passed", trials_to_json(verdict->trials),
                     "other_sizes", other_sizes_name(sizes->outcome), "sizes_passed", sizes->passed,
                     "size_message", text_json(sizes->message), "size_constraint",
                     text_json(sizes->constraint));
}

/* `dispatch` is the one that they are the totals of, or NULL. */
static json_t *totals_json(const struct summary *summary, const struct dispatch *dispatch)
{
    json_t *counts = json_pack("{sI}", "total", (json_int_t)summary->total), *causes = json_array();
    for (int status = 0; status < STATUS_COUNT; status++)
        json_object_set_new(counts, status_name((enum status)status),
                            json_integer((json_int_t)summary->counts[status]));
    for (size_t k = 0; k < summary->cause_count; k++) {
        const struct cause *cause = &summary->causes[k];
        const struct config *size =
            dispatch && dispatch->size_count ? dispatch->sizes[cause->revision].values : NULL;
        json_array_append_new(
            causes, json_pack("{ss sI s{sI so* so ss}}", "status", status_name(cause->status),
                              "count", (json_int_t)cause->count, "example", "id",
                              (json_int_t)cause->measurement, "problem", config_to_json(size),
                              "config", config_to_json(cause->config), "message", cause->excerpt));
    }
    return json_pack("{so so}", "counts", counts, "failures", causes);
}

static json_t *summary_json(const struct summary *summary)
{
    return json_pack("{so? so? so so so so?}", "best",
                     summary->leader_count ? row_json(summary, summary->leaders) : NULL, "baseline",
                     summary->baseline.id ? row_json(summary, &summary->baseline) : NULL,
                     "speed_up", real_json(summary_speed_up(summary)), "leaders",
                     rows_json(summary, summary->leaders, summary->leader_count), "pareto",
                     rows_json(summary, summary->front, summary->front_count), "trials",
                     summary->verdict.exists ? verdict_json(&summary->verdict) : NULL);
}

static void print_run(const struct run_report *run, struct output *output)
{
    const struct result *result = run->summary->result;
    const struct conclusion *conclusion = run->conclusion;
    const struct effort *effort = &conclusion->effort;
    json_t *item = heading_json(&result->heading, objectives_json(result));
    json_object_update_new(
        item, run->dispatch ? json_pack("{so}", "dispatch", dispatch_summary_json(run->dispatch))
                            : summary_json(run->summary));
    json_object_update_new(
        item, totals_json(run->summary, run->dispatch ? run->dispatch->dispatch : NULL));
    json_object_set_new(
        item, "yardsticks",
        yardsticks_json(&run->summary->yardsticks, run->dispatch ? run->dispatch->dispatch : NULL));
    json_object_set_new(item, "limit", shares_json(run->summary, run->dispatch));
    json_object_set_new(item, "notes", names_json(&run->notes));
    json_object_set_new(item, "run",
                        json_pack("{sI ss sf sf sI sI sf sf}", "measured",
                                  (json_int_t)conclusion->done, "stopped_because",
                                  stop_reason_text(conclusion->reason), "seconds",
                                  conclusion->seconds, "compiling_seconds", effort->compiling,
                                  "compiles", (json_int_t)effort->compiles, "compilers",
                                  (json_int_t)effort->compilers, "device_seconds", effort->device,
                                  "search_seconds", conclusion->searching_seconds));
    output_add_item(output, item);
}

static void print_failed_run(const char *name, const struct error *error, struct output *output)
{
    output_add_item(
        output, json_pack("{so so}", "name", text_json(name), "error", text_json(error->message)));
}

static void print_measurement(const struct heading *heading, const struct measurement *row,
                              struct output *output)
{
    json_t *samples = json_array();
    for (size_t k = 0; k < row->sample_count; k++)
        json_array_append_new(samples, json_real(row->samples[k].time_ms));
    json_t *more =
        json_pack("{so ss so sO so? so}", "config", config_to_json(row->config), "status",
                  status_name(row->status), "time_ms", real_json(row->time_ms), "metrics",
                  row->metrics, "message", text_json(row->message), "samples", samples);
    if (row->is_tried)
        json_object_set_new(more, "trials", trials_to_json(row->trials));
    output_add_item(output, heading_json(heading, more));
}

static bool print_winners(const struct result *results, size_t count, struct output *output,
                          struct error *error)
{
    json_t *rows = json_array();
    struct dispatch_summaries dispatches;
    bool ok = dispatch_summaries_read(&dispatches, results, count, error);
    for (size_t k = 0; ok && k < count; k++) {
        if (result_is_in_dispatch(&results[k]))
            continue;
        struct yardstick_results yardsticks;
        json_t *row =
            yardsticks_read(&output->arena, &results[k], results[k].winner, &yardsticks, error)
                ? result_winner_view(&results[k], error)
                : NULL;
        if (row && yardsticks.count)
            json_object_set_new(row, "yardsticks", yardsticks_json(&yardsticks, NULL));
        if ((ok = row) && results[k].outdated)
            json_object_set_new(row, "outdated", text_json(results[k].outdated));
        json_array_append_new(rows, row);
    }
    for (size_t k = 0; ok && k < dispatches.count; k++) {
        const struct dispatch_summary *summary = dispatches.items[k];
        json_t *more = json_pack("{so so*}", "dispatch", dispatch_summary_json(summary), "outdated",
                                 text_json(summary->outdated));
        if (summary->totals.yardsticks.count)
            json_object_set_new(more, "yardsticks",
                                yardsticks_json(&summary->totals.yardsticks, summary->dispatch));
        json_array_append_new(rows, heading_json(&summary->result.heading, more));
    }
    dispatch_summaries_release(&dispatches);
    format_json(output->text, rows);
    return ok;
}

static void print_pick(const struct pick_report *pick, struct output *output)
{
    static const char *const MATCHES[] = {
        [MATCH_NONE] = "none",      [MATCH_VENDOR] = "same_vendor",
        [MATCH_ARCH] = "same_arch", [MATCH_NEAREST_PROBLEM] = "nearest_problem",
        [MATCH_EXACT] = "exact",
    };
    json_t *more =
        json_pack("{so ss so so? so}", "config", config_to_json(pick->row->config), "match",
                  MATCHES[pick->match], "tuned_for", heading_json(&pick->tuned_for, NULL),
                  "time_ms", pick->match == MATCH_EXACT ? real_json(pick->row->time_ms) : NULL,
                  "launches", launches_json(&pick->launches));
    json_object_set_new(more, "variant",
                        pick->variant == DISPATCH_NO_VARIANT
                            ? json_null()
                            : json_integer((json_int_t)pick->variant));
    format_json(output->text, heading_json(&pick->heading, more));
}

static json_t *check_json(const struct check_report *check)
{
    const struct gate_result *result = &check->result;
    json_t *more = json_pack(
        "{so ss so so* so*}", "heading", text_json(check->title), "outcome",
        check_outcome_name(check), "detail", text_json(strbuf_text(&result->detail)), "config",
        config_to_json(result->config), "tuned_on", text_json(result->tuned_on));
    if (result->is_of_variant)
        json_object_set_new(more, "variant", json_integer((json_int_t)result->variant));
    if (result->fresh_sizes)
        json_object_set_new(more, "unmeasured_sizes",
                            json_integer((json_int_t)result->fresh_sizes));
    if (result->pairs)
        json_object_update_new(
            more,
            json_pack("{so so so s[oo] sI}", "time_ms", real_json(result->time_ms), "tuned_time_ms",
                      real_json(result->tuned_time_ms), "ratio", real_json(result->ratio.median),
                      "ratio_interval", real_json(result->ratio.low), real_json(result->ratio.high),
                      "pairs", (json_int_t)result->pairs));
    return heading_json(&check->heading, more);
}

static void print_checks(const struct check_report *checks, size_t count, struct output *output)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(array, check_json(&checks[k]));
    format_json(output->text, array);
}

const struct printer JSON_PRINTER = {
    print_run, print_failed_run, print_measurement, print_winners, print_pick, print_checks, finish,
};
