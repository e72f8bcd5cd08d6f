#include "plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

struct value *plan_parameters(struct arena *arena, const struct spec *spec, const json_t *config)
{
    struct value *values = arena_alloc(arena, spec->parameter_count, sizeof *values);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        const json_t *value = json_object_get(config, spec->parameters[k].name);
        if (value)
            values[k] = value_from_json(arena, value);
    }
    return values;
}

char *plan_doubt_winner(const struct problem *problem, const json_t *config)
{
    const struct spec *spec = problem->spec;
    struct arena arena = {0};
    const struct value *slots =
        problem_bind(&arena, problem, plan_parameters(&arena, spec, config));
    char *warning = NULL;
    for (size_t k = 0; !warning && k < spec->constraint_count; k++) {
        struct error error;
        bool holds;
        if (!formula_truth(&spec->constraints[k], slots, &arena, &holds, &error) || !holds)
            warning = xasprintf("the winner is from an earlier run, and breaks the constraint %s; "
                                "export passes over it, and a new database is rid of it",
                                spec->constraints[k].text);
    }
    arena_release(&arena);
    return warning;
}

/* The folder that an option adds to the include path, if it does; it may take the next word. */
static const char *include_folder(const struct spec_texts *options, size_t *at)
{
    static const char *const FORMS[] = {"-I", "--include-path=", "--include-path", "-isystem"};
    for (size_t k = 0; k < COUNT_OF(FORMS); k++) {
        const char *word = options->items[*at];
        size_t length = strlen(FORMS[k]);
        if (strncmp(word, FORMS[k], length) == 0)
            return word[length] || *at + 1 == options->count ? word + length
                                                             : options->items[++*at];
    }
    return NULL;
}

static bool read_kernel(struct plan *plan, struct snapshot *snapshot, size_t index,
                        struct error *error)
{
    const struct spec_kernel *written = &plan->spec->kernels[index];
    const struct spec_texts *options = &written->options[plan->device.backend];
    struct plan_kernel *kernel = &plan->kernels[index];
    struct source_request request = {
        .written = &written->sources[plan->device.backend],
        .spec_folder = plan->spec->folder,
        .is_glsl = plan->device.backend == BACKEND_VULKAN,
    };
    for (size_t k = 0; k < written->include.count; k++)
        ARENA_PUSH(&plan->arena, request.include.items, request.include.count,
                   written->include.items[k]);
    for (size_t k = 0; k < options->count; k++) {
        const char *folder = include_folder(options, &k);
        if (strncmp(options->items[k], "-include", 8) == 0 ||
            strncmp(options->items[k], "--pre-include", 13) == 0)
            return place_error(
                written->place, error,
                "ktune could not tell when the file of %s changes; list it first in `source`",
                options->items[k]);
        if (!folder) {
            ARENA_PUSH(&plan->arena, kernel->options.items, kernel->options.count,
                       options->items[k]);
            hash_add_text(&plan->revision, options->items[k]);
            continue;
        }
        if (strchr(folder, '$'))
            return place_error(written->place, error,
                               "an include folder cannot depend on a parameter: %s", folder);
        char *path = path_join(plan->spec->folder, folder);
        ARENA_PUSH(&plan->arena, request.include.items, request.include.count,
                   arena_strdup(&plan->arena, path));
        free(path);
    }
    if (!source_read(&plan->arena, snapshot, &request, &kernel->source, error))
        return false;
    hash_add_hash(&plan->revision, kernel->source.digest);
    return true;
}

static bool add_file(struct plan *plan, const char *path, struct error *error)
{
    struct mapping file;
    if (!mapping_open(path, &file, error))
        return false;
    hash_add(&plan->revision, file.bytes, file.size);
    mapping_close(&file);
    return true;
}

static bool add_data_file(struct plan *plan, const struct spec_path *file, struct error *error)
{
    if (!file->path || add_file(plan, file->path, error))
        return true;
    place_locate(file->place, error);
    return false;
}

struct step_files {
    struct plan *plan;
    struct error *error;
    bool ok;
};

static void add_files_of_step(const struct spec_step *step, void *context)
{
    struct step_files *files = context;
    for (size_t k = 0; files->ok && step->kind == STEP_FILL && k < step->assignment_count; k++)
        files->ok = add_data_file(files->plan, &step->assignments[k].fill.file, files->error);
}

static bool add_step_files(struct plan *plan, const struct spec_steps *steps, struct error *error)
{
    struct step_files files = {plan, error, true};
    spec_steps_visit(steps, add_files_of_step, &files);
    return files.ok;
}

static bool read_reference(struct plan *plan, struct snapshot *snapshot, size_t index,
                           struct error *error)
{
    const struct spec_validator *validator = &plan->spec->validators[index];
    if (validator->reference == REFERENCE_C) {
        struct spec_path file = validator->file;
        struct spec_source written = {.files = &file, .file_count = 1};
        struct source_request request = {.written = &written, .spec_folder = plan->spec->folder};
        bool ok = source_read(&plan->arena, snapshot, &request, &plan->c_sources[index], error);
        hash_add_hash(&plan->revision, plan->c_sources[index].digest);
        return ok;
    }
    /* Any word of a command that names a file is taken for a script or its data. */
    for (size_t k = 0; k < validator->command.count; k++) {
        char *path = path_join(plan->spec->folder, validator->command.items[k]);
        struct error not_a_file;
        add_file(plan, path, &not_a_file);
        free(path);
    }
    return add_data_file(plan, &validator->file, error) &&
           add_step_files(plan, &validator->steps, error);
}

