/* Whether a parameter's best value lies at the edge of its list, and which value would be next. */
#include <math.h>
#include <string.h>

#include "choose/allowed.h"
#include "output/explain/effects.h"
#include "store/read.h"

enum {
    MOST_CHOICES = 4,                /* 0, 1, 2, 3 more often name choices than amounts */
    NVIDIA_STATIC_SHARED = 48 << 10, /* the most that a kernel may declare */
};

static const double LEAST_GAIN = 0.05; /* the next step usually gains less than the last */

struct candidate {
    const struct result *result;
    const struct measurement *centre;
    const struct parameter_effect *parameter;
    double last, before; /* the centre's value, and the one before it */
};

static double real_of(struct value value)
{
    double real = NAN;
    if (value.kind == VALUE_INT || value.kind == VALUE_REAL)
        value_as_real(value, &real);
    return real;
}

static bool has_amounts(const struct parameter_effect *parameter)
{
    bool are_choices = parameter->value_count <= MOST_CHOICES;
    for (size_t k = 0; k < parameter->value_count; k++) {
        double real = real_of(parameter->values[k].value);
        if (isnan(real))
            return false;
        are_choices &= real == (double)k;
    }
    return !are_choices;
}

/* Whether the spec lists a value further out, which then only needs to be measured. */
static bool list_goes_on(const struct candidate *candidate)
{
    const struct problem *problem = candidate->result->problem;
    const struct axis *axis = effects_find_axis(problem, candidate->parameter->name);
    for (size_t k = 0; axis && k < axis->count; k++)
        if ((real_of(axis->values[k]) - candidate->last) * (candidate->last - candidate->before) >
            0)
            return true;
    return false;
}

/* Only a compiler could tell it, so it is taken to change by the same factor as in the last step.
 */
static bool foresee_static_memory(const struct candidate *candidate, const struct footprint *own,
                                  double *bytes, struct error *error)
{
    const struct parameter_effect *parameter = candidate->parameter;
    struct config *change = config_create(
        &(struct config_item){parameter->name, parameter->values[parameter->edge.inner].value}, 1);
    struct config *config = config_update(candidate->centre->config, change);
    struct measurement row = {0};
    struct footprint inner;
    struct error is_unknown;
    bool ok =
        store_find(candidate->result->store, candidate->result->revision, config, &row, error);
    *bytes = fmax(own->shared_memory - own->dynamic_memory, 0);
    if (row.id && footprint_find(candidate->result, &row, &inner, &is_unknown) &&
        inner.shared_memory > inner.dynamic_memory)
        *bytes *= *bytes / (inner.shared_memory - inner.dynamic_memory);
    measurement_release(&row);
    config_release(config);
    config_release(change);
    return ok;
}

static const char *broken_constraint(struct arena *arena, const struct problem *problem,
                                     const struct config *config)
{
    const struct value *slots = allowed_bind(arena, problem, config);
    for (size_t k = 0; k < problem->spec->constraint_count; k++)
        if (!allowed_holds(&problem->spec->constraints[k], slots))
            return arena_printf(arena, "breaks %s", problem->spec->constraints[k].text);
    return NULL;
}

static const char *exceeded_limit(struct arena *arena, const struct device_info *device,
                                  const struct footprint *own, const struct footprint *next,
                                  double static_memory)
{
    double shared = static_memory + next->dynamic_memory;
    if (next->block > (double)device->max_block)
        return arena_printf(arena, "needs blocks of %.0f threads, of at most %.0f", next->block,
                            (double)device->max_block);
    if (device->unit.registers && own->kernel_count == 1 && next->block > own->block &&
        own->registers * next->block > device->unit.registers)
        return arena_printf(arena, "needs %.0f registers for a block, of at most %u",
                            own->registers * next->block, device->unit.registers);
    if (strstr(device->vendor, "NVIDIA") && static_memory > NVIDIA_STATIC_SHARED)
        return arena_printf(arena, "needs about %.0f bytes of static shared memory, of at most %d",
                            static_memory, NVIDIA_STATIC_SHARED);
    if (device->shared_memory && shared > (double)device->shared_memory)
        return arena_printf(arena, "needs about %.0f bytes of shared memory, of at most %.0f",
                            shared, (double)device->shared_memory);
    return NULL;
}

/* Sets `forbidden` for the edge's next value, with the centre's other values. */
static bool try_next(struct arena *arena, const struct candidate *candidate, struct edge *edge,
                     struct error *error)
{
    const struct result *result = candidate->result;
    if (!result->problem || !result->device)
        return true;
    struct config *change =
        config_create(&(struct config_item){candidate->parameter->name, edge->next}, 1);
    struct measurement row = {.config = config_update(candidate->centre->config, change)};
    struct footprint own, next;
    struct error refusal;
    double static_memory;
    bool ok = true;
    edge->forbidden = broken_constraint(arena, result->problem, row.config);
    if (!edge->forbidden && !(footprint_find(result, &row, &next, &refusal) &&
                              footprint_find(result, candidate->centre, &own, &refusal)))
        edge->forbidden = "gives no valid launch";
    if (!edge->forbidden && (ok = foresee_static_memory(candidate, &own, &static_memory, error)))
        edge->forbidden = exceeded_limit(arena, result->device, &own, &next, static_memory);
    config_release(row.config);
    config_release(change);
    return ok;
}

/* `inward` is 1 or -1. The last step must gain more than noise, and the one before not lose. */
static bool improves_outward(const struct effects *effects,
                             const struct parameter_effect *parameter, ptrdiff_t inward)
{
    const struct value_effect *inner = &parameter->values[parameter->chosen] + inward;
    return !inner->loses_by_others && inner->loss > fmax(effects->noise, LEAST_GAIN) &&
           !(parameter->value_count > 2 && inner[inward].loss < inner->loss - effects->noise);
}

bool effects_find_edge(struct arena *arena, const struct result *result,
                       const struct effects *effects, struct parameter_effect *parameter,
                       struct error *error)
{
    size_t count = parameter->value_count;
    if (count < 2 || (parameter->chosen && parameter->chosen + 1 < count) ||
        !has_amounts(parameter))
        return true;
    ptrdiff_t inward = parameter->chosen ? -1 : 1;
    const struct value_effect *own = &parameter->values[parameter->chosen];
    double last = real_of(own->value), before = real_of(own[inward].value), step = last - before;
    struct candidate candidate = {result, effects->centre, parameter, last, before};
    if (!improves_outward(effects, parameter, inward) || list_goes_on(&candidate))
        return true;

    /* A list goes on by equal steps if it has had them, and else by doubling or halving. */
    bool is_even =
        count > 2 && fabs(before - real_of(own[2 * inward].value) - step) < 1e-9 * fabs(step);
    double scaled = last * step > 0 ? 2 * last : last / 2;
    double nexts[] = {is_even ? last + step : scaled, is_even ? scaled : last + step};
    bool is_whole = own->value.kind == VALUE_INT, ok = true;
    struct edge *edge = &parameter->edge;
    edge->inner = (size_t)(own + inward - parameter->values);
    for (size_t k = 0;
         ok && k < COUNT_OF(nexts) && (!edge->next.kind || (edge->forbidden && is_even)); k++) {
        double next = nexts[k];
        if (!(next * last > 0) || fabs(next) > 0x1p53 || (is_whole && next != floor(next)))
            continue;
        struct edge tried = {is_whole ? value_int((int64_t)next) : value_real(next), edge->inner,
                             NULL};
        ok = try_next(arena, &candidate, &tried, error);
        if (!edge->next.kind || !tried.forbidden)
            *edge = tried;
    }
    return ok;
}
