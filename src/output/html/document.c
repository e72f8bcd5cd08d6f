#include "output/html/document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/expr/value.h"
#include "output/html/importance.h"
#include "output/text/findings.h"
#include "output/text/format.h"
#include "store/read.h"

enum { TIE_LIMIT = 100, TRANSFER_LIMIT = 32 };

/* A name's targets, and the configuration that won in each, or null. */
struct family {
    const struct page_target *members;
    json_t *targets, *winners;
};

static json_t *number_json(double number)
{
    if (!isfinite(number))
        return json_null();
    bool is_whole = number == floor(number) && fabs(number) <= 0x1p53;
    return is_whole ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *formatted(void (*format)(struct strbuf *out, const json_t *value),
                         const json_t *value)
{
    struct strbuf text = {0};
    format(&text, value);
    json_t *string = json_string(strbuf_text(&text));
    strbuf_release(&text);
    return string;
}

static json_t *numbers_json(const double *numbers, size_t count)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(array, number_json(numbers[k]));
    return array;
}

static json_t *parameter_json(const struct sheet_parameter *parameter, size_t row_count,
                              double share)
{
    json_t *labels = json_array(), *codes = json_array(), *shared_codes = json_array();
    for (size_t k = 0; k < json_array_size(parameter->values); k++) {
        const json_t *value = json_array_get(parameter->values, k);
        json_array_append_new(labels, formatted(format_value, json_is_null(value) ? NULL : value));
        json_array_append_new(shared_codes, json_integer((json_int_t)k));
    }
    for (size_t row = 0; row < row_count; row++)
        json_array_append(codes, json_array_get(shared_codes, parameter->codes[row]));
    json_decref(shared_codes);
    return json_pack("{ss so so so}", "name", parameter->name, "labels", labels, "codes", codes,
                     "share", number_json(round(share * 1e4) / 1e4));
}

static json_t *parameters_json(const struct sheet *sheet)
{
    double *shares = xcalloc(sheet->parameter_count, sizeof *shares);
    bool known = importance_estimate(sheet, shares);
    json_t *array = json_array();
    for (size_t k = 0; k < sheet->parameter_count; k++)
        json_array_append_new(array, parameter_json(&sheet->parameters[k], sheet->row_count,
                                                    known ? shares[k] : NAN));
    free(shares);
    return array;
}

static json_t *metrics_json(const struct sheet_metric *metrics, size_t count, size_t row_count)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(array, json_pack("{ss? so}", "name", metrics[k].name, "values",
                                               numbers_json(metrics[k].values, row_count)));
    return array;
}

static json_t *rows_json(const struct sheet *sheet, bool objective_is_time)
{
    json_t *ids = json_array(), *statuses = json_array(), *times = json_array();
    json_t *objectives = json_array(), *elapsed = json_array(), *messages = json_array();
    for (size_t k = 0; k < sheet->row_count; k++) {
        const struct sheet_row *row = &sheet->rows[k];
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

static json_t *ranking_json(const struct sheet *sheet)
{
    json_t *array = json_array();
    for (size_t k = 0; k < sheet->ranked_count; k++)
        json_array_append_new(array, json_integer((json_int_t)sheet->ranking[k]));
    return array;
}

/* The summary's leaders, and then as many more as tie. They are the first of the ranking. */
static json_t *leaders_json(const struct findings *findings, const struct measurement *rows,
                            size_t count)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++) {
        const struct measurement *row = &rows[k];
        bool tie = findings_is_tie(findings, row);
        if (k >= findings->leader_count && !tie)
            break;
        struct estimate interval;
        json_t *bounds = findings_interval(row, &interval)
                             ? numbers_json((double[]){interval.low, interval.high}, 2)
                             : json_null();
        json_array_append_new(array,
                              json_pack("{sb so sI sI}", "tie", tie, "interval", bounds, "samples",
                                        (json_int_t)row->sample_count, "throttled",
                                        (json_int_t)findings_throttled_samples(row)));
    }
    return array;
}

static json_t *front_json(const struct findings *findings)
{
    json_t *ids = json_array();
    for (size_t k = 0; k < findings->front_count; k++)
        json_array_append_new(ids, json_integer(findings->front[k].id));
    return ids;
}

static json_t *causes_json(const struct causes *causes)
{
    json_t *array = json_array();
    for (size_t k = 0; k < causes->count; k++) {
        const struct cause *cause = &causes->items[k];
        json_array_append_new(
            array, json_pack("{ss sI sI so?}", "status", status_name(cause->status), "count",
                             (json_int_t)cause->count, "id", (json_int_t)cause->measurement,
                             "excerpt", json_string(cause->excerpt)));
    }
    return array;
}

