#include "tune/references.h"

#include <math.h>

#include "measure/plan/binding.h"
#include "spec/kernel_files.h"

static bool has_reference_on_host(const struct spec *spec)
{
    for (size_t k = 0; k < spec->validator_count; k++)
        if (spec_runs_on_host(&spec->validators[k]))
            return true;
    return false;
}

bool references_hash(struct link *link, int reference_cache, const struct task_problem *problem,
                     const atomic_int *stop, struct hash *hash, struct error *error)
{
    const struct spec *spec = problem->task->spec;
    *hash = (struct hash){0};
    if (!has_reference_on_host(spec) && !spec_has_generator(spec))
        return true;
    if (!link->pid && !link_start(link, reference_cache, error))
        return false;
    struct strbuf request = {0};
    struct wire reply;
    WIRE_PUT(&request, problem->plan->device);
    task_put_plan(&request, problem);
    double seconds = fmax(REFERENCE_SECONDS, spec->timing.timeout) * (double)spec->validator_count;
    for (size_t k = 0; k < spec->kernel_count; k++)
        seconds +=
            spec->kernels[k].generator.count ? REFERENCE_SECONDS + spec->timing.compile_timeout : 0;
    enum link_event event =
        link_ask(link, MESSAGE_REFERENCES, &request, seconds, stop, &reply, error);
    if (event == LINK_MESSAGE)
        WIRE_GET(&reply, *hash);
    else if (event == LINK_DIED)
        error_format(error, ERROR_INPUT, "%s: a validator's reference failed: its process %s",
                     spec->path, error->message);
    else if (event == LINK_TIMED_OUT)
        error_format(error, ERROR_INPUT,
                     "%s: a validator's reference failed: it did not finish in time", spec->path);
    return event == LINK_MESSAGE || event == LINK_QUIET;
}

bool references_ask_generators(struct link *link, int reference_cache,
                               const struct task_problem *problem, struct config *config,
                               const atomic_int *stop, json_t **answers, struct error *error)
{
    const struct spec *spec = problem->task->spec;
    *answers = NULL;
    if (!link->pid && !link_start(link, reference_cache, error))
        return false;
    struct strbuf request = {0};
    struct wire reply;
    WIRE_PUT(&request, problem->plan->device);
    task_put_plan(&request, problem);
    wire_carry_config(WIRE_TO(&request), &config);
    double seconds = REFERENCE_SECONDS + spec->timing.compile_timeout * (double)spec->kernel_count;
    enum link_event event =
        link_ask(link, MESSAGE_REFERENCES, &request, seconds, stop, &reply, error);
    if (event == LINK_MESSAGE)
        wire_carry_json(&reply, answers);
    else if (event == LINK_DIED || event == LINK_TIMED_OUT)
        error_format(error, ERROR_INPUT, "%s: a generator cannot be asked again", spec->path);
    return event == LINK_MESSAGE || event == LINK_QUIET;
}

bool references_follow_parameters(const struct spec *spec)
{
    struct arena arena = {0};
    bool *used = arena_alloc(&arena, spec->scope.count, sizeof *used), follows = false;
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        binding_mark_shape(spec, k, true, used);
        if (spec->arguments[k].value.expr)
            expr_mark_names_transitively(spec->arguments[k].value.expr, used);
    }
    for (size_t k = 0; k < spec->parameter_count; k++)
        follows |= used[spec->parameters[k].slot];
    arena_release(&arena);
    return follows && has_reference_on_host(spec);
}
