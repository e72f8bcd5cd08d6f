#include "tune/task.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "measure/plan/recipe.h"
#include "measure/plan/score.h"
#include "search/search.h"
#include "tune/limits/share.h"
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

static void load_as_written(struct task *task)
{
    struct spec_overrides kept = keep_parameters_as_written(task);
    struct error ignored;
    if (!task->written && kept.set_count < task->overrides.set_count)
        task->written = spec_load(&task->snapshot, task->spec->path, &kept, &ignored);
}

/* If the spec has no valid configuration without --set, the anchor stays the baseline. */
static void find_anchor(struct task_problem *one, const struct device_info *device)
{
    const struct spec *written = one->task->written;
    struct arena arena = {0};
    struct error ignored;
    const struct problem *problem =
        written ? problem_create(&arena, written, device, one->values, NULL, &ignored) : NULL;
    struct space *space = problem ? space_build(problem, &ignored) : NULL;
    if (space) {
        config_release(one->anchor);
        one->anchor = baseline_of(&arena, space);
    }
    space_free(space);
    arena_release(&arena);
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

struct task_problem *task_problem_at(const struct task *task, size_t index)
{
    return index < task->problem_count ? &task->problems[index]
                                       : task->added[index - task->problem_count];
}

static struct task_problem *find_problem(const struct task *task, const struct config *values)
{
    size_t index;
    return table_get(&task->by_values, problem_key(values), &index) ? task_problem_at(task, index)
                                                                    : NULL;
}

static void release_problem(struct task_problem *one)
{
    plan_free(one->plan);
    space_free(one->space);
    config_release(one->values);
    config_release(one->baseline);
    config_release(one->anchor);
    json_decref(one->overrides);
    arena_release(&one->arena);
    *one = (struct task_problem){0};
}

void task_forget_problems(struct task *task)
{
    for (size_t k = 0; k < task_count_problems(task); k++)
        release_problem(task_problem_at(task, k));
    table_release(&task->by_values);
    json_decref(task->files);
    task->problems = NULL;
    task->added = NULL;
    task->problem_count = task->added_count = 0;
    task->files = NULL;
}

/* Makes the task's next problem, which is not yet counted. Release it if this fails. */
static bool begin_problem(struct task *task, const struct config *values,
                          const struct device_info *device, struct task_problem *one,
                          struct error *error)
{
    *one = (struct task_problem){task, .index = task_count_problems(task)};
    const struct problem *near = one->index ? task_problem_at(task, 0)->problem : NULL;
    if (!(one->problem = problem_create(&one->arena, task->spec, device, values, near, error)))
        return false;
    one->values = problem_to_config(one->problem);
    return true;
}

/* A fault in the budget or the objective shows now, and not when the problem has its turn. */
static bool build_space(struct task_problem *one, struct error *error)
{
    if (!(one->space = build_share(one->problem, one->task->shard, error)))
        return false;
    one->baseline = baseline_of(&one->arena, one->space);
    one->anchor = config_keep(one->baseline);
    return search_section_apply(&one->task->spec->search, one->problem->slots, NULL,
                                &(struct engine_options){.space = one->space}, error) &&
           score_check(one->problem, one->baseline, error);
}

/* Appends to `problems`, which has room, unless the problem is there. */
static bool list_problem(struct task *task, const struct config *values,
                         const struct device_info *device, struct error *error)
{
    struct task_problem *one = &task->problems[task->problem_count];
    if (find_problem(task, values))
        return true;
    if (!begin_problem(task, values, device, one, error) || !build_space(one, error)) {
        release_problem(one);
        return false;
    }
    table_put(&task->by_values, problem_key(values), task->problem_count++);
    return true;
}

/* The error is that of the problem itself, if no other size from its ranges will do either. */
static bool list_problem_or_other(struct task *task, const struct problem *problem,
                                  const struct device_info *device, struct error *error)
{
    static const double SEEKING_SECONDS = 3;
    struct config *values = problem_to_config(problem);
    bool ok = list_problem(task, values, device, error);
    config_release(values);
    double ends_at = clock_seconds() + SEEKING_SECONDS;
    for (unsigned attempt = 1; !ok && attempt < PROBLEM_ATTEMPTS && clock_seconds() < ends_at &&
                               problem_vary_ranges(problem, device, attempt, &values);
         attempt++) {
        struct error ignored;
        ok = values && list_problem(task, values, device, &ignored);
        config_release(values);
    }
    return ok;
}

bool task_build_spaces(struct task *task, const struct device_info *device, struct error *error)
{
    if (task->problems)
        return true;
    struct arena arena = {0};
    const struct problem *problems;
    size_t count;
    double unused;
    bool ok = problem_list_values(&arena, task->spec, device, &problems, &count, error);
    if (ok)
        task->problems = arena_alloc(&task->arena, count, sizeof *task->problems);
    for (size_t k = 0; ok && k < count; k++)
        ok =
            list_problem_or_other(task, &problems[k], device, error) &&
            problem_weight(task->problems[task->problem_count - 1].problem, &unused, error) &&
            work_evaluate(task->problems[task->problem_count - 1].problem, &unused, &unused, error);
    arena_release(&arena);
    if (!ok)
        task_forget_problems(task);
    return ok;
}

json_t *task_overrides_json(const struct task *task, struct config *anchor)
{
    json_t *sets = json_array();
    for (size_t k = 0; k < task->overrides.set_count; k++)
        json_array_append_new(sets, json_string(task->overrides.sets[k]));
    return json_pack("{s:o, s:s?, s:o*}", "set", sets, "timeout", task->overrides.timeout, "anchor",
                     config_to_json(anchor));
}

static bool make_plan(struct task_problem *one, const struct device_info *device,
                      struct error *error)
{
    struct task *task = one->task;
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

bool task_plan_problem(struct task *task, size_t problem, const struct device_info *device,
                       struct error *error)
{
    return make_plan(task_problem_at(task, problem), device, error);
}

bool task_plan(struct task *task, const struct device_info *device, struct error *error)
{
    load_as_written(task);
    sources_free(task->sources);
    task->sources = NULL;
    for (size_t k = 0; k < task_count_problems(task); k++) {
        find_anchor(task_problem_at(task, k), device);
        if (!task_plan_problem(task, k, device, error))
            return false;
    }
    return true;
}

/* With an anchor, the problem gets no space. */
static struct task_problem *find_or_add(struct task *task, const struct config *values,
                                        struct config *anchor, const struct device_info *device,
                                        struct error *error)
{
    struct task_problem *found = find_problem(task, values), one;
    if (found)
        return found;
    bool ok = begin_problem(task, values, device, &one, error);
    if (anchor)
        one.anchor = config_keep(anchor);
    else if ((ok = ok && build_space(&one, error)))
        find_anchor(&one, device);
    if (!ok || !make_plan(&one, device, error)) {
        release_problem(&one);
        return NULL;
    }
    found = arena_copy(&task->arena, &one, sizeof one);
    table_put(&task->by_values, problem_key(values), one.index);
    ARENA_PUSH(&task->arena, task->added, task->added_count, found);
    return found;
}

struct task_problem *task_add_problem(struct task *task, const struct config *values,
                                      struct error *error)
{
    return find_or_add(task, values, NULL, &task->problems->plan->device, error);
}

struct task_problem *task_adopt_problem(struct task *task, const struct config *values,
                                        struct config *anchor, const struct device_info *device,
                                        struct error *error)
{
    return find_or_add(task, values, anchor, device, error);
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

static void put_plan(struct strbuf *out, const struct task_problem *problem, bool has_same_files)
{
    struct task *task = problem->task;
    protocol_carry_plan(WIRE_TO(out),
                        &(struct plan_request){&task->snapshot, task->spec->path, task->overrides,
                                               problem->values, problem->anchor,
                                               problem->plan->revision, has_same_files});
}

void task_put_plan(struct strbuf *out, const struct task_problem *problem)
{
    put_plan(out, problem, false);
}

void task_put_next_plan(struct strbuf *out, const struct task_problem *problem)
{
    put_plan(out, problem, true);
}

struct store_revision task_describe(struct task *task, size_t problem, struct hash reference)
{
    const struct plan *plan = task_problem_at(task, problem)->plan;
    if (!task->files)
        task->files = sources_hash_other_files(task->sources);
    return (struct store_revision){
        .key = plan_revision_key(plan, reference),
        .backend = backend_name(plan->device.backend),
        .device = plan->device.name,
        .device_info = &plan->device,
        .sources = &task->snapshot,
        .spec_path = task->spec->path,
        .overrides = task_problem_at(task, problem)->overrides,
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
    const struct task_problem *one = task_problem_at(task, problem);
    bool is_needed = !spec->validator_count;
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        is_needed |= spec->arguments[k].kind == ARGUMENT_BUFFER &&
                     spec->arguments[k].access >= ACCESS_WRITE && !spec_validates(spec, k);
    return spec->compares_with_baseline && is_needed && config_equal(one->baseline, one->anchor);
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
        !plan_check_features(task->spec, device, error))
        return false;
    struct config *values = config_from_json(problem);
    task->problems = arena_alloc(&task->arena, 1, sizeof *task->problems);
    *index = 0;
    bool ok = list_problem(task, values, device, error);
    config_release(values);
    config_release(task->problems->anchor);
    task->problems->anchor =
        ok ? config_from_json(json_object_get(build->overrides, "anchor")) : NULL;
    return ok;
}

void task_release(struct task *task)
{
    task_forget_problems(task);
    sources_free(task->sources);
    spec_free(task->written);
    spec_free(task->spec);
    snapshot_release(&task->snapshot);
    arena_release(&task->arena);
    *task = (struct task){0};
}