static json_t *target_json(const struct findings *findings, const struct sheet *sheet,
                           const struct measurement *leaders, size_t leader_count)
{
    static const char *const COPIED[] = {"backend", "device", "objective", "maximize",
                                         "objectives"};
    const json_t *revision = findings->revision;
    json_t *target =
        json_pack("{so sb so so so so so sO so so so}", "problem",
                  formatted(format_assignments, json_object_get(revision, "problem")), "recorded",
                  json_is_null(json_object_get(revision, "device_info")), "rows",
                  rows_json(sheet, strcmp(findings_objective(findings), "time_ms") == 0),
                  "parameters", parameters_json(sheet), "metrics",
                  metrics_json(sheet->metrics, sheet->metric_count, sheet->row_count), "costs",
                  metrics_json(sheet->costs, sheet->cost_count, sheet->row_count), "ranking",
                  ranking_json(sheet), "messages", sheet->messages, "leaders",
                  leaders_json(findings, leaders, leader_count), "front", front_json(findings),
                  "causes", causes_json(&findings->causes));
    for (size_t k = 0; k < COUNT_OF(COPIED); k++)
        json_object_set(target, COPIED[k], json_object_get(revision, COPIED[k]));
    json_object_set_new(target, "tie_limit", json_integer(TIE_LIMIT));
    return target;
}

static bool add_target(struct store *store, const struct page_target *target,
                       const struct findings *findings, struct family *family, struct error *error)
{
    struct sheet sheet;
    struct measurement *leaders = NULL;
    size_t count = 0;
    bool ok =
        sheet_read(store, target->revision, target->filter, findings->revision, &sheet, error) &&
        store_leaders(store, target->revision, target->filter, TIE_LIMIT + 1, &leaders, &count,
                      error);
    if (ok) {
        json_t *object = target_json(findings, &sheet, leaders, count);
        if (target->outdated)
            json_object_set_new(object, "outdated", value_to_json(value_text(target->outdated)));
        json_array_append_new(family->targets, object);
        json_array_append_new(family->winners,
                              count ? config_to_json(leaders[0].config) : json_null());
    }
    measurements_free(leaders, count);
    sheet_release(&sheet);
    return ok;
}

/* For each target, the id of the row that each target's winner has there, or 0. */
static bool add_transfers(struct store *store, const struct family *family, struct error *error)
{
    size_t count = json_array_size(family->targets);
    for (size_t host = 0; count <= TRANSFER_LIMIT && host < count; host++) {
        json_t *ids = json_array();
        json_object_set_new(json_array_get(family->targets, host), "guests", ids);
        for (size_t guest = 0; guest < count; guest++) {
            const json_t *winner = json_array_get(family->winners, guest);
            struct config *config = json_is_null(winner) ? NULL : config_from_json(winner);
            struct measurement row = {0};
            bool ok =
                !config || store_find(store, family->members[host].revision, config, &row, error);
            config_release(config);
            if (!ok)
                return false;
            json_array_append_new(ids, json_integer(row.id));
            measurement_release(&row);
        }
    }
    return true;
}

/* Takes targets for as long as they have the name of the first. */
static json_t *name_json(struct store *store, const struct page_target *targets, size_t count,
                         struct error *error)
{
    struct family family = {targets, json_array(), json_array()};
    json_t *name = NULL;
    bool ok = true, same = true;
    for (size_t k = 0; ok && same && k < count; k++) {
        json_t *description = store_describe(store, targets[k].revision, error);
        json_t *own = json_object_get(description, "name");
        name = name ? name : json_incref(own);
        same = json_equal(name, own);
        ok = description != NULL;
        json_decref(description);
        if (ok && same) {
            struct findings findings;
            ok = findings_read(store, targets[k].revision, targets[k].filter, NULL, &findings,
                               error) &&
                 add_target(store, &targets[k], &findings, &family, error);
            findings_release(&findings);
        }
    }
    json_t *object = ok && add_transfers(store, &family, error)
                         ? json_pack("{sO sO}", "name", name, "targets", family.targets)
                         : NULL;
    json_decref(name);
    json_decref(family.targets);
    json_decref(family.winners);
    return object;
}

json_t *document_build(struct store *store, const struct page_target *targets, size_t count,
                       struct error *error)
{
    json_t *names = json_array(), *statuses = json_array();
    for (int status = 0; status < STATUS_COUNT; status++)
        json_array_append_new(statuses, json_string(status_name((enum status)status)));
    json_t *document =
        json_pack("{ss so so}", "version", KTUNE_VERSION, "statuses", statuses, "names", names);
    for (size_t done = 0; done < count;) {
        json_t *name = name_json(store, targets + done, count - done, error);
        if (!name) {
            json_decref(document);
            return NULL;
        }
        done += json_array_size(json_object_get(name, "targets"));
        json_array_append_new(names, name);
    }
    return document;
}
