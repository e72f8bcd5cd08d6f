/* A spec, loaded and checked as far as can be without running anything. */
#pragma once

#include "base/table.h"
#include "choose/shipping.h"
#include "measure/plan/plan.h"
#include "search/space/shard.h"
#include "store/read.h"
#include "tune/devices.h"

struct task_problem {
    struct task *task;
    size_t index; /* among its problems */
    const struct problem *problem;
    struct config *values; /* the problem's */
    struct space *space;   /* this and the next two are NULL until task_build_spaces() */
    struct config *baseline;
    /*
     * The baseline of the spec as written. References use it, so that a configuration picked with
     * --set is never judged against itself.
     */
    struct config *anchor;
    struct plan *plan; /* this and the next are NULL until task_plan() */
    json_t *overrides; /* what the store keeps, beside the sources, to make this plan again */
    struct arena arena;
};

/* It does not move once its problems are listed. */
struct task {
    struct arena arena;
    struct snapshot snapshot;
    struct spec_overrides overrides;
    struct spec *spec;
    struct shard shard;            /* may be set between loading and building the spaces */
    struct task_problem *problems; /* NULL until they are listed */
    size_t problem_count;          /* of those that are listed */
    struct task_problem **added;
    size_t added_count;
    struct table by_values;  /* the index of each problem, by problem_key() */
    struct spec *written;    /* without the --set options for parameters, if there are any */
    struct sources *sources; /* NULL until a problem is planned */
    json_t *files;           /* sources_hash_other_files(), once the store has needed it */
};

/* What the overrides point to outlives the task. Release it even if this fails. */
bool task_load(struct task *task, const char *path, const struct spec_overrides *overrides,
               struct error *error);

void task_forget_problems(struct task *task);

/*
 * Lists the problems, unless that is done, with a space and a baseline for each. A range gives its
 * typical value, or another if no configuration is valid there. `device` may be NULL unless the
 * spec uses it.
 */
bool task_build_spaces(struct task *task, const struct device_info *device, struct error *error);

/* Plans each problem for this device, and checks that its baseline's arguments make sense. */
bool task_plan(struct task *task, const struct device_info *device, struct error *error);

/*
 * Adds a problem that the spec need not list, with its space and its plan, after task_plan(). It
 * lasts as the others do, and its index follows theirs. NULL on an error, which is an ERROR_INPUT
 * if no configuration is valid there. If the task has the problem already, this gives that one.
 */
struct task_problem *task_add_problem(struct task *task, const struct config *values,
                                      struct error *error);

/* The same for another rank's task, which needs no space, and is told the anchor. */
struct task_problem *task_adopt_problem(struct task *task, const struct config *values,
                                        struct config *anchor, const struct device_info *device,
                                        struct error *error);

static inline size_t task_count_problems(const struct task *task) /* listed or added */
{
    return task->problem_count + task->added_count;
}

/* By its index, whether it was listed or added. So are the `problem` arguments below. */
struct task_problem *task_problem_at(const struct task *task, size_t index);

/* As task_plan() for one problem, with the anchor that it has. */
bool task_plan_problem(struct task *task, size_t problem, const struct device_info *device,
                       struct error *error);

/*
 * Builds the spaces, reads the sources and sizes the baseline's arguments, for each language that
 * the choice allows. It looks for a device only if the spec uses device.NAME.
 */
bool task_check(struct task *task, struct device_choice choice, const atomic_int *stop,
                struct error *error);

/* Appends what a worker needs of a planned problem: a plan_request. */
void task_put_plan(struct strbuf *out, const struct task_problem *problem);

/* The same without the files, which may be large, for a worker that has a problem of this task. */
void task_put_next_plan(struct strbuf *out, const struct task_problem *problem);

/*
 * What a planned problem's results are stored under. The caller adds the name, and what
 * revision_describe() gives. `reference` is from references_hash().
 */
struct store_revision task_describe(struct task *task, size_t problem, struct hash reference);

/* A new object: what the store keeps of the overrides. `anchor` may be NULL. */
json_t *task_overrides_json(const struct task *task, struct config *anchor);

/* Opens the task's shipping, and finds the spec's name in the database. Always release it. */
bool task_open_shipping(struct task *task, struct store *store, struct shipping *shipping,
                        const char **name, struct error *error);

/* Whether nothing can pass if the baseline fails. */
bool task_baseline_is_reference(const struct task *task, size_t problem);

/*
 * Loads a task as a stored run had it, with `problem` as its only one. Its files are taken to
 * have moved with the spec, which is now at `path`. The build outlives the task.
 */
bool task_restore(struct task *task, struct store *store, const struct stored_build *build,
                  const char *path, const struct device_info *device, const json_t *problem,
                  size_t *index, struct error *error);

void task_release(struct task *task);
