/*
 * What a searcher implements. To add one, write a file that ends in a `struct searcher`, and list
 * it in search.c. That file does what all have in common: it keeps the history, drops proposals of
 * known points, turns every failure into a cost of NAN, and ends the search when the space is used
 * up. If an adaptive searcher proposes only known points, search.c takes a random one.
 */
#pragma once

#include "base/table.h"
#include "search/search.h"

struct point_evaluation {
    const uint32_t *point;
    bool answered;
    bool is_revised;        /* its latest answer has replaced a pass */
    struct outcome outcome; /* the cost is finite, or NAN for a failure and while unanswered */
};

/* Every point that a search has proposed or been told of, as evaluations. Searchers only read it.
 */
struct history {
    const struct space *space;
    struct point_evaluation **evaluations; /* in the order that they became known */
    size_t count;
    struct point_evaluation **answers; /* the answered ones, in the order of their first answers */
    size_t answer_count;
    const struct point_evaluation
        *best;                 /* NULL until one has a cost; a tie goes by written order */
    size_t answers_since_gain; /* since the best cost last improved */
    size_t revisions;          /* how many answers have replaced a pass */
    struct table by_key;
};

struct point_evaluation *history_find(const struct history *history,
                                      const uint32_t *point); /* or NULL */

static inline size_t history_pending(const struct history *history)
{
    return history->count - history->answer_count;
}

/* How far random_propose() has got. */
struct shuffle {
    struct rng rng;
    uint64_t dealt;
    struct table moved; /* in a counted space: the entries that the shuffle has swapped */
    struct table drawn; /* in any other: the points drawn so far */
};

struct search {
    const struct space *space;
    struct search_options options;
    const struct searcher *searcher;
    void *state; /* the searcher's own; it starts zeroed */
    struct history history;
    struct arena arena; /* freed when the search is closed */
    struct rng rng;
    size_t *varying; /* the axes that have more than one value, and that this search may change */
    size_t varying_count;
    struct shuffle shuffle;
    uint32_t *cursor; /* the point that exhaustive_propose() has reached; NULL before it starts */
    enum walk walk;   /* how its last step ended */
};

/* Of the functions, only `propose` is required. */
struct searcher {
    const char *name;
    size_t state_size;
    bool adapts;
    bool (*open)(struct search *search, struct error *error);
    void (*close)(struct search *search); /* called even if `open` has failed */

    /* A valid configuration. It is in the history, unanswered, before the next call. */
    enum proposal (*propose)(struct search *search, uint32_t *point, struct error *error);

    /* After each claim and each answer, whether or not this searcher proposed it. */
    void (*notice)(struct search *search, const struct point_evaluation *evaluation);

    /* As search_extent(); the default is the whole space. */
    double (*extent)(const struct search *search);

    /* As search_is_promising(). To have it is to allow the caller to drop pending points. */
    bool (*is_promising)(struct search *search, const struct point_evaluation *pending);
};

extern const struct searcher auto_searcher, exhaustive_searcher, groups_searcher, random_searcher;
extern const struct searcher annealing_searcher, command_searcher, genetic_searcher, local_searcher,
    model_searcher;

/* Sets an ERROR_INPUT, for `return proposal_error(...)`. */
#define proposal_error(error, ...) (error_format(error, ERROR_INPUT, __VA_ARGS__), PROPOSAL_ERROR)

/* Any searcher may fall back on these two. */
enum proposal exhaustive_propose(struct search *search, uint32_t *point, struct error *error);
enum proposal random_propose(struct search *search, uint32_t *point, struct error *error);

/* Changes up to `count` random axes, and then repairs the point if it is not valid. */
void mutator_change(struct search *search, uint32_t *point, size_t count);

/*
 * Looks for an untried point near `from`: first `count` changes away, and then further. If it finds
 * none, it gives a random valid point, which may have been tried.
 */
void mutator_find_untried(struct search *search, const uint32_t *from, size_t count,
                          uint32_t *point);
