/* The best row that the spec of a revision's newest run allows, and the launches that it makes. */
#pragma once

#include "plan/builds.h"
#include "tune/task.h"

struct winning_launch {
    const struct spec_launch *written;
    const struct spec_kernel *kernel;
    const char *entry;
    const struct program *program; /* for its macros and options */
};

/* It does not move once it is read. */
struct winner {
    struct measurement row;  /* zeroed if there is no winner */
    const struct spec *spec; /* NULL for a recording, which has none of the rest */
    const struct problem *problem;
    struct binding binding;
    struct winning_launch *launches; /* of the steps that this configuration can reach */
    size_t launch_count;
    struct strbuf warning; /* empty unless the winner of `best` was passed over */

    struct store_build build;
    struct task task;
    struct plan plan;
    struct builds builds;
};

/* `about` is the revision's store_describe(). Release the winner even if this fails. */
bool winner_read(struct store *store, int64_t revision, const json_t *about, struct winner *winner,
                 struct error *error);
void winner_release(struct winner *winner);

/* Works out the launches of a winner made by hand: of `row.config`, `spec`, `problem`,
 * `plan.device`. */
bool winner_bind(struct winner *winner, struct error *error);

/* A new array with an object for each launch, as ktune-export(1) describes it. */
json_t *winner_launches(const struct winner *winner);

/* A new object of the macros that a launch is compiled with, as text; for NULL, those of all. */
json_t *winner_macros(const struct winner *winner, const struct winning_launch *launch);
