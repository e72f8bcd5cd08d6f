#include "export/allowed.h"

#include <stdlib.h>
#include <string.h>

#include "report/format.h"

/* The spec of an earlier run. */
struct former {
    struct store_build build;
    struct task task;
    size_t problem;
};

struct choosing {
    struct store *store;
    int64_t revision;
    const struct problem *problem;
    const struct device_info *device;
    struct former **formers; /* read only once a value is missing from the newest spec */
    size_t former_count;
    bool has_formers;
    struct error *error;
};

static bool holds(const struct formula *formula, const struct value *slots, struct arena *arena)
{
    struct error rejected;
    bool truth;
    return formula_truth(formula, slots, arena, &truth, &rejected) && truth;
}

static const struct value *bind_config(struct arena *arena, const struct problem *problem,
                                       const json_t *config)
{
    return problem_bind(arena, problem, plan_parameters(arena, problem->spec, config));
}

static bool is_among(struct value value, const struct value *values, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (value_equal(value, values[k]))
            return true;
    return false;
}

/* Whether the parameter of this name may have its value in this configuration. */
static bool offers(const struct problem *problem, const char *name, const json_t *config,
                   struct arena *arena)
{
    const struct value *slots = bind_config(arena, problem, config);
    for (size_t k = 0; k < problem->spec->parameter_count; k++) {
        const struct spec_parameter *parameter = &problem->spec->parameters[k];
        const struct axis *axis = &problem->axes[k];
        if (strcmp(parameter->name, name) != 0)
            continue;
        if (parameter->when.expr && !holds(&parameter->when, slots, arena))
            return value_equal(slots[parameter->slot], axis->values[axis->default_index]);
        return is_among(slots[parameter->slot], axis->values, axis->count);
    }
    return false;
}

static bool read_formers(struct choosing *choosing)
{
    json_t *values = problem_to_json(choosing->problem);
    bool ok = true;
    while (ok && !choosing->has_formers) {
        struct store_build build;
        ok = store_read_tuning(choosing->store, choosing->revision, choosing->former_count + 1,
                               &build, choosing->error);
        choosing->has_formers = !build.spec_path;
        if (choosing->has_formers)
            break;
        struct former *former = xcalloc(1, sizeof *former);
        former->build = build;
        ARRAY_PUSH(choosing->formers, choosing->former_count, former);
        ok = task_restore(&former->task, &former->build, build.spec_path, choosing->device, values,
                          &former->problem, choosing->error);
    }
    json_decref(values);
    return ok;
}

static bool was_offered(const struct choosing *choosing, const char *name, const json_t *config,
                        struct arena *arena)
{
    for (size_t k = 0; k < choosing->former_count; k++) {
        const struct former *former = choosing->formers[k];
        if (offers(former->task.problems[former->problem].problem, name, config, arena))
            return true;
    }
    return false;
}

/* `*objection` is NULL if the configuration is allowed, and else for the caller to free. */
static bool object_to(struct choosing *choosing, const json_t *config, char **objection)
{
    const struct spec *spec = choosing->problem->spec;
    struct arena arena = {0};
    const struct value *slots = bind_config(&arena, choosing->problem, config);
    bool ok = true;
    *objection = NULL;
    for (size_t k = 0; !*objection && k < spec->constraint_count; k++)
        if (!holds(&spec->constraints[k], slots, &arena))
            *objection = xasprintf("breaks the constraint %s", spec->constraints[k].text);
    for (size_t k = 0; ok && !*objection && k < spec->parameter_count; k++) {
        const char *name = spec->parameters[k].name;
        if (offers(choosing->problem, name, config, &arena))
            continue;
        ok = read_formers(choosing);
        if (ok && was_offered(choosing, name, config, &arena))
            *objection = xasprintf("has a value of %s that the spec no longer allows", name);
    }
    arena_release(&arena);
    return ok;
}

/* Leaves `row` alone if there is none. Rows come whole, so it reads few unless it must. */
static bool find_runner_up(struct choosing *choosing, struct measurement *row)
{
    enum { GROWTH = 8 };
    bool ok = true;
    for (size_t seen = 1, limit = 1; ok && !row->config && seen == limit;) {
        struct measurement *leaders;
        size_t count;
        limit *= GROWTH;
        ok = store_leaders(choosing->store, choosing->revision, limit, &leaders, &count,
                           choosing->error);
        for (; ok && !row->config && seen < count; seen++) {
            char *objection;
            ok = object_to(choosing, leaders[seen].config, &objection);
            if (ok && !objection) {
                *row = leaders[seen];
                leaders[seen] = (struct measurement){0};
            }
            free(objection);
        }
        measurements_free(leaders, count);
    }
    return ok;
}

