#include "lib/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "export/winner.h"

static json_t *derived_values(struct winner *winner)
{
    json_t *values = json_object();
    for (size_t k = 0; k < winner->spec->derived_count; k++) {
        const struct spec_named *derived = &winner->spec->derived[k];
        struct value value;
        struct error has_none;
        if (expr_eval(derived->formula.expr, winner->binding.slots, &winner->task.arena, &value,
                      &has_none) &&
            !value_has_items(value))
            json_object_set_new(values, derived->name, value_to_json(value));
    }
    return values;
}

static json_t *describe_arguments(const struct winner *winner)
{
    json_t *arguments = json_object();
    for (size_t k = 0; k < winner->spec->declared_argument_count; k++) {
        const struct spec_argument *written = &winner->spec->arguments[k];
        const struct bound_argument *bound = &winner->binding.arguments[k];
        bool is_buffer = written->kind == ARGUMENT_BUFFER;
        if (!is_buffer && written->kind != ARGUMENT_SCALAR)
            continue;
        json_t *shape = is_buffer ? json_array() : json_null();
        for (size_t axis = 0; is_buffer && axis < bound->rank; axis++)
            json_array_append_new(shape, json_integer((json_int_t)bound->extents[axis]));
        const char *number =
            bound->type.is_struct ? NULL : number_info(bound->type.lanes->number)->name;
        json_object_set_new(arguments, written->name,
                            json_pack("{s:s, s:s?, s:o, s:I}", "type", bound->type.name, "number",
                                      number, "shape", shape, "bytes",
                                      (json_int_t)(is_buffer ? bound->size : bound->type.size)));
    }
    return arguments;
}

static void add_value(ktune_config *config, const char *name, const json_t *json)
{
    struct strbuf text = {0};
    struct value value = value_from_json(&config->arena, json);
    struct config_value kept = {arena_strdup(&config->arena, name), NULL, NAN};
    if (value.kind == VALUE_UNSET)
        return;
    value_print(&text, value);
    kept.text = arena_strdup(&config->arena, strbuf_text(&text));
    strbuf_release(&text);
    if (value_is_number(value))
        value_as_real(value, &kept.number);
    ARENA_PUSH(&config->arena, config->values, config->value_count, kept);
}

static void add_values(ktune_config *config, const json_t *document)
{
    static const char *const PARTS[] = {"config", "problem", "derived", "metrics"};
    for (size_t k = 0; k < COUNT_OF(PARTS); k++) {
        json_t *part = json_object_get(document, PARTS[k]);
        for (void *at = json_object_iter(part); at; at = json_object_iter_next(part, at))
            add_value(config, json_object_iter_key(at), json_object_iter_value(at));
    }
    add_value(config, "time_ms", json_object_get(document, "time_ms"));
}

static void copy_extents(unsigned long long extents[3], const json_t *launch, const char *key)
{
    for (size_t k = 0; k < 3; k++)
        extents[k] =
            (unsigned long long)json_integer_value(json_array_get(json_object_get(launch, key), k));
}

static void add_launch(ktune_config *config, const struct winning_launch *launch,
                       const json_t *json)
{
    struct arena *arena = &config->arena;
    struct strbuf options = {0};
    for (size_t k = 0; k < launch->program->option_count; k++)
        strbuf_printf(&options, k ? " %s" : "%s", launch->program->options[k]);
    ktune_dispatch dispatch = {
        .kernel = arena_strdup(arena, launch->kernel->name),
        .entry = arena_strdup(arena, launch->entry),
        .shared_memory =
            (unsigned long long)json_integer_value(json_object_get(json, "shared_memory")),
        .options = arena_strdup(arena, strbuf_text(&options)),
        .defines = arena_strdup(arena, launch->program->defines),
    };
    strbuf_release(&options);
    copy_extents(dispatch.block, json, "block");
    copy_extents(dispatch.grid, json, "grid");
    copy_extents(dispatch.threads, json, "threads");
    copy_extents(dispatch.cluster, json, "cluster");
    ARENA_PUSH(arena, config->launches, config->launch_count, dispatch);
}

static ktune_config *describe(struct winner *winner, struct venue venue, json_t *extra)
{
    const struct measurement *row = &winner->row;
    json_t *launches = winner_launches(winner);
    json_t *document =
        json_pack("{s:o, s:s, s:o, s:o, s:O, s:o, s:o, s:o, s:o, s:o}", "name",
                  value_to_json(value_text(winner->spec->name)), "backend", venue.backend, "device",
                  value_to_json(value_text(venue.name)), "problem",
                  problem_to_json(winner->problem), "config", row->config, "derived",
                  derived_values(winner), "time_ms", value_to_json(value_real(row->time_ms)),
                  "metrics", row->metrics ? json_incref(row->metrics) : json_object(), "launches",
                  launches, "arguments", describe_arguments(winner));
    if (extra)
        json_object_update(document, extra);
    ktune_config *config = xcalloc(1, sizeof *config);
    char *text = json_dumps(document, 0);
    config->json = arena_strdup(&config->arena, text ? text : "{}");
    free(text);
    add_values(config, document);
    for (size_t k = 0; k < winner->launch_count; k++)
        add_launch(config, &winner->launches[k], json_array_get(launches, k));
    json_decref(document);
    return config;
}

/* Without a device, the first language that the spec has gives the types and the options. */
static struct device_info stand_in_device(const struct spec *spec)
{
    int backend = 0;
    while (backend + 1 < BACKEND_COUNT && !spec->has_backend[backend])
        backend++;
    return (struct device_info){.backend = (enum backend_kind)backend, .features = ~0u};
}

ktune_config *config_create(const struct problem *problem, struct venue venue,
                            const struct measurement *row, json_t *extra, struct error *error)
{
    struct winner winner = {
        .row = *row,
        .spec = problem->spec,
        .problem = problem,
        .plan.device = venue.device ? *venue.device : stand_in_device(problem->spec),
    };
    ktune_config *config = NULL;
    if (winner_bind(&winner, error)) {
        if (problem->spec->lacks_kernels)
            winner.launch_count = 0;
        config = describe(&winner, venue, extra);
    }
    task_release(&winner.task);
    return config;
}

static const struct config_value *find_value(const ktune_config *config, const char *name)
{
    for (size_t k = 0; config && name && k < config->value_count; k++)
        if (strcmp(config->values[k].name, name) == 0)
            return &config->values[k];
    return NULL;
}

double ktune_config_number(const ktune_config *config, const char *name)
{
    const struct config_value *value = find_value(config, name);
    return value ? value->number : NAN;
}

const char *ktune_config_text(const ktune_config *config, const char *name)
{
    const struct config_value *value = find_value(config, name);
    return value ? value->text : NULL;
}

const ktune_dispatch *ktune_config_launch(const ktune_config *config, size_t index)
{
    return config && index < config->launch_count ? &config->launches[index] : NULL;
}

const char *ktune_config_json(const ktune_config *config)
{
    return config ? config->json : NULL;
}

void ktune_config_free(ktune_config *config)
{
    if (config)
        arena_release(&config->arena);
    free(config);
}
