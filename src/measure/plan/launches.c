#include "measure/plan/launches.h"

#include <stdlib.h>
#include <string.h>

#include "measure/plan/geometry.h"
#include "measure/plan/launch_choices.h"

struct describing {
    struct arena *arena;
    const struct launches *launches;
    const bool *assigned;
    const json_t *observed; /* or NULL */
};

/* A formula that fails on a scalar's starting value may still work once a step has changed that. */
static bool is_up_to_steps(const struct describing *describing, const struct formula *formula)
{
    const struct spec *spec = describing->launches->binding.spec;
    return binding_share_a_slot(spec, binding_uses(describing->arena, spec, formula),
                                describing->assigned);
}

static bool describe_geometry(const struct describing *describing, struct described_launch *launch,
                              struct error *error)
{
    const struct binding *binding = &describing->launches->binding;
    const struct spec_launch *written = launch->written;
    struct launch shape;
    if (launch->kernel->is_call || launch->needs_generator)
        return true;
    launch->has_geometry =
        geometry_resolve(describing->arena, binding, written, binding->slots, 0, &shape, error);
    if (!launch->has_geometry)
        return is_up_to_steps(describing, &written->block) ||
               is_up_to_steps(describing, &written->threads) ||
               is_up_to_steps(describing, &written->grid) ||
               is_up_to_steps(describing, &launch->kernel->cluster) ||
               is_up_to_steps(describing, &launch->kernel->cooperative);
    for (int k = 0; k < 3; k++) {
        launch->block[k] = written->block.expr ? shape.block[k] : 0;
        launch->grid[k] = written->block.expr || written->grid.expr ? shape.grid[k] : 0;
        launch->threads[k] =
            written->block.expr || written->threads.expr ? shape.grid[k] * shape.block[k] : 0;
        launch->cluster[k] = shape.cluster[k];
    }
    launch->cooperative = shape.cooperative;
    return true;
}

/* Sets 0 if the formula is left out, or if only running the steps gives its value. */
static bool describe_count(const struct describing *describing, const struct formula *formula,
                           uint64_t *count, struct error *error)
{
    int64_t value = 0;
    bool ok = !formula->expr ||
              (formula_int(formula, describing->launches->binding.slots, describing->arena, &value,
                           error) &&
               (value >= 0 || place_error(formula->place, error, "%s is negative", formula->text)));
    *count = ok ? (uint64_t)value : 0;
    return ok || is_up_to_steps(describing, formula);
}

static bool describe_constants(const struct describing *describing, struct described_launch *launch,
                               struct error *error)
{
    const struct launches *launches = describing->launches;
    for (size_t k = 0; k < launch->kernel->specialization_count; k++) {
        const struct spec_constant *written = &launch->kernel->specialization[k];
        struct launch_constant constant = {written->id, .formula = &written->formula};
        if (formula_eval(constant.formula, launches->binding.slots, describing->arena,
                         &constant.value, error))
            ARENA_PUSH(describing->arena, launch->constants, launch->constant_count, constant);
        else if (!is_up_to_steps(describing, constant.formula))
            return false;
    }
    const struct source *source =
        launches->sources ? &launches->sources->kernels[launch->written->kernel].source : NULL;
    for (int axis = 0; source && launch->block[0] && axis < 3; axis++) {
        struct launch_constant constant = {source->block_ids[axis].id,
                                           value_int((int64_t)launch->block[axis]), .axis = axis};
        bool is_new = source->block_ids[axis].state == BLOCK_ID_KNOWN;
        for (size_t k = 0; k < launch->constant_count; k++)
            is_new &= launch->constants[k].id != constant.id;
        if (is_new)
            ARENA_PUSH(describing->arena, launch->constants, launch->constant_count, constant);
    }
    return true;
}

/* Sets the entry and the block. Gives the bytes of shared memory, or -1 for the spec's. */
static int64_t take_choices(const struct describing *describing, struct described_launch *launch)
{
    const struct launches *launches = describing->launches;
    if (!launch->kernel->generator.count)
        return -1;
    const json_t *stored = launch_choices_recall(describing->observed, &launches->binding,
                                                 launches->device, launch->written->kernel);
    struct launch_choices choices;
    struct error is_damaged;
    if ((launch->needs_generator =
             !stored || !launch_choices_read(stored, &choices, &is_damaged))) {
        launch->entry = "";
        return 0;
    }
    if (choices.entry)
        launch->entry = arena_strdup(describing->arena, choices.entry);
    launch->written = launch_choices_apply(describing->arena, &choices, launch->written);
    return choices.shared_memory;
}

static bool describe_launch(const struct describing *describing, struct described_launch *launch,
                            struct error *error)
{
    const struct binding *binding = &describing->launches->binding;
    uint64_t subgroup_size;
    int64_t chosen_memory = take_choices(describing, launch);
    if (!describe_geometry(describing, launch, error) ||
        !describe_count(describing, &launch->kernel->shared_memory, &launch->shared_memory,
                        error) ||
        !describe_count(describing, &launch->kernel->subgroup_size, &subgroup_size, error))
        return false;
    launch->subgroup_size = (unsigned)subgroup_size;
    if (chosen_memory >= 0)
        launch->shared_memory = (uint64_t)chosen_memory;
    for (size_t k = 0; k < launch->written->arguments.count; k++) {
        size_t argument = launch->written->arguments.items[k];
        if (binding->spec->arguments[argument].kind == ARGUMENT_LOCAL)
            launch->shared_memory += binding->arguments[argument].size;
    }
    const struct language *language = launch->kernel->sources[binding->backend].language;
    if (!language || !language->is_shader)
        return true;
    if (!launch->kernel->generator.count || launch->entry == launch->program->entries[0])
        launch->entry = "main"; /* whatever the spec calls the shader */
    return describe_constants(describing, launch, error);
}

