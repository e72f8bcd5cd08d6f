#include "export/winner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "export/allowed.h"
#include "plan/geometry.h"

static void copy_text(char *to, size_t size, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    snprintf(to, size, "%s", text ? text : "");
}

/* As much of it as formulas can see. */
static struct device_info device_of(const json_t *about)
{
    const json_t *stored = json_object_get(about, "device_info");
    struct device_info device = {
        .features = ~0u,
        .compute_units = (unsigned)json_integer_value(json_object_get(stored, "compute_units")),
        .subgroup_size = (unsigned)json_integer_value(json_object_get(stored, "subgroup_size")),
        .max_block = (uint64_t)json_integer_value(json_object_get(stored, "max_block")),
        .shared_memory = (uint64_t)json_integer_value(json_object_get(stored, "shared_memory")),
    };
    backend_from_name(json_string_value(json_object_get(about, "backend")), &device.backend);
    copy_text(device.name, sizeof device.name, about, "device");
    copy_text(device.vendor, sizeof device.vendor, stored, "vendor");
    copy_text(device.arch, sizeof device.arch, stored, "arch");
    return device;
}

struct gathering {
    struct winner *winner;
    const struct built_kernel *kernels;
};

static void gather_launch(const struct spec_step *step, void *context)
{
    const struct gathering *gathering = context;
    struct winner *winner = gathering->winner;
    if (step->kind != STEP_LAUNCH || gathering->kernels[step->launch.kernel].build == SPEC_NONE)
        return;
    const struct built_kernel *built = &gathering->kernels[step->launch.kernel];
    struct winning_launch launch = {&step->launch, &winner->spec->kernels[step->launch.kernel],
                                    built->entry, &winner->builds.items[built->build].program};
    ARENA_PUSH(&winner->task.arena, winner->launches, winner->launch_count, launch);
}

/* A plan without sources or data files: those need not exist, and every macro is wanted. */
bool winner_bind(struct winner *winner, struct error *error)
{
    const struct spec *spec = winner->spec;
    struct arena *arena = &winner->task.arena;
    struct plan *plan = &winner->plan;
    plan->spec = spec;
    plan->problem = winner->problem;
    plan->kernels = arena_alloc(arena, spec->kernel_count, sizeof *plan->kernels);
    for (size_t k = 0; k < spec->kernel_count; k++) {
        plan->kernels[k].source.includes_unknown = true;
        plan->kernels[k].options = spec->kernels[k].options[plan->device.backend];
    }
    struct gathering gathering = {winner, NULL};
    if (!binding_create(arena, plan, plan_parameters(arena, spec, winner->row.config),
                        &winner->binding, error) ||
        !(gathering.kernels =
              builds_add_steps(arena, &winner->builds, &winner->binding, &spec->steps, error)))
        return false;
    spec_steps_visit(&spec->steps, gather_launch, &gathering);
    return true;
}

bool winner_read(struct store *store, int64_t revision, const json_t *about, struct winner *winner,
                 struct error *error)
{
    *winner = (struct winner){.plan.device = device_of(about)};
    struct measurement *leaders;
    size_t count, index;
    if (!store_leaders(store, revision, 1, &leaders, &count, error))
        return false;
    if (count)
        winner->row = *leaders;
    free(leaders);
    if (count && !store_read_tuning(store, revision, 0, &winner->build, error))
        return false;
    if (!winner->build.spec_path)
        return true;
    if (!task_restore(&winner->task, &winner->build, winner->build.spec_path, &winner->plan.device,
                      json_object_get(about, "problem"), &index, error) ||
        !allowed_choose(store, revision, winner->task.problems[index].problem, winner, error))
        return false;
    if (!winner->row.config)
        return true;
    winner->spec = winner->task.spec;
    winner->problem = winner->task.problems[index].problem;
    return winner_bind(winner, error);
}

void winner_release(struct winner *winner)
{
    task_release(&winner->task);
    store_build_release(&winner->build);
    strbuf_release(&winner->warning);
    measurement_release(&winner->row);
}

static void add_macros(json_t *macros, const char *defines)
{
    for (const char *line = defines; *line; line += strcspn(line, "\n") + 1) {
        const char *name = line + strlen("#define "), *text = name + identifier_length(name) + 1;
        char *key = xasprintf("%.*s", (int)identifier_length(name), name);
        if (!json_object_get(macros, key))
            json_object_set_new(macros, key, json_stringn(text, strcspn(text, "\n")));
        free(key);
    }
}

json_t *winner_macros(const struct winner *winner, const struct winning_launch *launch)
{
    json_t *macros = json_object();
    for (size_t k = 0; k < winner->launch_count; k++)
        if (!launch || launch == &winner->launches[k])
            add_macros(macros, winner->launches[k].program->defines);
    json_t *config = winner->spec ? NULL : winner->row.config;
    for (void *at = json_object_iter(config); at; at = json_object_iter_next(config, at)) {
        struct arena arena = {0};
        struct strbuf text = {0};
        struct value value = value_from_json(&arena, json_object_iter_value(at));
        value_print(&text, value.kind == VALUE_BOOL ? value_int(value.integer) : value);
        json_object_set_new(macros, json_object_iter_key(at), json_string(strbuf_text(&text)));
        strbuf_release(&text);
        arena_release(&arena);
    }
    return macros;
}

static json_t *extents_json(bool known, const uint64_t extents[3])
{
    return known ? json_pack("[III]", (json_int_t)extents[0], (json_int_t)extents[1],
                             (json_int_t)extents[2])
                 : json_null();
}

static json_t *launch_json(const struct winner *winner, const struct winning_launch *launch)
{
    const struct spec_launch *written = launch->written;
    struct arena arena = {0};
    struct launch shape;
    struct error decided_by_the_steps;
    /* With blocks of one thread, the grid counts threads. */
    bool known = geometry_resolve(&arena, &winner->plan, written, winner->binding.slots,
                                  (struct block_advice){.required = (const uint64_t[3]){1}}, &shape,
                                  &decided_by_the_steps);
    uint64_t threads[3];
    for (int k = 0; k < 3; k++)
        threads[k] = known ? shape.grid[k] * shape.block[k] : 0;
    int64_t shared_memory = 0;
    if (launch->kernel->shared_memory.expr)
        formula_int(&launch->kernel->shared_memory, winner->binding.slots, &arena, &shared_memory,
                    &decided_by_the_steps);
    for (size_t k = 0; k < written->arguments.count; k++)
        if (winner->spec->arguments[written->arguments.items[k]].kind == ARGUMENT_LOCAL)
            shared_memory += (int64_t)winner->binding.arguments[written->arguments.items[k]].size;
    json_t *options = json_array();
    for (size_t k = 0; k < launch->program->option_count; k++)
        json_array_append_new(options, json_string(launch->program->options[k]));
    arena_release(&arena);
    return json_pack(
        "{s:s, s:s, s:o, s:o, s:o, s:o, s:I, s:o, s:o}", "kernel", launch->kernel->name, "entry",
        launch->entry, "block", extents_json(known && written->block.expr, shape.block), "grid",
        extents_json(known && (written->block.expr || written->grid.expr), shape.grid), "threads",
        extents_json(known && (written->block.expr || written->threads.expr), threads), "cluster",
        extents_json(known, shape.cluster), "shared_memory", (json_int_t)shared_memory, "defines",
        winner_macros(winner, launch), "options", options);
}

json_t *winner_launches(const struct winner *winner)
{
    json_t *launches = json_array();
    for (size_t k = 0; k < winner->launch_count; k++)
        json_array_append_new(launches, launch_json(winner, &winner->launches[k]));
    return launches;
}
