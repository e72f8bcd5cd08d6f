#include "measure/plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

struct value *plan_parameters(struct arena *arena, const struct spec *spec,
                              const struct config *config)
{
    struct value *values = arena_alloc(arena, spec->parameter_count, sizeof *values);
    for (size_t k = 0; k < spec->parameter_count; k++)
        values[k] = value_copy(arena, config_get_at(config, k, spec->parameters[k].name));
    return values;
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

static void add_kernel(struct plan *plan, const struct kernel_source *kernel)
{
    for (size_t k = 0; k < kernel->options.count; k++)
        hash_add_text(&plan->revision, kernel->options.items[k]);
    hash_add_hash(&plan->revision, kernel->source.digest);
}

static bool add_reference(struct plan *plan, size_t index, struct error *error)
{
    const struct spec_validator *validator = &plan->spec->validators[index];
    if (validator->reference == REFERENCE_C) {
        hash_add_hash(&plan->revision, plan->sources->references[index].digest);
        return true;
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

/* The anchor is part of the revision as far as a reference depends on it. */
static void add_anchor(struct plan *plan, const struct config *anchor)
{
    const struct spec *spec = plan->spec;
    const bool *anchored = sources_anchored_parameters(&plan->arena, plan->sources);
    json_t *depended_on = json_object();
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (anchored[k] && config_get(anchor, spec->parameters[k].name).kind != VALUE_UNSET)
            json_object_set_new(depended_on, spec->parameters[k].name,
                                value_to_json(config_get(anchor, spec->parameters[k].name)));
    add_json(&plan->revision, depended_on);
    json_decref(depended_on);
}

struct plan *plan_create(const struct problem *problem, const struct device_info *device,
                         const struct sources *sources, const struct config *anchor,
                         struct error *error)
{
    const struct spec *spec = problem->spec;
    struct plan *plan = xmalloc(sizeof *plan);
    *plan = (struct plan){.spec = spec, .problem = problem, .device = *device, .sources = sources};
    plan->anchor = plan_parameters(&plan->arena, spec, anchor);

    start_revision(plan);
    bool ok = add_step_files(plan, &spec->steps, error);
    for (size_t k = 0; k < spec->kernel_count; k++)
        add_kernel(plan, &sources->kernels[k]);
    for (size_t k = 0; ok && k < spec->argument_count; k++)
        ok = add_data_file(plan, &spec->arguments[k].fill.file, error);
    for (size_t k = 0; ok && k < spec->validator_count; k++)
        ok = add_reference(plan, k, error);
    if (!ok) {
        plan_free(plan);
        return NULL;
    }
    add_anchor(plan, anchor);
    return plan;
}

struct hash plan_revision_key(const struct plan *plan, struct hash reference)
{
    struct hash key = plan->revision;
    for (size_t k = 0; k < plan->spec->kernel_count; k++)
        if (!hash_is_zero(plan->sources->kernels[k].surroundings))
            hash_add_hash(&key, plan->sources->kernels[k].surroundings);
    if (!hash_is_zero(reference))
        hash_add_hash(&key, reference);
    return key;
}

struct hash plan_key_for_timing(struct hash key, const char *way)
{
    hash_add_text(&key, way);
    return key;
}

void plan_free(struct plan *plan)
{
    if (plan)
        arena_release(&plan->arena);
    free(plan);
}
