#include "measure/plan/plan.h"

#include <stdlib.h>

#include "base/file.h"

struct value *plan_parameters(struct arena *arena, const struct spec *spec,
                              const struct config *config)
{
    struct value *values = arena_alloc(arena, spec->parameter_count, sizeof *values);
    for (size_t k = 0; k < spec->parameter_count; k++)
        values[k] = value_copy(arena, config_get_at(config, k, spec->parameters[k].name));
    return values;
}

/* One pass over a spec's files, which adds either those of its steps or all the others. */
struct file_pass {
    struct plan *plan;
    bool is_for_steps, has_failed;
    struct error *error;
};

static void add_file(const struct spec_file *file, void *context)
{
    struct file_pass *pass = context;
    struct plan *plan = pass->plan;
    struct mapping contents;
    if (pass->has_failed || (file->use == FILE_IN_STEPS) != pass->is_for_steps)
        return;
    if (file->use == FILE_OF_C_REFERENCE) {
        hash_add_hash(&plan->revision, plan->sources->references[file->validator].digest);
    } else if (mapping_open(file->name.path, &contents, pass->error)) {
        hash_add(&plan->revision, contents.bytes, contents.size);
        mapping_close(&contents);
    } else if (file->use != FILE_IN_COMMAND) {
        pass->has_failed = true;
        place_locate(file->name.place, pass->error);
    }
}

/* Takes the reference to `json`. */
static void add_json(struct hash *hash, json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
    hash_add_text(hash, text);
    free(text);
    json_decref(json);
}

void plan_hash_device(struct hash *hash, const struct device_info *device)
{
    const char *const texts[] = {backend_name(device->backend), device->name, device->arch,
                                 device->driver, device->compiler};
    for (size_t k = 0; k < COUNT_OF(texts); k++)
        hash_add_text(hash, texts[k]);
}

/* Only those of the anchor's values count that a reference's output may depend on. */
static void add_anchor(struct plan *plan)
{
    const struct spec *spec = plan->spec;
    const bool *anchored = sources_anchored_parameters(&plan->arena, plan->sources);
    json_t *depended_on = json_object();
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (anchored[k] && plan->anchor[k].kind != VALUE_UNSET)
            json_object_set_new(depended_on, spec->parameters[k].name,
                                value_to_json(plan->anchor[k]));
    add_json(&plan->revision, depended_on);
}

struct plan *plan_create(const struct problem *problem, const struct device_info *device,
                         const struct sources *sources, const struct config *anchor,
                         struct error *error)
{
    const struct spec *spec = problem->spec;
    struct plan *plan = xmalloc(sizeof *plan);
    *plan = (struct plan){.spec = spec, .problem = problem, .device = *device, .sources = sources};
    plan->anchor = plan_parameters(&plan->arena, spec, anchor);

    /* Databases hold this hash, so the order of its parts must not change. */
    plan->revision = spec->digest;
    add_json(&plan->revision, problem_to_json(problem));
    plan_hash_device(&plan->revision, device);
    struct file_pass pass = {plan, .is_for_steps = true, .error = error};
    spec_visit_data_files(spec, add_file, &pass);
    for (size_t k = 0; k < spec->kernel_count; k++) {
        for (size_t at = 0; at < sources->kernels[k].options.count; at++)
            hash_add_text(&plan->revision, sources->kernels[k].options.items[at]);
        hash_add_hash(&plan->revision, sources->kernels[k].source.digest);
    }
    pass.is_for_steps = false;
    spec_visit_data_files(spec, add_file, &pass);
    if (pass.has_failed) {
        plan_free(plan);
        return NULL;
    }
    add_anchor(plan);
    plan->baseline_revision = plan->revision;
    return plan;
}

const struct plan *plan_vary(struct arena *arena, const struct plan *plan,
                             struct variation variation)
{
    struct plan *varied = arena_copy(arena, plan, sizeof *plan);
    varied->arena = (struct arena){0};
    varied->variation = variation;
    if (variation.reference != plan->variation.reference)
        varied->anchor = plan_parameters(arena, plan->spec, variation.reference);
    if (variation.size != plan->variation.size)
        varied->problem = problem_near(arena, plan->problem, &plan->device, variation.size);
    return varied;
}

bool plan_has_other_inputs(const struct plan *plan)
{
    return plan->variation.size || plan->variation.trial >= TRIAL_FRESH || plan->variation.nudge;
}

void plan_hash_inputs(struct hash *hash, const struct plan *plan)
{
    const struct variation *variation = &plan->variation;
    if (!plan_has_other_inputs(plan))
        return;
    hash_add_number(hash, variation->trial >= TRIAL_FRESH ? variation->trial : TRIAL_NONE);
    hash_add_number(hash, variation->nudge);
    for (size_t k = 0; variation->size && k < variation->size->count; k++)
        value_hash(hash, variation->size->items[k].value);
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