static void add_json(struct hash *hash, const json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
    hash_add_text(hash, text);
    free(text);
}

static void start_revision(struct plan *plan)
{
    const struct device_info *device = &plan->device;
    plan->revision = plan->spec->digest;
    json_t *problem = problem_to_json(plan->problem);
    add_json(&plan->revision, problem);
    json_decref(problem);
    const char *const texts[] = {backend_name(device->backend), device->name, device->arch,
                                 device->driver, device->compiler};
    for (size_t k = 0; k < COUNT_OF(texts); k++)
        hash_add_text(&plan->revision, texts[k]);
}

struct reference_uses {
    const struct plan *plan;
    bool *used; /* for each slot */
};

static void mark_reference_step(const struct spec_step *step, void *context)
{
    const struct reference_uses *uses = context;
    const struct spec *spec = uses->plan->spec;
    const struct expr *const exprs[] = {step->condition.expr, step->launch.block.expr,
                                        step->launch.threads.expr, step->launch.grid.expr};
    for (size_t k = 0; k < COUNT_OF(exprs); k++)
        if (exprs[k])
            expr_mark_names_transitively(exprs[k], uses->used);
    if (step->kind != STEP_LAUNCH)
        return;
    const struct spec_kernel *kernel = &spec->kernels[step->launch.kernel];
    for (size_t k = 0; k < kernel->define_count; k++)
        expr_mark_names_transitively(kernel->defines[k].formula.expr, uses->used);
    for (size_t k = 0; k < step->launch.arguments.count; k++) {
        const struct expr *value = spec->arguments[step->launch.arguments.items[k]].value.expr;
        if (value)
            expr_mark_names_transitively(value, uses->used);
    }
    for (size_t k = 0; k < spec->parameter_count; k++)
        uses->used[spec->parameters[k].slot] |=
            spec->parameters[k].define &&
            source_may_mention(&uses->plan->kernels[step->launch.kernel].source,
                               spec->parameters[k].name);
}

static bool config_sets(const struct spec_validator *validator, size_t slot)
{
    for (size_t k = 0; k < validator->config_count; k++)
        if (validator->config[k].slot == slot)
            return true;
    return false;
}

/* The anchor is part of the revision as far as a reference depends on it. */
static void add_anchor(struct plan *plan, const json_t *anchor)
{
    const struct spec *spec = plan->spec;
    struct reference_uses uses = {plan, arena_alloc(&plan->arena, spec->scope.count, sizeof(bool))};
    for (size_t k = 0; k < spec->validator_count; k++)
        spec_steps_visit(&spec->validators[k].steps, mark_reference_step, &uses);
    json_t *depended_on = json_object();
    for (size_t k = 0; k < spec->parameter_count; k++) {
        const struct spec_parameter *parameter = &spec->parameters[k];
        bool used = spec->compares_with_baseline || uses.used[parameter->slot];
        for (size_t at = 0; at < spec->validator_count; at++)
            used |= spec->validators[at].reference == REFERENCE_CONFIG &&
                    !config_sets(&spec->validators[at], parameter->slot);
        if (used)
            json_object_set(depended_on, parameter->name, json_object_get(anchor, parameter->name));
    }
    add_json(&plan->revision, depended_on);
    json_decref(depended_on);
}

struct plan *plan_create(const struct problem *problem, const struct device_info *device,
                         struct snapshot *snapshot, const json_t *anchor, struct error *error)
{
    const struct spec *spec = problem->spec;
    struct plan *plan = xmalloc(sizeof *plan);
    *plan = (struct plan){.spec = spec, .problem = problem, .device = *device};
    plan->anchor = plan_parameters(&plan->arena, spec, anchor);
    plan->kernels = arena_alloc(&plan->arena, spec->kernel_count, sizeof *plan->kernels);
    plan->c_sources = arena_alloc(&plan->arena, spec->validator_count, sizeof *plan->c_sources);
    start_revision(plan);
    bool ok = add_step_files(plan, &spec->steps, error);
    for (size_t k = 0; ok && k < spec->kernel_count; k++)
        ok = read_kernel(plan, snapshot, k, error);
    for (size_t k = 0; ok && k < spec->argument_count; k++)
        ok = add_data_file(plan, &spec->arguments[k].fill.file, error);
    for (size_t k = 0; ok && k < spec->validator_count; k++)
        ok = read_reference(plan, snapshot, k, error);
    if (!ok) {
        plan_free(plan);
        return NULL;
    }
    add_anchor(plan, anchor);
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    for (size_t k = 0; k < plan->spec->kernel_count; k++)
        source_release(&plan->kernels[k].source);
    for (size_t k = 0; k < plan->spec->validator_count; k++)
        source_release(&plan->c_sources[k]);
    arena_release(&plan->arena);
    free(plan);
}
