/* A spec, loaded and checked as far as can be without running anything. */
#pragma once

#include "plan/plan.h"
#include "space/space.h"

struct task_problem {
    const struct problem *problem;
    struct space *space;
    json_t *baseline;
    /*
     * The baseline of the spec as written. References use it, so that a configuration picked with
     * --set is never judged against itself.
     */
    json_t *anchor;
    struct plan *plan; /* NULL until task_plan() */
};

struct task {
    struct arena arena;
    struct snapshot snapshot;
    struct spec_overrides overrides;
    struct spec *spec;
    struct task_problem *problems; /* NULL until task_build_spaces() */
    size_t problem_count;
};

/* What the overrides point to outlives the task. Release it even if this fails. */
bool task_load(struct task *task, const char *path, const struct spec_overrides *overrides,
               struct error *error);

/* `device` may be NULL unless the spec uses it. Once they are built, this does nothing. */
bool task_build_spaces(struct task *task, const struct device_info *device, struct error *error);

/* Plans each problem for this device, and checks that its baseline's arguments make sense. */
bool task_plan(struct task *task, const struct device_info *device, struct error *error);

void task_release(struct task *task);
