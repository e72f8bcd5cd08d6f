/*
 * What the trials so far say of the configurations that are left. It follows a history of any
 * length, and learns from a bounded part: the best trials, the newest, and a sample of the rest.
 */
#pragma once

#include "search/auto/hints.h"
#include "search/auto/ranks.h"
#include "search/searcher.h"

struct surrogate {
    const struct search_context *context;
    const struct hints *hints;
    struct features *features;
    struct process process;
    size_t members[PROCESS_CAPACITY]; /* each point's place among the history's trials */
    size_t seen;                      /* trials at the last update */
    size_t settled; /* trials that were all answered when members were last chosen */
    size_t fitted;  /* answers when the settings were last fitted */
    struct ranked ranked[PROCESS_CAPACITY]; /* the answered points, best first */
    size_t ranked_count;
    struct stretch stretch;
    float evidence[PROCESS_CAPACITY], effort_evidence[PROCESS_CAPACITY];
    float to_beat;
    float *point; /* scratch */
};

/* It lives in the arena. */
struct surrogate *surrogate_make(struct arena *arena, const struct search_context *context,
                                 const struct hints *hints);

/* Catches up with the history. True if it began anew, so that all batches must be solved again. */
bool surrogate_update(struct surrogate *self);

/* The configuration of the answered trial of that rank, from 0; NULL if it failed or is none. */
const uint32_t *surrogate_leader(const struct surrogate *self, size_t rank);

void surrogate_put(struct surrogate *self, struct batch *batch, size_t place,
                   const uint32_t *config);

/* The gain expected of measuring each, for its compile time where time is the budget. */
void surrogate_score(const struct surrogate *self, struct batch *batch, float scores[BATCH]);
