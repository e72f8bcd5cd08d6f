#include "measure/plan/revision.h"

#include "measure/plan/score.h"

static void score_stored(struct measurement *measurement, void *problem)
{
    score_measurement(problem, measurement);
}

void revision_describe(struct arena *arena, const struct problem *problem,
                       struct store_revision *revision)
{
    const struct spec *spec = problem->spec;
    const char **parameters = arena_alloc(arena, spec->parameter_count, sizeof *parameters);
    const char **metrics = arena_alloc(arena, spec->metric_count, sizeof *metrics);
    for (size_t k = 0; k < spec->parameter_count; k++)
        parameters[k] = spec->parameters[k].name;
    for (size_t k = 0; k < spec->metric_count; k++)
        metrics[k] = spec->metrics[k].name;
    json_t *objectives = spec->objective_count > 1 ? json_array() : NULL;
    for (size_t k = 0; objectives && k < spec->objective_count; k++)
        json_array_append_new(
            objectives, json_pack("{s:s}", spec->objectives[k].maximize ? "maximize" : "minimize",
                                  spec->objectives[k].formula.text));
    revision->name = revision->name ? revision->name : spec->name;
    revision->problem = problem_to_json(problem);
    revision->parameters = parameters;
    revision->parameter_count = spec->parameter_count;
    revision->metrics = metrics;
    revision->metric_count = spec->metric_count;
    revision->objective.text = spec->objectives[0].formula.text;
    revision->objective.maximize = spec->objectives[0].maximize;
    revision->objective.all = objectives;
    revision->objective.digest = score_digest(spec);
    revision->objective.score = score_stored;
    revision->objective.context = (void *)problem;
}

void revision_release(struct store_revision *revision)
{
    json_decref((json_t *)revision->problem);
    json_decref((json_t *)revision->objective.all);
}
