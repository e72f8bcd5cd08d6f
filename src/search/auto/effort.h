/*
 * What compiling costs, and how much that counts against a point. An effort is the logarithm of a
 * compile time plus a constant, less the mean of those seen. The surrogate's process predicts it.
 */
#pragma once

#include "search/auto/process.h"
#include "search/searcher.h"

struct effort_model {
    float weight; /* 0 while compile times are to play no part; the rest is then out of date */
    float free;   /* only effort above this counts */
    float evidence[PROCESS_CAPACITY];
};

/* For the search's next proposal. `members` has the evaluation of each of the process's inputs. */
void effort_model_update(struct effort_model *self, const struct search *search,
                         const struct process *process,
                         const struct point_evaluation *const *members);

/* Lowers the scores of the points that are predicted to compile slowly. */
void effort_model_discount(const struct effort_model *self, const struct process *process,
                           struct batch *batch, float scores[BATCH]);
