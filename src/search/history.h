/* Every point that a search has proposed or been told of, as trials. Searchers only read it. */
#pragma once

#include "base/table.h"
#include "search/search.h"

struct trial {
    const uint32_t *point;
    bool answered;
    struct outcome outcome; /* the cost is finite, or NAN for a failure and while unanswered */
};

/* Start from `{.space = space}`. Trials stay where they are until the history is released. */
struct history {
    const struct space *space;
    struct trial **trials; /* in the order that they became known */
    size_t count;
    struct trial **answers; /* the answered ones, in the order of their first answers */
    size_t answer_count;
    const struct trial *best;  /* NULL until one has a cost; a tie goes by written order */
    size_t answers_since_gain; /* since the best cost last improved */
    struct table by_key;
    struct arena arena;
};

struct trial *history_find(const struct history *history, const uint32_t *point); /* or NULL */
struct trial *history_add(struct history *history, const uint32_t *point);        /* a new one */
void history_answer(struct history *history, struct trial *trial, struct outcome outcome);
void history_release(struct history *history);

static inline size_t history_pending(const struct history *history)
{
    return history->count - history->answer_count;
}
