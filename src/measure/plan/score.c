#include "measure/plan/score.h"

#include <math.h>

#include "measure/plan/launch_choices.h"
#include "store/drift_factor.h"
#include "store/ties.h"

static struct value *bind(struct arena *arena, const struct problem *problem,
                          const struct config *config, const json_t *observed, double time_ms)
{
    const struct spec *spec = problem->spec;
    struct value *slots = problem_bind(arena, problem, plan_parameters(arena, spec, config));
    slots[spec->time_slot] = value_real(time_ms);
    for (int k = 0; k < OBSERVATION_COUNT; k++) {
        const json_t *value = json_object_get(observed, observation_name((enum observation)k));
        if (value && spec->observation_slots[k] != SPEC_NONE)
            slots[spec->observation_slots[k]] = value_from_json(arena, value);
    }
    for (size_t k = 0; k < spec->observed_count; k++) {
        const json_t *value = json_object_get(observed, spec->observed[k].name);
        if (value)
            slots[spec->observed[k].slot] = value_from_json(arena, value);
    }
    return slots;
}

static double cost_of(struct arena *arena, const struct spec_objective *objective,
                      const struct value *slots)
{
    double real;
    struct error has_none;
    if (!formula_real(&objective->formula, slots, arena, &real, &has_none) || !isfinite(real))
        return NAN;
    return objective->maximize ? -real : real;
}

void score_measurement(const struct problem *problem, struct measurement *measurement)
{
    const struct spec *spec = problem->spec;
    json_decref(measurement->metrics);
    json_decref(measurement->costs);
    measurement->metrics = measurement->observed ? json_copy(measurement->observed) : json_object();
    json_object_del(measurement->metrics, OBSERVED_CHOICES);
    measurement->costs = NULL;
    measurement->objective = NAN;
    measurement->sustained_objective = 0;
    if (measurement->status != STATUS_OK)
        return;
    struct arena arena = {0};
    struct value *slots =
        bind(&arena, problem, measurement->config, measurement->observed, measurement->time_ms);
    for (size_t k = 0; k < spec->metric_count; k++) {
        struct value value;
        struct error has_none;
        bool known = expr_eval(spec->metrics[k].formula.expr, slots, &arena, &value, &has_none);
        json_object_set_new(measurement->metrics, spec->metrics[k].name,
                            known ? value_to_json(value) : json_null());
    }
    slots[spec->time_slot] = value_real(measurement_corrected_ms(measurement));
    double first = cost_of(&arena, spec->objectives, slots);
    measurement->objective = spec->objectives->maximize ? -first : first;
    if (spec->objective_count > 1)
        measurement->costs = json_array();
    for (size_t k = 0; measurement->costs && k < spec->objective_count; k++) {
        double cost = cost_of(&arena, &spec->objectives[k], slots);
        json_array_append_new(measurement->costs, value_to_json(value_real(cost)));
    }
    double sustained_ms = measurement_sustained_ms(measurement);
    if (!isnan(sustained_ms) && spec->objective_count == 1) {
        slots[spec->time_slot] = value_real(sustained_ms / measurement_drift(measurement));
        double cost = cost_of(&arena, spec->objectives, slots);
        measurement->sustained_objective = spec->objectives->maximize ? -cost : cost;
    }
    arena_release(&arena);
}

bool score_loses(const struct problem *problem, const struct config *config, const json_t *observed,
                 double time_ms, double factor, double best_cost)
{
    const struct spec *spec = problem->spec;
    if (isnan(best_cost) || spec->objective_count != 1)
        return false;
    struct arena arena = {0};
    struct value *slots = bind(&arena, problem, config, observed, time_ms / factor);
    bool loses = cost_of(&arena, spec->objectives, slots) > best_cost;
    slots[spec->time_slot] = value_real(time_ms * factor);
    loses = loses && cost_of(&arena, spec->objectives, slots) > best_cost;
    arena_release(&arena);
    return loses;
}

bool score_check(const struct problem *problem, const struct config *config, struct error *error)
{
    json_t *observed = json_object();
    for (int k = 0; k < OBSERVATION_COUNT; k++)
        json_object_set_new(observed, observation_name((enum observation)k), json_integer(1));
    for (size_t k = 0; k < problem->spec->observed_count; k++)
        json_object_set_new(observed, problem->spec->observed[k].name, json_real(1));
    struct arena arena = {0};
    double real;
    bool ok = formula_real(&problem->spec->objectives[0].formula,
                           bind(&arena, problem, config, observed, 1), &arena, &real, error) ||
              error->kind == ERROR_ZERO_DIVISION;
    arena_release(&arena);
    json_decref(observed);
    return ok;
}

struct hash score_digest(const struct spec *spec)
{
    struct hash digest = {0};
    for (size_t k = 0; k < spec->derived_count; k++) {
        hash_add_text(&digest, spec->derived[k].name);
        hash_add_text(&digest, spec->derived[k].formula.text);
    }
    for (size_t k = 0; k < spec->metric_count; k++) {
        hash_add_text(&digest, spec->metrics[k].name);
        hash_add_text(&digest, spec->metrics[k].formula.text);
    }
    for (size_t k = 0; k < spec->objective_count; k++) {
        hash_add_text(&digest, spec->objectives[k].formula.text);
        hash_add_number(&digest, spec->objectives[k].maximize);
    }
    return digest;
}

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
