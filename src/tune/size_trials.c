#include "tune/size_trials.h"

#include <stdlib.h>

#include "base/clock.h"
#include "choose/other_sizes.h"
#include "choose/size_rules.h"
#include "measure/plan/recipe.h"
#include "tune/command_text.h"

/*
 * Large buffers, or crashes that each cost a worker, make the search for a constraint slow. After
 * so long a further size counts as failed untried, which can only make the constraint narrower.
 */
static const double DESCRIBING_SECONDS = 15;

static struct tried_size *find(const struct size_trials *trials, const struct config *size)
{
    for (size_t k = 0; k < trials->tried_count; k++)
        if (config_equal(trials->tried[k].size, size))
            return &trials->tried[k];
    return NULL;
}

enum size_state size_trials_ask(struct size_trials *trials, struct config *size)
{
    const struct plan *plan = trials->problem->plan;
    const struct tried_size *known = find(trials, size);
    if (known || trials->is_late ||
        !other_sizes_allow(plan->problem, &plan->device, trials->config, size)) {
        config_release(size);
        return known ? known->state : SIZE_FAILED;
    }
    ARRAY_PUSH(trials->tried, trials->tried_count, (struct tried_size){.size = size});
    return SIZE_WANTED;
}

void size_trials_list(struct size_trials *trials, struct config_list sizes)
{
    trials->has_listed = true;
    for (size_t k = 0; k < sizes.count; k++)
        size_trials_ask(trials, config_keep(sizes.items[k]));
    trials->awkward_count = trials->tried_count;
    config_list_release(&sizes);
}

static void list_awkward(struct size_trials *trials)
{
    const struct plan *plan = trials->problem->plan;
    if (!trials->has_listed)
        size_trials_list(trials, other_sizes_awkward(plan->problem, &plan->device, trials->config));
}

/* The first awkward size with that state, or NULL. */
static const struct tried_size *first_awkward(const struct size_trials *trials,
                                              enum size_state state)
{
    for (size_t k = 0; k < trials->awkward_count; k++)
        if (trials->tried[k].state == state)
            return &trials->tried[k];
    return NULL;
}

/* Appends nothing if there is no failure to describe, or sizes are still awaited. */
static void describe(struct size_trials *trials, struct strbuf *out)
{
    const struct tried_size *failed = first_awkward(trials, SIZE_FAILED);
    if (trials->describes && failed && !first_awkward(trials, SIZE_WANTED) &&
        !first_awkward(trials, SIZE_OUT) && !size_constraint_find(trials, failed->size, out))
        strbuf_set_length(out, 0);
}

struct hash size_trials_switches(const struct problem *problem)
{
    struct hash hash = {0};
    for (size_t k = 0; k < problem->value_count; k++) {
        struct value value = problem->slots[problem->value_slots[k]];
        bool is_switch = value.kind == VALUE_INT && !other_sizes_vary(problem, k) &&
                         !other_sizes_is_computed(problem, k);
        hash_add_number(&hash, is_switch);
        hash_add_number(&hash, is_switch ? (uint64_t)value.integer : 0);
    }
    return hash;
}

struct config *size_trials_reference(const struct task_problem *problem, const struct config *size)
{
    const struct plan *plan = problem->plan;
    struct arena arena = {0};
    const bool *anchored = sources_anchored_parameters(&arena, plan->sources);
    bool matters = false;
    for (size_t k = 0; k < plan->spec->parameter_count; k++)
        matters |= anchored[k];
    struct config *reference =
        matters && !other_sizes_allow(plan->problem, &plan->device, problem->anchor, size)
            ? allowed_baseline(
                  allowed_for(&arena, problem_near(&arena, plan->problem, &plan->device, size)))
            : NULL;
    arena_release(&arena);
    return reference;
}

struct job *size_trials_next(struct size_trials *trials)
{
    struct strbuf unused = {0};
    list_awkward(trials);
    describe(trials, &unused);
    strbuf_release(&unused);
    for (struct tried_size *each = trials->tried; each < trials->tried + trials->tried_count;
         each++) {
        bool awaits_first =
            trials->is_stepwise && each > trials->tried && trials->tried->state == SIZE_OUT;
        if (each->state != SIZE_WANTED || awaits_first)
            continue;
        each->state = SIZE_OUT;
        struct job *job = job_create(JOB_VARIATION, trials->problem, &trials->config, 1);
        job->size = config_keep(each->size);
        job->reference = size_trials_reference(trials->problem, each->size);
        job->control = config_keep(trials->config);
        job->chosen_trials = 1u << TRIAL_SURROUNDINGS;
        return job;
    }
    return NULL;
}

