/*
 * A burst is many runs of a candidate's steps, back to back, as an application would launch them.
 * Buffers are restored before the first run only, and the cache is never flushed.
 */
#pragma once

#include "device/backend.h"

struct candidate;

/* What a candidate keeps between its bursts. It starts zeroed. */
struct bursts {
    bool is_prepared;
    bool is_unbroken;    /* see command_list_is_unbroken() */
    size_t commands;     /* of one run */
    struct graph *graph; /* NULL if the back end has none for these steps */
    size_t runs_in_graph;
    bool has_launched_graph;
    double run_ms;   /* of each run in the last burst, or 0 */
    double *samples; /* for the metric `sustained_ms`; in the candidate's arena */
    size_t sample_count;
};

/* Runs the steps once to learn their commands, unless that is done. */
bool burst_prepare(struct candidate *candidate, double length_ms, struct error *error);

/* One burst of about `length_ms`, or of one run if that is longer. It sets `run_ms`. */
bool burst_run(struct candidate *candidate, double length_ms, struct error *error);

/*
 * As validate_run(). After a burst, it first runs the steps once from the declared contents. What
 * the burst did to the guards and the inputs still shows then.
 */
bool burst_validate(struct candidate *candidate, struct error *error);

/* What the steps both read and write, and so hand on from one run of a burst to the next. */
enum carried { CARRIES_NOTHING, CARRIES_REALS, CARRIES_INTEGERS };

enum carried burst_carries(const struct candidate *candidate);

/* Frees the graph, before the buffers and programs that it uses can go. The samples stay. */
void bursts_end(struct candidate *candidate);
