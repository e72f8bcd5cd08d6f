/*
 * The surrogate predicts how untried points will rank, from the evaluations so far. However long
 * the history is, it learns from a bounded part, its members: the best evaluations, the newest, and
 * a sample of the rest.
 */
#pragma once

#include "search/auto/effort.h"
#include "search/auto/hints.h"

struct surrogate {
    const struct search *search;
    const struct history *history;
    struct hints hints;
    struct features *features;
    struct process process;
    size_t members[PROCESS_CAPACITY]; /* each member's place among the history's evaluations */
    size_t seen;                      /* evaluations at the last update */
    size_t settled; /* the evaluations before this were answered when members were last chosen */
    size_t fitted;  /* answers when the settings were last fitted */
    struct ranked ranked[PROCESS_CAPACITY]; /* the answered members, best first */
    size_t ranked_count;
    struct stretch stretch;
    float evidence[PROCESS_CAPACITY];
    float ranks[PROCESS_CAPACITY]; /* each member's, stretched; predicted if it is pending */
    float to_beat;
    struct effort_model effort;
    float *input; /* scratch */
};

/* `self` starts zeroed. The caller closes its hints. */
void surrogate_open(struct surrogate *self, struct search *search);

/* Learns the history's new evaluations. True if it refitted, so all batches must be solved again.
 */
bool surrogate_update(struct surrogate *self);

/* The point of the answered evaluation with that rank, from 0. NULL if there is none, or it failed.
 */
const uint32_t *surrogate_ranked_point(const struct surrogate *self, size_t rank);

/* Whether a pending evaluation is predicted to rank among the very best. */
bool surrogate_is_promising(const struct surrogate *self, const struct point_evaluation *pending);

/* The point as an input of the process. It lasts until the next call. */
const float *surrogate_describe(const struct surrogate *self, const uint32_t *point);

/* The expected improvement of each point, lowered if it is slow to compile. */
void surrogate_score(const struct surrogate *self, struct batch *batch, float scores[BATCH]);
