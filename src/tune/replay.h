/* Searching a recording. It is an executor, so the engine cannot tell it from a device. */
#pragma once

#include "store/recording/recording.h"
#include "tune/engine/engine.h"
#include "tune/task.h"

struct replay_options {
    const struct spec_overrides *overrides; /* of which only those of `search` count */
    size_t in_flight; /* proposals that are out at once; they are answered in order */
    bool fresh;
    bool is_workload;    /* the file has a recording for each problem; if not, it has just one */
    const char *command; /* as `runs` is to show it */
};

/* One problem of it. */
struct replayed {
    const struct recording *recording;
    struct task_problem problem; /* only its index, for jobs to carry */
    struct engine_options engine;
    struct space *space;
    size_t *rows;    /* the last row of each configuration, by its index in the space */
    uint32_t *point; /* scratch */
};

struct replay {
    struct executor executor;
    struct replayed *problems;
    size_t problem_count, most_variants;
    struct observer *observer;
    struct arena arena;
    struct job_queue waiting;
    bool is_imported; /* the searcher may know the answers already */
};

/* The file outlives the replay, which does not move. Close it even if this fails. */
bool replay_open(struct replay *replay, const struct recording_file *file,
                 const struct replay_options *options, struct error *error);

bool replay_search(struct replay *replay, struct store *store, struct observer *observer,
                   bool *has_winner, struct error *error);

void replay_close(struct replay *replay);
