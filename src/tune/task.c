#include "tune/task.h"

#include <stdlib.h>
#include <string.h>

#include "measure/plan/recipe.h"
#include "measure/plan/score.h"
#include "search/search.h"
#include "tune/problem_search.h"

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

static struct config *baseline_of(struct arena *arena, const struct space *space)
{
    uint32_t *config = arena_alloc(arena, space_axis_count(space), sizeof *config);
    space_baseline(space, config);
    return space_to_config(space, config);
}

/* The overrides without those that set a parameter. */
static struct spec_overrides keep_parameters_as_written(struct task *task)
{
    struct spec_overrides given = task->overrides;
    const char **sets = arena_alloc(&task->arena, given.set_count, sizeof *sets);
    struct spec_overrides kept = {sets, .timeout = given.timeout, .data = given.data,
                                  .data_count = given.data_count};
    for (size_t k = 0; k < given.set_count; k++)
        if (!spec_sets_parameter(task->spec, given.sets[k]))
            sets[kept.set_count++] = given.sets[k];
    return kept;
}

/* If the spec has no valid configuration without --set, the anchor stays the baseline. */
static void find_anchors(struct task *task, const struct device_info *device)
{
    struct spec_overrides kept = keep_parameters_as_written(task);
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
            config_release(task->problems[k].anchor);
            task->problems[k].anchor = baseline_of(&task->arena, space);
            space_free(space);
        }
    spec_free(written);
}

static struct space *build_share(const struct problem *problem, struct shard shard,
                                 struct error *error)
{
    if (shard.count > 1 && problem->spec->group_count) {
        error_format(error, ERROR_INPUT,
                     "%s: --shard cannot divide a search by groups, as each starts from the best "
                     "of the one before; use --mpi, or remove the groups",
                     problem->spec->path);
        return NULL;
    }
    struct space *whole = space_build(problem, error);
    if (!whole || shard.count < 2)
        return whole;
    struct space *share = shard_of(whole, shard, error);
    space_free(whole);
    return share;
}

bool task_list_problems(struct task *task, const struct device_info *device, struct error *error)
{
    const struct problem *problems;
    size_t count;
    if (!problem_list(&task->arena, task->spec, device, &problems, &count, error))
        return false;
    task->problems = arena_alloc(&task->arena, count, sizeof *task->problems);
    task->problem_count = count;
    for (size_t k = 0; k < count; k++)
        task->problems[k] = (struct task_problem){task, k, .problem = &problems[k]};
    return true;
}

void task_forget_problems(struct task *task)
{
    for (size_t k = 0; k < task->problem_count; k++) {
        plan_free(task->problems[k].plan);
        space_free(task->problems[k].space);
        config_release(task->problems[k].baseline);
        config_release(task->problems[k].anchor);
        json_decref(task->problems[k].overrides);
    }
    json_decref(task->files);
    task->problems = NULL;
    task->problem_count = 0;
    task->files = NULL;
}

bool task_build_spaces(struct task *task, const struct device_info *device, struct error *error)
{
    if (task->problems)
        return true;
    if (!task_list_problems(task, device, error))
        return false;
    for (struct task_problem *one = task->problems; one < task->problems + task->problem_count;
         one++) {
        if (!(one->space = build_share(one->problem, task->shard, error)))
            return false;
        one->baseline = baseline_of(&task->arena, one->space);
        one->anchor = config_keep(one->baseline);
        /* A fault in the budget or the objective shows now, and not when the problem has its turn.
         */
        if (!search_section_apply(&task->spec->search, one->problem->slots, NULL,
                                  &(struct engine_options){.space = one->space}, error) ||
            !score_check(one->problem, one->baseline, error))
            return false;
    }
    return true;
}

json_t *task_overrides_json(const struct task *task, struct config *anchor)
{
    json_t *sets = json_array();
    for (size_t k = 0; k < task->overrides.set_count; k++)
        json_array_append_new(sets, json_string(task->overrides.sets[k]));
    return json_pack("{s:o, s:s?, s:o*}", "set", sets, "timeout", task->overrides.timeout, "anchor",
                     config_to_json(anchor));
}

bool task_plan_problem(struct task *task, size_t problem, const struct device_info *device,
                       struct error *error)
{
    struct task_problem *one = &task->problems[problem];
    if (!task->sources &&
        !(task->sources = sources_for_device(task->spec, device, &task->snapshot, error)))
        return false;
    plan_free(one->plan);
    json_decref(one->overrides);
    one->overrides = task_overrides_json(task, one->anchor);
    struct arena arena = {0};
    struct recipe recipe;
    bool ok = (one->plan = plan_create(one->problem, device, task->sources, one->anchor, error)) &&
              (!one->baseline || recipe_create(&arena, one->plan, one->baseline, &recipe, error));
    arena_release(&arena);
    return ok;
}

bool task_plan(struct task *task, const struct device_info *device, struct error *error)
{
    find_anchors(task, device);
    sources_free(task->sources);
    task->sources = NULL;
    for (size_t k = 0; k < task->problem_count; k++)
        if (!task_plan_problem(task, k, device, error))
            return false;
    return true;
}

