#include "measure/plan/score.h"

#include <math.h>

#include "measure/plan/plan.h"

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
    measurement->costs = NULL;
    measurement->objective = NAN;
    if (measurement->status != STATUS_OK)
        return;
    struct arena arena = {0};
    const struct value *slots =
        bind(&arena, problem, measurement->config, measurement->observed, measurement->time_ms);
    for (size_t k = 0; k < spec->metric_count; k++) {
        struct value value;
        struct error has_none;
        bool known = expr_eval(spec->metrics[k].formula.expr, slots, &arena, &value, &has_none);
        json_object_set_new(measurement->metrics, spec->metrics[k].name,
                            known ? value_to_json(value) : json_null());
    }
    measurement->objective = score_cost(spec, cost_of(&arena, &spec->objectives[0], slots));
    if (spec->objective_count > 1)
        measurement->costs = json_array();
    for (size_t k = 0; measurement->costs && k < spec->objective_count; k++) {
        double cost = cost_of(&arena, &spec->objectives[k], slots);
        json_array_append_new(measurement->costs, value_to_json(value_real(cost)));
    }
    arena_release(&arena);
}

/* The first objective, negated if it is maximised; NAN if it has no value. */
static double cost_at(const struct problem *problem, const struct config *config,
                      const json_t *observed, double time_ms)
{
    struct arena arena = {0};
    double cost = cost_of(&arena, &problem->spec->objectives[0],
                          bind(&arena, problem, config, observed, time_ms));
    arena_release(&arena);
    return cost;
}

bool score_loses(const struct problem *problem, const struct config *config, const json_t *observed,
                 double time_ms, double factor, double best_cost)
{
    return !isnan(best_cost) && problem->spec->objective_count == 1 &&
           cost_at(problem, config, observed, time_ms / factor) > best_cost &&
           cost_at(problem, config, observed, time_ms * factor) > best_cost;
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
