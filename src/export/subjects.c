#include "export/subjects.h"

#include <stdlib.h>
#include <string.h>

#include "export/allowed.h"
#include "report/format.h"
#include "store/survey.h"

const char *subject_text(const struct subject *subject, const char *key)
{
    const char *text = json_string_value(json_object_get(subject->about, key));
    return text ? text : "";
}

static double number_of(const json_t *json)
{
    return json_is_true(json) ? 1 : json_number_value(json);
}

/* Orders numbers by size and before text, and objects by their values, in the first one's order. */
static int compare_json(const json_t *a, const json_t *b)
{
    if (json_is_string(a) && json_is_string(b))
        return strcmp(json_string_value(a), json_string_value(b));
    if (json_is_string(a) || json_is_string(b))
        return json_is_string(a) ? 1 : -1;
    int order = 0;
    for (void *at = json_object_iter((json_t *)a); at && !order;
         at = json_object_iter_next((json_t *)a, at))
        order =
            compare_json(json_object_iter_value(at), json_object_get(b, json_object_iter_key(at)));
    for (size_t k = 0; !order && k < json_array_size(a); k++)
        order = compare_json(json_array_get(a, k), json_array_get(b, k));
    return order ? order : (number_of(a) > number_of(b)) - (number_of(a) < number_of(b));
}

static int by_target(const void *left, const void *right)
{
    static const char *const KEYS[] = {"name", "backend", "device", "problem"};
    const struct subject *a = *(struct subject *const *)left, *b = *(struct subject *const *)right;
    int order = 0;
    for (size_t k = 0; !order && k < COUNT_OF(KEYS); k++)
        order =
            compare_json(json_object_get(a->about, KEYS[k]), json_object_get(b->about, KEYS[k]));
    return order;
}

static void free_subject(struct subject *subject)
{
    winner_release(&subject->winner);
    json_decref(subject->about);
    free(subject);
}

static void warn(struct subjects *subjects, const struct subject *subject, const char *text)
{
    struct strbuf *warnings = &subjects->warnings;
    strbuf_puts(warnings, warnings->length ? "\nktune: " : "ktune: ");
    format_heading(warnings, subject->about);
    strbuf_printf(warnings, ": %s", text);
}

bool subjects_read(struct store *store, const struct best_filter *filter, bool winners,
                   struct subjects *subjects, struct error *error)
{
    *subjects = (struct subjects){.store = store};
    int64_t *revisions;
    size_t count;
    bool ok = store_survey_revisions(store, filter->name, filter->backend, filter->device,
                                     &revisions, &count, error);
    for (size_t k = 0; ok && k < count; k++) {
        struct subject *subject = xcalloc(1, sizeof *subject);
        subject->revision = revisions[k];
        ok =
            (subject->about = store_describe(store, revisions[k], error)) &&
            (!winners || winner_read(store, revisions[k], subject->about, &subject->winner, error));
        if (ok && subject->winner.warning.length)
            warn(subjects, subject, subject->winner.warning.data);
        if (ok && (!winners || subject->winner.row.config))
            ARRAY_PUSH(subjects->items, subjects->count, subject);
        else
            free_subject(subject);
    }
    free(revisions);
    if (subjects->count)
        qsort(subjects->items, subjects->count, sizeof *subjects->items, by_target);
    return ok;
}

static bool have_same(const struct subject *a, const struct subject *b, const char *key)
{
    return strcmp(subject_text(a, key), subject_text(b, key)) == 0;
}

/* Of those with this one's name and back end, the spec that was tuned last. */
static const struct spec *newest_spec(const struct subjects *subjects, const struct subject *own)
{
    const struct winner *newest = &own->winner;
    for (size_t k = 0; k < subjects->count; k++) {
        const struct subject *other = subjects->items[k];
        if (other->winner.spec && have_same(own, other, "name") &&
            have_same(own, other, "backend") &&
            strcmp(other->winner.build.started_at, newest->build.started_at) > 0)
            newest = &other->winner;
    }
    return newest->spec;
}

void subjects_warn_of_outdated(struct subjects *subjects, const struct spec *present)
{
    for (size_t k = 0; k < subjects->count; k++) {
        const struct subject *subject = subjects->items[k];
        if (!subject->winner.spec)
            continue;
        bool is_for_it = present && present->has_backend[subject->winner.plan.device.backend];
        const struct spec *newer = is_for_it ? present : newest_spec(subjects, subject);
        char *rule = allowed_find_missing_rule(&subject->winner, newer);
        if (!rule)
            continue;
        char *text =
            xasprintf("its export ignores %s in %s, which it was not tuned with; tune it again",
                      rule, newer->path);
        warn(subjects, subject, text);
        free(text);
        free(rule);
    }
}

void subjects_release(struct subjects *subjects)
{
    strbuf_release(&subjects->warnings);
    while (subjects->count)
        free_subject(subjects->items[--subjects->count]);
    free(subjects->items);
}

bool subjects_share(const struct subjects *subjects, const char *key, const char *advice,
                    struct error *error)
{
    const char *first = subject_text(subjects->items[0], key);
    for (size_t k = 1; k < subjects->count; k++)
        if (strcmp(first, subject_text(subjects->items[k], key)) != 0)
            return error_set(
                error, ERROR_INPUT,
                "this format holds one %s, and there are results for '%s' and '%s'; %s", key, first,
                subject_text(subjects->items[k], key), advice);
    return true;
}

static int by_config(const void *left, const void *right)
{
    return compare_json(((const struct measurement *)left)->config,
                        ((const struct measurement *)right)->config);
}

static void keep_config(const struct measurement *row, void *configs)
{
    json_array_append(configs, row->config);
}

bool subject_rows(struct store *store, const struct subject *subject, struct measurement **rows,
                  size_t *count, struct error *error)
{
    json_t *configs = json_array();
    bool ok = store_visit_current(store, subject->revision, keep_config, configs, error);
    *count = json_array_size(configs);
    *rows = xcalloc(*count, sizeof **rows);
    for (size_t k = 0; ok && k < *count; k++)
        ok = store_find(store, subject->revision, json_array_get(configs, k), &(*rows)[k], error);
    if (ok)
        qsort(*rows, *count, sizeof **rows, by_config);
    json_decref(configs);
    return ok;
}