bool launches_describe(struct arena *arena, const struct problem *problem,
                       const struct device_info *device, const struct sources *sources,
                       const struct config *config, struct launches *launches, struct error *error)
{
    struct measurement row = {.config = (struct config *)config};
    return launches_describe_row(arena, problem, device, sources, &row, launches, error);
}

bool launches_describe_row(struct arena *arena, const struct problem *problem,
                           const struct device_info *device, const struct sources *sources,
                           const struct measurement *row, struct launches *launches,
                           struct error *error)
{
    const struct spec *spec = problem->spec;
    *launches = (struct launches){.device = device, .sources = sources};
    struct binding *binding = &launches->binding;
    enum backend_kind backend = device ? device->backend : 0;
    while (!device && backend + 1 < BACKEND_COUNT && !spec->has_backend[backend])
        backend++;
    if (!binding_create_without_plan(arena, problem, backend,
                                     plan_parameters(arena, spec, row->config), binding, error))
        return false;
    if (spec->lacks_kernels)
        return true;

    struct reachable_launches reachable = builds_find_launches(arena, binding, &spec->steps);
    struct describing describing = {arena, launches, reachable.assigned, row->observed};
    for (size_t k = 0; k < reachable.count; k++) {
        const struct spec_launch *written = reachable.items[k];
        struct program *program = arena_alloc(arena, 1, sizeof *program);
        if (!builds_describe_program(arena, binding, written->kernel, program, error))
            return false;
        if (sources && device)
            source_complete_arch(arena, &sources->kernels[written->kernel].source, device, program);
        struct described_launch launch = {written, &spec->kernels[written->kernel],
                                          program->entries[0], .program = program};
        if (!describe_launch(&describing, &launch, error))
            return false;
        ARENA_PUSH(arena, launches->items, launches->count, launch);
    }
    return true;
}

json_t *launch_macros(const struct described_launch *launch)
{
    json_t *macros = json_object();
    for (const char *line = launch->program->defines; *line; line += strcspn(line, "\n") + 1) {
        const char *name = line + strlen("#define "), *text = name + identifier_length(name) + 1;
        char *key = xasprintf("%.*s", (int)identifier_length(name), name);
        json_object_set_new(macros, key, json_stringn(text, strcspn(text, "\n")));
        free(key);
    }
    return macros;
}

const char *launch_options(struct arena *arena, const struct described_launch *launch)
{
    struct strbuf text = {0};
    for (size_t k = 0; k < launch->program->option_count; k++) {
        const char *option = launch->program->options[k], *quote = strchr(option, ' ') ? "\"" : "";
        strbuf_printf(&text, "%s%s%s%s", k ? " " : "", quote, option, quote);
    }
    return arena_take_text(arena, &text);
}

static json_t *extents_json(bool known, const uint64_t extents[3])
{
    return known ? json_pack("[III]", (json_int_t)extents[0], (json_int_t)extents[1],
                             (json_int_t)extents[2])
                 : json_null();
}

static json_t *launch_json(const struct described_launch *launch)
{
    const struct spec_launch *written = launch->written;
    bool known = launch->has_geometry;
    json_t *options = json_array(), *constants = json_object();
    for (size_t k = 0; k < launch->program->option_count; k++)
        json_array_append_new(options, json_string(launch->program->options[k]));
    for (size_t k = 0; k < launch->constant_count; k++) {
        char *id = xasprintf("%u", (unsigned)launch->constants[k].id);
        json_object_set_new(constants, id, value_to_json(launch->constants[k].value));
        free(id);
    }
    json_t *json = json_pack(
        "{s:s, s:s, s:o, s:o, s:o, s:o, s:I, s:o, s:o, s:s, s:b, s:o, s:I}", "kernel",
        launch->kernel->name, "entry", launch->entry, "block",
        extents_json(known && written->block.expr, launch->block), "grid",
        extents_json(known && (written->block.expr || written->grid.expr), launch->grid), "threads",
        extents_json(known && (written->block.expr || written->threads.expr), launch->threads),
        "cluster", extents_json(known, launch->cluster), "shared_memory",
        (json_int_t)launch->shared_memory, "defines", launch_macros(launch), "options", options,
        "arch", launch->program->arch, "cooperative", launch->cooperative, "specialization",
        constants, "subgroup_size", (json_int_t)launch->subgroup_size);
    if (launch->kernel->is_call)
        json_object_set_new(json, "call", json_true());
    if (launch->kernel->generator.count)
        json_object_set_new(json, "generated", json_true());
    if (launch->needs_generator)
        json_object_update_new(json, json_pack("{s:n, s:n}", "entry", "shared_memory"));
    return json;
}

json_t *launches_json(const struct launches *launches)
{
    json_t *array = json_array();
    for (size_t k = 0; k < launches->count; k++)
        json_array_append_new(array, launch_json(&launches->items[k]));
    return array;
}
