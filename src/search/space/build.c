/* Builds a space from a spec's rules, and explains a rule that fails or leaves the space empty. */
#include <stdlib.h>

#include "search/space/internal.h"

/* Enough to test every value of the longest axis, which takes a second or two. */
enum { DEFAULT_WORK = 2 * VALUE_LIST_LIMIT + (1 << 20) };

/* Whether the first `rule_count` rules leave anything; `point`, unless NULL, gets an example. */
static enum walk try_rules(const struct rulebook *book, size_t rule_count, uint64_t work,
                           uint32_t *point)
{
    struct partition partition;
    enum walk walk = partition_make(&partition, book, rule_count, work, NULL);
    if (walk == WALK_FOUND && point)
        partition_example(&partition, point);
    partition_release(&partition);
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
static bool check_rule_error(struct rulebook *book, size_t suspect, uint64_t work,
                             struct error *error)
{
    struct rule *rule = &book->rules[suspect];
    uint32_t *point = xcalloc(book->problem->spec->parameter_count, sizeof *point);
    rule->seeks_error = true;
    bool exposed = try_rules(book, suspect + 1, work, point) == WALK_FOUND;
    rule->seeks_error = false;
    if (exposed)
        describe_failure(book, rule, point, error);
    free(point);
    return !exposed;
}

/* Reports the first rule that leaves no point, found by bisection. `walk` is the result for all. */
static bool explain_emptiness(struct rulebook *book, enum walk walk, uint64_t work,
                              struct error *error)
{
    size_t harmless = 0, fatal = book->count;
    while (fatal - harmless > 1) {
        size_t middle = harmless + (fatal - harmless) / 2;
        enum walk tried = try_rules(book, middle, work, NULL);
        if (tried == WALK_FOUND) {
            harmless = middle;
        } else {
            fatal = middle;
            walk = tried;
        }
    }
    const struct formula *formula = book->rules[harmless].formula;
    if (!check_rule_error(book, harmless, work, error))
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

static bool apply_rules(struct space *space, struct rulebook *book, struct error *error)
{
    bool *erred = arena_alloc(&space->arena, book->count, sizeof *erred);
    enum walk walk = partition_make(&space->partition, book, book->count, space->work, erred);
    for (size_t k = 0; k < book->count; k++)
        if (erred[k] && !check_rule_error(book, k, space->work, error))
            return false;
    return walk == WALK_FOUND || explain_emptiness(book, walk, space->work, error);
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
    struct rulebook *book = rulebook_make(&space->arena, problem, defaults, varying);
    space->book = book;
    space->work = work;
    if (apply_rules(space, book, error))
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
    partition_make(&slice->partition, slice->book, slice->book->count, slice->work, NULL);
    return space_finish(slice, in_both);
}
