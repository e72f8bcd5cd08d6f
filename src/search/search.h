/*
 * Searchers, behind one ask and tell interface. Many proposals may be out at once, and answers may
 * come in any order. No configuration is proposed twice, or after it was told or claimed. Budgets
 * are the caller's business. A searcher cannot tell a device from a recording.
 */
#pragma once

#include "base/status.h"
#include "search/space/space.h"

struct search;

/* Something known of a configuration without measuring it. `call` is NULL if nothing is. */
struct search_model {
    double (*call)(void *context, const uint32_t *config); /* lower is better; NAN if unknown */
    void *context;
};

struct search_block {
    /* The extents of the main kernel's block, 1 where unused. False if they are not known.
     * The configuration need not be valid. */
    bool (*call)(void *context, const uint32_t *config, double extents[3]);
    void *context;
};

/* In a prior's configuration: the source lacks that parameter, or had a value that the axis lacks.
 */
#define SEARCH_NO_INDEX UINT32_MAX

/* What was measured under the same name for one other problem, device or revision. */
struct search_prior {
    const uint32_t *configs; /* one after another, as indices into the present axes; valid or not */
    const double *costs;     /* as in an outcome, on any scale; NAN for a failure */
    size_t count;
    /*
     * How far to trust it before any evidence, up to 1: about 0.9 for another revision, 0.7 for
     * another problem, 0.5 for another device, and their product where several differ.
     */
    double likeness;
};

/* For the searcher `command`. */
struct search_command {
    struct spec_texts words;
    const char *folder;
    double silence_seconds; /* how long it may leave a question unanswered */
};

struct search_options {
    const char *searcher;
    uint64_t seed;
    uint64_t budget; /* evaluations in all, those told beforehand included; 0 if open-ended */
    const struct spec_indices *groups; /* of axes, to be searched one group after another */
    size_t group_count;
    /*
     * 0 for none. With groups, a group ends after so many answers without a gain: that takes the
     * place of the caller's own patience, which would end the search within the first group.
     * Without, it only tells `auto` that the caller decides when the gains have stopped.
     */
    uint64_t patience;
    bool timed; /* wall time is a budget, so that the search is not open-ended */
    struct search_model model;
    struct search_block block; /* without it, axes with the usual names, such as block_size_x */
    const struct search_prior *priors; /* any number; the most alike are used */
    size_t prior_count;
    struct search_command command;
    double deadline;     /* by clock_seconds(), for groups to share out the time; 0 for none */
    const bool *varying; /* set by the front end to the present group's axes; else NULL */
};

struct outcome {
    enum status status;
    double cost; /* the objective, negated if it is maximised; NAN unless there is one */
    double compile_ms;
};

enum proposal {
    PROPOSAL_MADE,
    PROPOSAL_WAIT,  /* nothing until an answer comes; only while some are out */
    PROPOSAL_LATER, /* a `command` is still thinking: ask again soon, even if none is out */
    PROPOSAL_DONE,
    PROPOSAL_ERROR,
};

/* An unknown name is an ERROR_INPUT that offers the nearest. */
bool search_check_name(const char *searcher, struct error *error);

/* The space and what the options point to outlive the search. */
struct search *search_open(const struct space *space, const struct search_options *options,
                           struct error *error);
void search_close(struct search *search);

/*
 * Whether answers steer it. If not, the seed alone fixes its order, and it can be asked far ahead.
 */
bool search_adapts(const struct search *search);

/* How many configurations it would propose in all, if never stopped; with groups, about so many. */
double search_extent(const struct search *search);

enum proposal search_ask(struct search *search, uint32_t *config, struct error *error);

/* Takes a configuration as proposed, such as the baseline. False if it is known, or not valid. */
bool search_claim(struct search *search, const uint32_t *config);

/*
 * For a proposed or claimed configuration, or for one that an earlier run measured; tell those
 * first, in the order of their measuring. A later answer replaces an earlier one. A configuration
 * outside the space is ignored.
 */
void search_tell(struct search *search, const uint32_t *config, struct outcome outcome);