void size_trials_report(struct size_trials *trials, struct job *job)
{
    struct measurement *row = job->measurements;
    struct tried_size *tried = find(trials, job->size);
    tried->state = row->status == STATUS_OK ? SIZE_PASSED : job->is_void ? SIZE_VOID : SIZE_FAILED;
    if (tried < trials->tried + trials->awkward_count)
        trials->describing_since = clock_seconds();
    trials->is_late = clock_seconds() - trials->describing_since > DESCRIBING_SECONDS;
    /* One failure settles it. */
    for (size_t k = 0; tried->state == SIZE_FAILED && k < trials->awkward_count; k++)
        if (trials->tried[k].state == SIZE_WANTED)
            trials->tried[k].state = SIZE_VOID;
    if (tried->state == SIZE_FAILED)
        explain_failed_trial(trials->problem, job->size, row);
    struct arena arena = {0};
    const char *message = row->message;
    /* The rest of an error would point at a line of the spec, where nothing is wrong. */
    if (message && tried->state == SIZE_VOID)
        message = arena_printf(&arena, "at %s: %.*s", size_text(&arena, job->size),
                               (int)strcspn(message, "\n"), message);
    tried->message = message ? xstrdup(message) : NULL;
    arena_release(&arena);
}

bool size_trials_compile_nothing(struct size_trials *trials)
{
    list_awkward(trials);
    if (!trials->awkward_count)
        return true;
    struct arena arena = {0};
    const struct plan *plan = trials->problem->plan;
    const struct plan *other =
        plan_vary(&arena, plan, (struct variation){.size = trials->tried->size});
    struct recipe own, resized;
    struct error ignored;
    bool are_same = recipe_create(&arena, plan, trials->config, &own, &ignored) &&
                    recipe_create(&arena, other, trials->config, &resized, &ignored) &&
                    own.builds.count == resized.builds.count;
    for (size_t k = 0; are_same && k < own.builds.count; k++)
        are_same = hash_equal(own.builds.items[k].key, resized.builds.items[k].key);
    arena_release(&arena);
    return are_same;
}

static void add_exceptions(const struct config *config, const struct config *right,
                           struct strbuf *out)
{
    for (size_t k = 0; k < config->count; k++) {
        const struct config_item *item = &config->items[k];
        if (value_same(item->value, config_get(right, item->name)))
            continue;
        strbuf_printf(out, " or %s != ", item->name);
        value_print_literal(out, item->value);
    }
}

struct size_verdict size_trials_verdict(struct size_trials *trials, const struct config *right)
{
    struct size_verdict verdict = {OTHER_SIZES_PASSED, size_rules(trials->problem->problem),
                                   .passed = json_array()};
    for (size_t k = 0; k < trials->awkward_count; k++)
        if (trials->tried[k].state == SIZE_PASSED)
            json_array_append_new(verdict.passed, config_to_json(trials->tried[k].size));
    const struct tried_size *cause = first_awkward(trials, SIZE_FAILED);
    if (cause)
        verdict.outcome = OTHER_SIZES_FAILED;
    else if (!json_array_size(verdict.passed) && (cause = first_awkward(trials, SIZE_VOID)))
        verdict.outcome = OTHER_SIZES_UNKNOWN;
    verdict.message = cause && cause->message ? xstrdup(cause->message) : NULL;
    struct strbuf constraint = {0};
    describe(trials, &constraint);
    if (constraint.length && right)
        add_exceptions(trials->config, right, &constraint);
    verdict.constraint = constraint.length ? xstrdup(constraint.data) : NULL;
    strbuf_release(&constraint);
    return verdict;
}

void size_trials_release(struct size_trials *trials)
{
    for (size_t k = 0; k < trials->tried_count; k++) {
        config_release(trials->tried[k].size);
        free(trials->tried[k].message);
    }
    free(trials->tried);
    config_release(trials->config);
    *trials = (struct size_trials){0};
}
