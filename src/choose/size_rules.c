#include "choose/size_rules.h"

#include "choose/other_sizes.h"
#include "measure/plan/binding.h"

/* Spaces do not count, and the derived values that it uses do. */
static void hash_formula(struct hash *hash, const struct formula *formula)
{
    for (const char *at = formula->text; at && *at; at++)
        if (*at != ' ')
            hash_add_number(hash, (unsigned char)*at);
}

static void add_rule(const struct problem *problem, const struct formula *formula, json_t *rules)
{
    const struct spec *spec = problem->spec;
    if (!problem_is_used_by(problem, formula))
        return;
    struct arena arena = {0};
    const bool *used = binding_uses(&arena, spec, formula);
    struct hash hash = {0};
    char hex[HASH_HEX_SIZE];
    hash_formula(&hash, formula);
    for (size_t k = 0; k < spec->derived_count; k++)
        if (used[spec->derived[k].slot])
            hash_formula(&hash, &spec->derived[k].formula);
    hash_to_hex(hash, hex);
    json_array_append_new(rules, json_string(hex));
    arena_release(&arena);
}

json_t *size_rules(const struct problem *problem)
{
    const struct spec *spec = problem->spec;
    json_t *rules = json_array();
    for (size_t k = 0; k < spec->constraint_count; k++)
        add_rule(problem, &spec->constraints[k], rules);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        add_rule(problem, &spec->parameters[k].values, rules);
        add_rule(problem, &spec->parameters[k].when, rules);
    }
    return rules;
}

bool size_rules_have_parameters(const struct problem *problem)
{
    for (size_t k = 0; k < problem->spec->parameter_count; k++)
        if (problem_is_used_by(problem, &problem->spec->parameters[k].values) ||
            problem_is_used_by(problem, &problem->spec->parameters[k].when))
            return true;
    return false;
}

static bool has_all(const json_t *rules, const json_t *wanted)
{
    bool has = true;
    for (size_t k = 0; has && k < json_array_size(wanted); k++) {
        has = false;
        for (size_t at = 0; at < json_array_size(rules); at++)
            has |= json_equal(json_array_get(rules, at), json_array_get(wanted, k));
    }
    return has;
}

bool size_verdict_is_due(const struct size_verdict *sizes, const struct problem *problem)
{
    json_t *rules = size_rules(problem);
    bool is_due = !sizes->outcome || !has_all(rules, sizes->rules) ||
                  (sizes->outcome != OTHER_SIZES_PASSED && !has_all(sizes->rules, rules));
    json_decref(rules);
    return is_due;
}

static bool has_sizes(const struct problem *problem)
{
    for (size_t k = 0; k < problem->value_count; k++)
        if (other_sizes_vary(problem, k))
            return true;
    return false;
}

bool size_verdict_allows(struct store *store, int64_t revision, const struct problem *problem,
                         const struct measurement *row)
{
    struct verdict verdict = store_read_verdict(store, revision, row->config);
    json_t *rules = size_rules(problem);
    bool allows = verdict.sizes.outcome ? verdict.sizes.outcome != OTHER_SIZES_FAILED &&
                                              has_all(rules, verdict.sizes.rules)
                                        : !row->needs_trials || !has_sizes(problem);
    json_decref(rules);
    size_verdict_release(&verdict.sizes);
    return allows;
}
