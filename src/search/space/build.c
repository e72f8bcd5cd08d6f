/* Builds a space from a spec's rules, and explains a rule that fails or leaves the space empty. */
#include "search/space/internal.h"

/* Enough to test every value of the longest axis, which takes a second or two. */
enum { DEFAULT_WORK = 2 * VALUE_LIST_LIMIT + (1 << 20) };

/* Whether the first `rule_count` rules leave anything; `point`, unless NULL, gets an example. */
static enum walk try_rules(const struct space *space, size_t rule_count, uint32_t *point)
{
    struct space *trial = space_new(space->axes, space->axis_count);
    trial->book = space->book;
    trial->work = space->work;
    enum walk walk = space_partition(trial, rule_count, NULL);
    if (walk == WALK_FOUND && point)
        space_first(trial, point);
    space_free(trial);
    return walk;
}

static void describe_failure(const struct rulebook *book, const struct rule *rule,
                             const uint32_t *point, struct error *error)
{
    struct rule_tester tester = rule_tester_open(book, NULL);
    struct strbuf where = {0};
    for (size_t k = 0; k < rule->axis_count; k++) {
        size_t index = rule->axes[k];
        const struct axis *axis = &book->problem->axes[index];
        rule_tester_bind(&tester, index, point[index]);
        strbuf_printf(&where, "%s%s=", k ? ", " : ", with ", axis->name);
        value_print(&where, axis->values[point[index]]);
    }
    struct value value;
    struct error cause = {0};
    expr_eval(rule->expr, tester.slots, &tester.scratch, &value, &cause);
    error_format(error, ERROR_INPUT, "%s%s", cause.message, strbuf_text(&where));
    place_locate(rule->formula->place, error);
    strbuf_release(&where);
    rule_tester_close(&tester);
}

/*
 * Evaluating the rule `suspect` failed at some point. That may be harmless: rules are tested in the
 * order of their axes, so an earlier rule might have rejected the point. Reports an error only if
 * there is a point at which all earlier rules hold and this one fails.
 */
static bool check_rule_error(struct space *space, size_t suspect, struct error *error)
{
    struct rule *rule = &space->book->rules[suspect];
    uint32_t *point = arena_alloc(&space->arena, 1, space_point_size(space));
    rule->seeks_error = true;
    bool exposed = try_rules(space, suspect + 1, point) == WALK_FOUND;
    rule->seeks_error = false;
    if (exposed)
        describe_failure(space->book, rule, point, error);
    return !exposed;
}

/* Reports the first rule that leaves no point, found by bisection. `walk` is the result for all. */
static bool explain_emptiness(struct space *space, enum walk walk, struct error *error)
{
    const struct rulebook *book = space->book;
    size_t harmless = 0, fatal = book->count;
    while (fatal - harmless > 1) {
        size_t middle = harmless + (fatal - harmless) / 2;
        enum walk tried = try_rules(space, middle, NULL);
        if (tried == WALK_FOUND) {
            harmless = middle;
        } else {
            fatal = middle;
            walk = tried;
        }
    }
    const struct formula *formula = book->rules[harmless].formula;
    if (!check_rule_error(space, harmless, error))
        return false;
    bool alone = formula == book->rules[0].formula;
    if (walk == WALK_LOST)
        return place_error(formula->place, error,
                           "found no configuration that satisfies the constraint '%s', and there "
                           "are too many to try; if one does, make its values the defaults",
                           formula->text);
    return place_error(formula->place, error,
                       "the space is empty: no configuration satisfies the constraint '%s'%s",
                       formula->text, alone ? "" : " together with the conditions before it");
}

static bool apply_rules(struct space *space, struct error *error)
{
    bool *erred = arena_alloc(&space->arena, space->book->count, sizeof *erred);
    enum walk walk = space_partition(space, space->book->count, erred);
    for (size_t k = 0; k < space->book->count; k++)
        if (erred[k] && !check_rule_error(space, k, error))
            return false;
    return walk == WALK_FOUND || explain_emptiness(space, walk, error);
}

struct space *space_build_within(const struct problem *problem, uint64_t work, struct error *error)
{
    struct space *space = space_new(problem->axes, problem->spec->parameter_count);
    uint32_t *defaults = arena_alloc(&space->arena, space->axis_count, sizeof *defaults);
    bool *varying = arena_alloc(&space->arena, space->axis_count, sizeof *varying);
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        defaults[axis] = (uint32_t)space->axes[axis].default_index;
        varying[axis] = true;
    }
    space->book = rulebook_make(&space->arena, problem, defaults, varying);
    space->work = work;
    if (apply_rules(space, error))
        return space_finish(space, NULL);
    space_free(space);
    return NULL;
}

struct space *space_build(const struct problem *problem, struct error *error)
{
    return space_build_within(problem, DEFAULT_WORK, error);
}

struct space *space_slice(const struct space *space, const uint32_t *point, const bool *varying,
                          struct error *error)
{
    if (!space_contains(space, point)) {
        error_format(error, ERROR_INPUT, "the configuration to start from is not in the space");
        return NULL;
    }
    if (!space->book)
        return space_slice_rows(space, point, varying);

    struct space *slice = space_new(space->axes, space->axis_count);
    bool *in_both = arena_alloc(&slice->arena, space->axis_count, sizeof *in_both);
    for (size_t axis = 0; axis < space->axis_count; axis++)
        in_both[axis] = varying[axis] && space->book->varying[axis];
    slice->book = rulebook_make(&slice->arena, space->book->problem, point, in_both);
    slice->work = space->work;
    /* This cannot fail: the origin is valid, and even an uncounted set tries the origin. */
    space_partition(slice, slice->book->count, NULL);
    return space_finish(slice, in_both);
}
