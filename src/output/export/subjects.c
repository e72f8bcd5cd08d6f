#include "output/export/subjects.h"

#include <stdlib.h>
#include <string.h>

#include "store/encode.h"
#include "store/read.h"

const char *subject_text(const struct subject *subject, const char *key)
{
    const char *text = json_string_value(json_object_get(subject->about, key));
    return text ? text : "";
}

bool subjects_read(const struct selection *selection, bool of_winners, struct subjects *subjects,
                   struct error *error)
{
    *subjects = (struct subjects){&selection->all,
                                  .items = xcalloc(selection->count, sizeof *subjects->items)};
    for (size_t k = 0; k < selection->count; k++) {
        struct standing *standing = selection->items[k];
        const struct version *present = standing->shipping->present;
        /* A recording has not passed on the spec that was named, whatever its own name is. */
        if (of_winners && (!standing->winner.id || (present && !standing->version)))
            continue;
        int64_t revision =
            (of_winners ? standing->source : standing_searched(standing))->stored->id;
        json_t *about = store_describe(standing->shipping->store, revision, error);
        if (!about)
            return false;
        /* What is exported for a spec does not depend on which others share the database. */
        if (present)
            json_object_set_new(about, "name", value_to_json(value_text(present->spec->name)));
        subjects->items[subjects->count++] = (struct subject){standing, revision, about};
    }
    return true;
}

void subjects_release(struct subjects *subjects)
{
    for (size_t k = 0; k < subjects->count; k++)
        json_decref(subjects->items[k].about);
    free(subjects->items);
}

bool subject_launches(struct arena *arena, const struct subject *subject,
                      const struct config *config, struct launches *launches, struct error *error)
{
    const struct standing *standing = subject->standing;
    *launches = (struct launches){0};
    return !standing->allowed.problem ||
           launches_describe(arena, standing->allowed.problem, standing->target->info,
                             version_sources(standing->version, standing->target->backend), config,
                             launches, error);
}

bool subjects_share(const struct subjects *subjects, const char *key, const char *advice,
                    struct error *error)
{
    const char *first = subject_text(&subjects->items[0], key);
    for (size_t k = 1; k < subjects->count; k++)
        if (strcmp(first, subject_text(&subjects->items[k], key)) != 0)
            return error_set(
                error, ERROR_INPUT,
                "this format holds one %s, and there are results for '%s' and '%s'; %s", key, first,
                subject_text(&subjects->items[k], key), advice);
    return true;
}

static int by_config(const void *left, const void *right)
{
    return encode_compare_configs(((const struct measurement *)left)->config,
                                  ((const struct measurement *)right)->config);
}

static void keep_config(const struct measurement *row, void *context)
{
    struct config_list *configs = context;
    ARRAY_PUSH(configs->items, configs->count, config_keep(row->config));
}

bool subject_rows(const struct subject *subject, struct measurement **rows, size_t *count,
                  struct error *error)
{
    struct store *store = subject->standing->shipping->store;
    struct config_list configs = {0};
    bool ok = store_visit_current(store, subject->revision, keep_config, &configs, error);
    *count = configs.count;
    *rows = xcalloc(*count, sizeof **rows);
    for (size_t k = 0; ok && k < *count; k++)
        ok = store_find(store, subject->revision, configs.items[k], &(*rows)[k], error);
    if (ok)
        qsort(*rows, *count, sizeof **rows, by_config);
    config_list_release(&configs);
    return ok;
}
