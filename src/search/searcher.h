/*
 * What a searcher implements. To add one, write a file that ends in a `struct searcher`, and add a
 * row to searchers.c. search.c does what all have in common: it keeps the history, drops proposals
 * of known points, turns every failure into a cost of NAN, and ends the search when the space is
 * used up. If an adaptive searcher proposes only known points, search.c takes a random one.
 */
#pragma once

#include "search/history.h"

/* All of it outlives the searcher. */
struct search_context {
    const struct space *space;
    const struct history *history;
    struct arena *arena; /* for the searcher's state; freed when the search is closed */
    struct search_options options;
    const struct searcher *chosen; /* with groups, the one that searches each of them */
};

struct searcher {
    bool adapts;
    void *(*open)(const struct search_context *context, struct error *error);
    void (*close)(void *state); /* optional; frees what is not in the context's arena */

    /* A valid configuration. It is in the history, unanswered, before the next call. */
    enum proposal (*propose)(void *state, uint32_t *point, struct error *error);

    /* Optional. After each claim and each answer, whether or not this searcher proposed it. */
    void (*notice)(void *state, const struct trial *trial);

    /* Optional. As search_extent(); the default is the whole space. */
    double (*extent)(const void *state);
};

extern const struct searcher auto_searcher, exhaustive_searcher, groups_searcher, random_searcher;
extern const struct searcher annealing_searcher, command_searcher, genetic_searcher, local_searcher,
    model_searcher;

const struct searcher *searcher_find(const char *name, struct error *error);

/* As search_open(), with this searcher whatever the options name. */
struct search *search_open_with(const struct searcher *searcher, const struct space *space,
                                const struct search_options *options, struct error *error);
const struct history *search_history(const struct search *search);
