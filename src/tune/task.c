#include "tune/task.h"

#include <string.h>

#include "plan/recipe.h"
#include "plan/score.h"
#include "search/search.h"
#include "tune/budget.h"

bool task_load(struct task *task, const char *path, const struct spec_overrides *overrides,
               struct error *error)
{
    *task = (struct task){.overrides = *overrides};
    if (!(task->spec = spec_load(&task->snapshot, path, overrides, error)))
        return false;
    if (search_check_name(task->spec->search.searcher, error))
        return true;
    place_locate(task->spec->search.searcher_place, error);
    return false;
}

static json_t *baseline_of(struct arena *arena, const struct space *space)
{
    uint32_t *config = arena_alloc(arena, space_axis_count(space), sizeof *config);
    space_baseline(space, config);
    return space_to_json(space, config);
}

static bool sets_a_parameter(const struct spec *spec, const char *assignment)
{
    assignment += strspn(assignment, " ");
    size_t length = identifier_length(assignment);
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (strlen(spec->parameters[k].name) == length &&
            strncmp(spec->parameters[k].name, assignment, length) == 0)
            return true;
    return false;
}

/* Where the spec as written has no valid configuration, the anchor stays the baseline. */
static void find_anchors(struct task *task, const struct device_info *device)
{
    struct spec_overrides kept = {0};
    const char **sets = arena_alloc(&task->arena, task->overrides.set_count, sizeof *sets);
    for (size_t k = 0; k < task->overrides.set_count; k++)
        if (!sets_a_parameter(task->spec, task->overrides.sets[k]))
            sets[kept.set_count++] = task->overrides.sets[k];
    kept.sets = sets;
    if (kept.set_count == task->overrides.set_count)
        return;
    struct error ignored;
    struct spec *written = spec_load(&task->snapshot, task->spec->path, &kept, &ignored);
    const struct problem *problems;
    size_t count;
    if (!written)
        return;
    if (problem_list(&task->arena, written, device, &problems, &count, &ignored))
        for (size_t k = 0; k < count && count == task->problem_count; k++) {
            struct space *space = space_build(&problems[k], &ignored);
            if (!space)
                continue;
            json_decref(task->problems[k].anchor);
            task->problems[k].anchor = baseline_of(&task->arena, space);
            space_free(space);
        }
    spec_free(written);
}

bool task_build_spaces(struct task *task, const struct device_info *device, struct error *error)
{
    const struct problem *problems;
    size_t count;
    if (task->problems)
        return true;
    if (!problem_list(&task->arena, task->spec, device, &problems, &count, error))
        return false;
    task->problems = arena_alloc(&task->arena, count, sizeof *task->problems);
    while (task->problem_count < count) {
        struct task_problem *one = &task->problems[task->problem_count];
        one->problem = &problems[task->problem_count];
        if (!(one->space = space_build(one->problem, error)))
            return false;
        task->problem_count++;
        one->baseline = baseline_of(&task->arena, one->space);
        one->anchor = json_incref(one->baseline);
        struct budget budget;
        if (!budget_resolve(one->problem, 1, 1, 0, &budget, error) ||
            !score_check(one->problem, one->baseline, error))
            return false;
    }
    return true;
}

bool task_plan(struct task *task, const struct device_info *device, struct error *error)
{
    find_anchors(task, device);
    for (struct task_problem *one = task->problems; one < task->problems + task->problem_count;
         one++) {
        plan_free(one->plan);
        struct arena arena = {0};
        struct recipe recipe;
        bool ok =
            (one->plan = plan_create(one->problem, device, &task->snapshot, one->anchor, error)) &&
            recipe_create(&arena, one->plan, one->baseline, &recipe, error);
        arena_release(&arena);
        if (!ok)
            return false;
    }
    return true;
}

void task_release(struct task *task)
{
    for (size_t k = 0; k < task->problem_count; k++) {
        plan_free(task->problems[k].plan);
        space_free(task->problems[k].space);
        json_decref(task->problems[k].baseline);
        json_decref(task->problems[k].anchor);
    }
    if (task->spec)
        spec_free(task->spec);
    snapshot_release(&task->snapshot);
    arena_release(&task->arena);
    *task = (struct task){0};
}
