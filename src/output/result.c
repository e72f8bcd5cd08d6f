#include "output/result.h"

#include <stdlib.h>
#include <string.h>

#include "choose/standing.h"
#include "spec/kernel_files.h"
#include "store/encode.h"
#include "store/read.h"

static const char *text_at(struct arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return arena_strdup(arena, text ? text : "");
}

static struct name_list names_at(struct arena *arena, const json_t *object, const char *key)
{
    struct name_list names = {0};
    const json_t *array = json_object_get(object, key);
    for (size_t k = 0; k < json_array_size(array); k++)
        name_list_add(arena, &names, json_string_value(json_array_get(array, k)));
    return names;
}

static struct objective_name objective_named(const char *name, bool maximize)
{
    return (struct objective_name){name, maximize, .is_time = strcmp(name, "time_ms") == 0};
}

bool result_read(struct arena *arena, struct store *store, int64_t revision, struct result *result,
                 struct error *error)
{
    json_t *stored = store_describe(store, revision, error);
    *result = (struct result){
        .heading = {text_at(arena, stored, "name"), text_at(arena, stored, "backend"),
                    text_at(arena, stored, "device"),
                    values_from_json(arena, json_object_get(stored, "problem"))},
        .objective = objective_named(text_at(arena, stored, "objective"),
                                     json_is_true(json_object_get(stored, "maximize"))),
        .parameters = names_at(arena, stored, "parameters"),
        .metrics = names_at(arena, stored, "metrics"),
        .store = store,
        .revision = revision,
    };
    const json_t *objectives = json_object_get(stored, "objectives");
    for (size_t k = 0; k < json_array_size(objectives); k++) {
        const json_t *each = json_array_get(objectives, k);
        bool maximize = json_object_get(each, "maximize");
        const char *name = text_at(arena, each, maximize ? "maximize" : "minimize");
        ARENA_PUSH(arena, result->objectives, result->objective_count,
                   objective_named(name, maximize));
    }
    bool ok = stored;
    json_decref(stored);
    return ok;
}

size_t results_of_first_name(const struct result *results, size_t count)
{
    size_t same = 0;
    while (same < count && strcmp(results[same].heading.name, results->heading.name) == 0)
        same++;
    return same;
}

/* An objective may be a formula that is no metric, so that only `objective` or `costs` has it. */
struct value result_value(struct arena *arena, const struct result *result,
                          const struct measurement *row, const char *name)
{
    const json_t *metric = json_object_get(row->metrics, name);
    if (metric)
        return value_from_json(arena, metric);
    if (strcmp(name, result->objective.name) == 0)
        return value_real(row->objective);
    for (size_t k = 0; k < result->objective_count; k++) {
        const json_t *cost = json_array_get(row->costs, k);
        if (strcmp(name, result->objectives[k].name) == 0 && json_is_number(cost))
            return value_real(json_number_value(cost) * (result->objectives[k].maximize ? -1 : 1));
    }
    return (struct value){0};
}

static int by_config(const void *left, const void *right)
{
    const struct measurement *a = left, *b = right;
    return encode_compare_configs(a->config, b->config);
}

bool result_read_rows(const struct result *result, struct measurement **rows, size_t *count,
                      struct error *error)
{
    bool ok = store_rows(result->store, result->revision, rows, count, error);
    if (*count)
        qsort(*rows, *count, sizeof **rows, by_config);
    return ok;
}

bool result_find_row(const struct result *result, const struct config *config, int64_t *id,
                     struct error *error)
{
    struct measurement row;
    bool ok = store_find(result->store, result->revision, config, &row, error);
    *id = row.id;
    measurement_release(&row);
    return ok;
}

json_t *result_winner_view(const struct result *result, struct error *error)
{
    return store_row_json(result->store, result->winner->id, error);
}

bool result_launches(struct arena *arena, const struct result *result, const struct config *config,
                     struct launches *launches, struct error *error)
{
    *launches = (struct launches){0};
    if (!result->problem)
        return true;
    struct measurement stored = {0};
    bool ok = !spec_has_generator(result->problem->spec) ||
              store_find(result->store, result->revision, config, &stored, error);
    struct measurement row = {.config = (struct config *)config, .observed = stored.observed};
    ok = ok &&
         launches_describe_row(arena, result->problem, result->device,
                               version_sources(result->standing->version, result->heading.backend),
                               &row, launches, error);
    measurement_release(&stored);
    return ok;
}

const struct config *values_from_json(struct arena *arena, const json_t *object)
{
    size_t size = sizeof(struct config) + json_object_size(object) * sizeof(struct config_item);
    struct config *values = arena_alloc(arena, 1, size);
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value)
    {
        values->items[values->count++] =
            (struct config_item){arena_strdup(arena, name), value_from_json(arena, value)};
    }
    return values;
}

const struct config *problem_values(struct arena *arena, const struct problem *problem)
{
    json_auto_t *object = problem_to_json(problem);
    return values_from_json(arena, object);
}

const struct config *launch_macro_values(struct arena *arena, const struct described_launch *launch)
{
    json_auto_t *object = launch_macros(launch);
    return values_from_json(arena, object);
}