static bool pass_over(struct choosing *choosing, struct winner *winner, const char *objection)
{
    struct strbuf *warning = &winner->warning;
    strbuf_puts(warning, "the stored winner ");
    format_assignments(warning, winner->row.config);
    strbuf_printf(warning, " %s; ", objection);
    measurement_release(&winner->row);
    winner->row = (struct measurement){0};
    if (!find_runner_up(choosing, &winner->row))
        return false;
    if (winner->row.config) {
        format_assignments(warning, winner->row.config);
        strbuf_puts(warning, " is exported in its place");
    } else {
        strbuf_puts(warning, "nothing that the spec allows has passed, so it is left out");
    }
    return true;
}

bool allowed_choose(struct store *store, int64_t revision, const struct problem *problem,
                    struct winner *winner, struct error *error)
{
    struct choosing choosing = {store, revision, problem, &winner->plan.device, .error = error};
    char *objection;
    bool ok = object_to(&choosing, winner->row.config, &objection) &&
              (!objection || pass_over(&choosing, winner, objection));
    free(objection);
    for (size_t k = 0; k < choosing.former_count; k++) {
        task_release(&choosing.formers[k]->task);
        store_build_release(&choosing.formers[k]->build);
        free(choosing.formers[k]);
    }
    free(choosing.formers);
    return ok;
}

struct comparing {
    const struct winner *winner;
    const struct spec *newer;
    struct arena arena;
};

static bool has_derived(const struct spec *spec, const struct spec_named *derived)
{
    for (size_t k = 0; k < spec->derived_count; k++)
        if (strcmp(spec->derived[k].name, derived->name) == 0)
            return strcmp(spec->derived[k].formula.text, derived->formula.text) == 0;
    return false;
}

/* Down to the derived values that it uses. */
static bool is_same(struct comparing *comparing, const struct formula *own,
                    const struct formula *newer)
{
    const struct spec *spec = comparing->newer;
    const bool *used = binding_uses(&comparing->arena, spec, newer);
    bool same = own->expr && strcmp(own->text, newer->text) == 0;
    for (size_t k = 0; same && k < spec->derived_count; k++)
        same =
            !used[spec->derived[k].slot] || has_derived(comparing->winner->spec, &spec->derived[k]);
    return same;
}

static bool has_constraint(struct comparing *comparing, const struct formula *constraint)
{
    const struct spec *own = comparing->winner->spec;
    for (size_t k = 0; k < own->constraint_count; k++)
        if (is_same(comparing, &own->constraints[k], constraint))
            return true;
    return false;
}

/* Whether the values are the same for every problem and device, and this one is among them. */
static bool always_lists(struct comparing *comparing, const struct formula *values,
                         struct value value)
{
    const struct value *unset =
        arena_alloc(&comparing->arena, comparing->newer->scope.count, sizeof *unset);
    struct value listed;
    struct error uses_a_name;
    return formula_eval(values, unset, &comparing->arena, &listed, &uses_a_name) &&
           (listed.kind == VALUE_LIST ? is_among(value, listed.list->items, listed.list->count)
                                      : value_equal(value, listed));
}

static char *compare_parameter(struct comparing *comparing, const struct spec_parameter *newer)
{
    const struct winner *winner = comparing->winner;
    for (size_t k = 0; k < winner->spec->parameter_count; k++) {
        const struct spec_parameter *own = &winner->spec->parameters[k];
        if (strcmp(own->name, newer->name) != 0)
            continue;
        if (!is_same(comparing, &own->values, &newer->values) &&
            !always_lists(comparing, &newer->values, winner->binding.slots[own->slot]))
            return xasprintf("the values of %s", newer->name);
        if (newer->when.expr && !is_same(comparing, &own->when, &newer->when))
            return xasprintf("the `when` of %s", newer->name);
    }
    return NULL;
}

char *allowed_find_missing_rule(const struct winner *winner, const struct spec *newer)
{
    struct comparing comparing = {winner, .newer = newer};
    char *rule = NULL;
    for (size_t k = 0; !rule && k < newer->constraint_count; k++)
        if (!has_constraint(&comparing, &newer->constraints[k]))
            rule = xasprintf("the constraint %s", newer->constraints[k].text);
    for (size_t k = 0; !rule && k < newer->parameter_count; k++)
        rule = compare_parameter(&comparing, &newer->parameters[k]);
    arena_release(&comparing.arena);
    return rule;
}
