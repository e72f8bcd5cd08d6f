/*
 * Tries one configuration at other sizes, a job at a time, and comes to a verdict. If it fails
 * there, further sizes can find a constraint that describes where it is right.
 */
#pragma once

#include "store/verdict.h"
#include "tune/job.h"
#include "tune/task.h"

/* Start from the first four members. It owns its configurations. */
struct size_trials {
    const struct task_problem *problem;
    struct config *config;
    bool describes; /* look for that constraint */

    /* The first size goes alone, as its failure spares the others. If they compile, that is slower.
     */
    bool is_stepwise;

    bool has_listed;
    struct tried_size {
        struct config *size;
        enum size_state { SIZE_WANTED, SIZE_OUT, SIZE_PASSED, SIZE_VOID, SIZE_FAILED } state;
        char *message; /* of the last two */
    } * tried;
    size_t tried_count, awkward_count; /* the awkward ones come first */
    double describing_since;
    bool is_late; /* to try any more */
};

/* Before the first job: has these sizes tried in place of the awkward ones. It takes the list. */
void size_trials_list(struct size_trials *trials, struct config_list sizes);

/* A job that can run now, or NULL. The verdict is ready once it gives NULL with no job out. */
struct job *size_trials_next(struct size_trials *trials);

/* The caller frees the job. */
void size_trials_report(struct size_trials *trials, struct job *job);

/* Whether its jobs need no program that the configuration's own size does not. */
bool size_trials_compile_nothing(struct size_trials *trials);

/*
 * A constraint is for all configurations, unless `right` is one that has passed at other sizes: it
 * is then for those that differ from `right` as this one does. Release the verdict.
 */
struct size_verdict size_trials_verdict(struct size_trials *trials, const struct config *right);

void size_trials_release(struct size_trials *trials);

/* Tells apart problems that differ in an integer which the trials do not vary, such as 0 or 1. */
struct hash size_trials_switches(const struct problem *problem);

/*
 * A job's `reference` for that size. As for `ktune run`, a reference that is built from the
 * baseline takes the one of that size.
 */
struct config *size_trials_reference(const struct task_problem *problem, const struct config *size);

/*
 * For size_constraint.c: what is known of a size. One that is new becomes wanted, or counts as
 * failed if the spec does not allow it. It takes the reference, which may be NULL.
 */
enum size_state size_trials_ask(struct size_trials *trials, struct config *size);

/* Appends a condition on the problem that rules out `failed`. False while it awaits some size. */
bool size_constraint_find(struct size_trials *trials, const struct config *failed,
                          struct strbuf *out);

/* Appends the condition that each value in which `failed` differs is the problem's own. */
void size_constraint_fix(const struct problem *problem, const struct config *failed,
                         struct strbuf *out);