bool task_check(struct task *task, struct device_choice choice, const atomic_int *stop,
                struct error *error)
{
    struct device_info device = {.features = ~0u};
    if (task->spec->uses_device) {
        struct link link = {0};
        bool found = devices_choose(task->spec, choice, -1, stop, &device, &link, error);
        link_stop(&link, NULL);
        return found && task_build_spaces(task, &device, error) &&
               (task->spec->lacks_kernels || task_plan(task, &device, error));
    }
    enum backend_kind only = 0;
    if ((choice.backend && !devices_parse_backend(choice.backend, &only, error)) ||
        !task_build_spaces(task, NULL, error))
        return false;
    for (int k = 0; k < BACKEND_COUNT && !task->spec->lacks_kernels; k++) {
        device.backend = (enum backend_kind)k;
        if (task->spec->has_backend[k] &&
            (choice.backend ? only == device.backend : spec_is_for(task->spec, device.backend)) &&
            !task_plan(task, &device, error))
            return false;
    }
    return true;
}

void task_put_plan(struct strbuf *out, const struct task_problem *problem)
{
    struct task *task = problem->task;
    protocol_carry_plan(WIRE_TO(out),
                        &(struct plan_request){&task->snapshot, task->spec->path, task->overrides,
                                               problem->index, problem->anchor,
                                               problem->plan->revision});
}

struct store_revision task_describe(struct task *task, size_t problem, struct hash reference)
{
    const struct plan *plan = task->problems[problem].plan;
    if (!task->files)
        task->files = sources_hash_other_files(task->sources);
    return (struct store_revision){
        .key = plan_revision_key(plan, reference),
        .backend = backend_name(plan->device.backend),
        .device = plan->device.name,
        .device_info = &plan->device,
        .sources = &task->snapshot,
        .spec_path = task->spec->path,
        .overrides = task->problems[problem].overrides,
        .files = task->files,
        .reference = reference,
    };
}

bool task_open_shipping(struct task *task, struct store *store, struct shipping *shipping,
                        const char **name, struct error *error)
{
    struct spec_texts sets = {(const char **)task->overrides.sets, task->overrides.set_count};
    *shipping =
        (struct shipping){store, .present = version_read(&task->snapshot, task->spec->path, sets)};
    if (!shipping->present->spec) {
        *error = shipping->present->fault;
        return false;
    }
    *name = shipping_name(shipping);
    return shipping_check(shipping, error);
}

bool task_baseline_is_reference(const struct task *task, size_t problem)
{
    const struct spec *spec = task->spec;
    bool is_needed = !spec->validator_count;
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        is_needed |= spec->arguments[k].kind == ARGUMENT_BUFFER &&
                     spec->arguments[k].access >= ACCESS_WRITE && !spec_validates(spec, k);
    return spec->compares_with_baseline && is_needed &&
           config_equal(task->problems[problem].baseline, task->problems[problem].anchor);
}

static bool restore_sources(struct task *task, struct store *store,
                            const struct stored_build *build, const char *path, struct error *error)
{
    struct snapshot stored = {0};
    bool ok = store_read_sources(store, build->id, &stored, error);
    for (size_t k = 0; k < stored.count; k++) {
        const struct snapshot_file *file = stored.files[k];
        snapshot_add(&task->snapshot,
                     path_beside_moved_spec(&task->arena, file->path, build->spec_path, path),
                     file->text, file->size);
    }
    task->snapshot.sealed = true;
    snapshot_release(&stored);
    return ok;
}

/* Whether a problem has just these values, by name. */
static bool problem_is(const struct problem *problem, const json_t *values)
{
    struct arena arena = {0};
    bool same = json_object_size(values) == problem->value_count;
    for (size_t k = 0; same && k < problem->value_count; k++) {
        size_t slot = problem->value_slots[k];
        const json_t *value = json_object_get(values, problem->spec->scope.names[slot].name);
        same = value && value_same(problem->slots[slot], value_from_json(&arena, value));
    }
    arena_release(&arena);
    return same;
}

bool task_restore(struct task *task, struct store *store, const struct stored_build *build,
                  const char *path, const struct device_info *device, const json_t *problem,
                  size_t *index, struct error *error)
{
    *task = (struct task){0};
    struct spec_texts sets = build_sets(&task->arena, build);
    task->overrides = (struct spec_overrides){
        sets.items, sets.count,
        .timeout = json_string_value(json_object_get(build->overrides, "timeout"))};
    const char *moved =
        path_beside_moved_spec(&task->arena, build->spec_path, build->spec_path, path);
    if (!restore_sources(task, store, build, path, error) ||
        !(task->spec = spec_load(&task->snapshot, moved, &task->overrides, error)) ||
        !plan_check_features(task->spec, device, error) || !task_build_spaces(task, device, error))
        return false;
    for (*index = 0; *index < task->problem_count; ++*index) {
        struct task_problem *one = &task->problems[*index];
        if (!problem_is(one->problem, problem))
            continue;
        config_release(one->anchor);
        one->anchor = config_from_json(json_object_get(build->overrides, "anchor"));
        return true;
    }
    return error_set(error, ERROR_INPUT, "on this device, the spec as tuned has no such problem");
}

void task_release(struct task *task)
{
    task_forget_problems(task);
    sources_free(task->sources);
    spec_free(task->spec);
    snapshot_release(&task->snapshot);
    arena_release(&task->arena);
    *task = (struct task){0};
}
