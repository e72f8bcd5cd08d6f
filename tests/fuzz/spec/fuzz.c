/* Loads the input as a spec, and lists its problems. What follows a byte 1 is given to --set. */
#include <stdlib.h>
#include <string.h>

#include "../target.h"
#include "spec/problem.h"

static const char PATH[] = "folder/fuzz.yaml";
static const struct device_info DEVICE = {
    .name = "Test", .arch = "sm_90", .compute_units = 4, .max_block = 1024, .subgroup_size = 32};

static void insist(bool holds)
{
    if (!holds)
        abort();
}

static void check_names_a_place(const struct error *error)
{
    insist(strncmp(error->message, PATH, strlen(PATH)) == 0 ||
           strncmp(error->message, "--set ", strlen("--set ")) == 0);
}

static void check_step(const struct spec_step *step, void *context)
{
    const struct spec *spec = context;
    const struct spec_launch *launch = &step->launch;
    if (step->kind == STEP_LAUNCH)
        insist(launch->kernel < spec->kernel_count && !launch->threads.expr != !launch->grid.expr);
    for (size_t k = 0; k < launch->arguments.count; k++)
        insist(launch->arguments.items[k] < spec->argument_count);
    for (size_t k = 0; k < step->assignment_count; k++)
        insist(step->assignments[k].slot < spec->scope.count);
}

static void check_spec(struct spec *spec)
{
    insist(spec->problem_count && spec->kernel_count && spec->steps.count && spec->objective_count);
    for (size_t k = 0; k < spec->argument_count; k++)
        insist((spec->arguments[k].kind == ARGUMENT_SCALAR) == !!spec->arguments[k].value.expr);
    spec_steps_visit(&spec->steps, check_step, spec);
    for (size_t k = 0; k < spec->validator_count; k++)
        spec_steps_visit(&spec->validators[k].steps, check_step, spec);
}

static void check_problems(const struct spec *spec)
{
    struct arena arena = {0};
    const struct problem *problems;
    size_t count;
    struct error error;
    if (problem_list(&arena, spec, &DEVICE, &problems, &count, &error)) {
        insist(count > 0);
        for (size_t k = 0; k < spec->parameter_count; k++)
            insist(problems->axes[k].default_index < problems->axes[k].count);
        json_t *json = problem_to_json(problems);
        insist(json_object_size(json) == problems->value_count);
        struct config *varied = NULL;
        bool is_from_range = problem_vary_ranges(problems, &DEVICE, 1, &varied);
        insist(is_from_range == problem_is_in_ranges(spec, &DEVICE, json));
        config_release(varied);
        json_decref(json);
    } else {
        check_names_a_place(&error);
    }
    arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct snapshot snapshot = {.sealed = true};
    const char *text = arena_strndup(&snapshot.arena, (const char *)data, size);
    const char *separator = memchr(text, 1, size), *set = separator ? separator + 1 : NULL;
    snapshot_add(&snapshot, PATH, text, separator ? (size_t)(separator - text) : size);
    struct spec_overrides overrides = {.sets = &set, .set_count = set != NULL};
    struct error error;
    struct spec *spec = spec_load(&snapshot, PATH, &overrides, &error);
    snapshot_release(&snapshot);
    if (spec) {
        check_spec(spec);
        check_problems(spec);
    } else {
        check_names_a_place(&error);
    }
    spec_free(spec);
    return 0;
}
