/*
 * The surrogate predicts how untried points will rank, from the trials so far. However long the
 * history is, it learns from a bounded part, its members: the best trials, the newest, and a sample
 * of the rest.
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
    size_t members[PROCESS_CAPACITY]; /* each member's place among the history's trials */
    size_t seen;                      /* trials at the last update */
    size_t settled; /* the trials before this were answered when members were last chosen */
    size_t fitted;  /* answers when the settings were last fitted */
    struct ranked ranked[PROCESS_CAPACITY]; /* the answered members, best first */
    size_t ranked_count;
    struct stretch stretch;
    float evidence[PROCESS_CAPACITY], effort_evidence[PROCESS_CAPACITY];
    float to_beat;
    float *input; /* scratch */
};

/* It lives in the arena. */
struct surrogate *surrogate_make(struct arena *arena, const struct search_context *context,
                                 const struct hints *hints);

/*
 * Learns the history's new trials. True if it refitted, so that all batches must be solved again.
 */
bool surrogate_update(struct surrogate *self);

/* The point of the answered trial with that rank, from 0. NULL if there is none, or it failed. */
const uint32_t *surrogate_leader(const struct surrogate *self, size_t rank);

void surrogate_put(struct surrogate *self, struct batch *batch, size_t place,
                   const uint32_t *point);

/*
 * The expected improvement of each point. Under a time budget, it is divided by the point's effort.
 */
void surrogate_score(const struct surrogate *self, struct batch *batch, float scores[BATCH]);
