#include "api/config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "measure/plan/launches.h"

static json_t *derived_values(struct arena *arena, const struct binding *binding)
{
    const struct spec *spec = binding->spec;
    json_t *values = json_object();
    for (size_t k = 0; k < spec->derived_count; k++) {
        const struct spec_named *derived = &spec->derived[k];
        struct value value;
        struct error has_none;
        if (expr_eval(derived->formula.expr, binding->slots, arena, &value, &has_none) &&
            !value_has_items(value) && value.kind != VALUE_COMPLEX)
            json_object_set_new(values, derived->name, value_to_json(value));
    }
    return values;
}

static json_t *describe_arguments(const struct binding *binding)
{
    const struct spec *spec = binding->spec;
    json_t *arguments = json_object();
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        const struct spec_argument *written = &spec->arguments[k];
        const struct bound_argument *bound = &binding->arguments[k];
        bool is_buffer = written->kind == ARGUMENT_BUFFER;
        if (!is_buffer && written->kind != ARGUMENT_SCALAR)
            continue;
        json_t *shape = is_buffer ? json_array() : json_null();
        for (size_t axis = 0; is_buffer && axis < bound->rank; axis++)
            json_array_append_new(shape, json_integer((json_int_t)bound->extents[axis]));
        const char *number = bound->type.is_struct ? NULL
                             : type_is_complex(&bound->type)
                                 ? bound->type.name
                                 : number_info(bound->type.lanes->number)->name;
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
    struct api_config_value kept = {arena_strdup(&config->arena, name), NULL, NAN};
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

static void add_launch(ktune_config *config, const struct described_launch *launch)
{
    struct arena *arena = &config->arena;
    ktune_constant *constants = arena_alloc(arena, launch->constant_count, sizeof *constants);
    for (size_t k = 0; k < launch->constant_count; k++) {
        int64_t integer = 0;
        value_as_int(launch->constants[k].value, &integer);
        constants[k] = (ktune_constant){launch->constants[k].id, .integer = integer};
        value_as_real(launch->constants[k].value, &constants[k].real);
    }
    ktune_dispatch dispatch = {
        .kernel = arena_strdup(arena, launch->kernel->name),
        .entry = arena_strdup(arena, launch->entry),
        .shared_memory = launch->shared_memory,
        .options = launch_options(arena, launch),
        .defines = arena_strdup(arena, launch->program->defines),
        .arch = arena_strdup(arena, launch->program->arch),
        .cooperative = launch->cooperative,
        .subgroup_size = launch->subgroup_size,
        .specialization_count = (unsigned)launch->constant_count,
        .specialization = constants,
    };
    for (int k = 0; k < 3; k++) {
        dispatch.block[k] = launch->block[k];
        dispatch.grid[k] = launch->grid[k];
        dispatch.threads[k] = launch->threads[k];
        dispatch.cluster[k] = launch->cluster[k];
    }
    ARENA_PUSH(arena, config->launches, config->launch_count, dispatch);
}

static ktune_config *describe(struct arena *scratch, const struct launches *launches,
                              struct result_target target, const struct measurement *row,
                              json_t *extra)
{
    const struct binding *binding = &launches->binding;
    json_t *document = json_pack(
        "{s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
        value_to_json(value_text(binding->spec->name)), "backend", target.backend, "device",
        value_to_json(value_text(target.name)), "problem", problem_to_json(binding->problem),
        "config", config_to_json(row->config), "derived", derived_values(scratch, binding),
        "time_ms", value_to_json(value_real(row->time_ms)), "metrics",
        row->metrics ? json_incref(row->metrics) : json_object(), "launches",
        launches_json(launches), "arguments", describe_arguments(binding));
    if (extra)
        json_object_update(document, extra);

    ktune_config *config = xcalloc(1, sizeof *config);
    char *text = json_dumps(document, 0);
    config->json = arena_strdup(&config->arena, text ? text : "{}");
    free(text);
    add_values(config, document);
    for (size_t k = 0; k < launches->count; k++)
        add_launch(config, &launches->items[k]);
    json_decref(document);
    return config;
}

ktune_config *api_config_create(const struct problem *problem, const struct sources *sources,
                                struct result_target target, const struct measurement *row,
                                json_t *extra, struct error *error)
{
    struct arena scratch = {0};
    struct launches launches;
    ktune_config *config =
        launches_describe_row(&scratch, problem, target.device, sources, row, &launches, error)
            ? describe(&scratch, &launches, target, row, extra)
            : NULL;
    arena_release(&scratch);
    return config;
}

static const struct api_config_value *find_value(const ktune_config *config, const char *name)
{
    for (size_t k = 0; config && name && k < config->value_count; k++)
        if (strcmp(config->values[k].name, name) == 0)
            return &config->values[k];
    return NULL;
}

double ktune_config_number(const ktune_config *config, const char *name)
{
    const struct api_config_value *value = find_value(config, name);
    return value ? value->number : NAN;
}

const char *ktune_config_text(const ktune_config *config, const char *name)
{
    const struct api_config_value *value = find_value(config, name);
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
