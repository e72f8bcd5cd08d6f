/*
 * One interface to all searchers: ask for a point (see space.h), measure it, and tell the outcome,
 * which is its answer. Many points may be pending at once, and answers may come in any order. No
 * point is proposed twice, or after it was told or claimed. The caller enforces the budgets.
 */
#pragma once

#include "base/status.h"
#include "search/space/space.h"

struct search;

/* The spec's `model`: an estimate of a point's cost. `call` is NULL if there is none. */
struct search_model {
    double (*call)(void *context, const uint32_t *point); /* lower is better; NAN if unknown */
    void *context;
};

struct search_block {
    /* Gives the main kernel's block (1 in unused extents), if known. The point may be invalid. */
    bool (*call)(void *context, const uint32_t *point, double extents[3]);
    void *context;
};

/* In a prior's point: the prior lacks that parameter, or has a value that the axis lacks. */
#define SEARCH_NO_INDEX UINT32_MAX

/* A prior: the results of the same spec name for one other problem, device or revision. */
struct search_prior {
    const uint32_t *points; /* one after another, as indices into the present axes; valid or not */
    const double *costs;    /* as in an outcome, on any scale; NAN for a failure */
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
     * 0 for none. With groups, each group ends after so many answers without a gain; the caller
     * must then not apply the patience itself, or the search would end in the first group. Without
     * groups, it only tells `auto` to leave the decision to stop to the caller.
     */
    uint64_t patience;
    bool timed; /* wall time is a budget, so that the search is not open-ended */
    struct search_model model;
    struct search_block block;         /* if unset, `auto` looks for names such as block_size_x */
    const struct search_prior *priors; /* any number; the most alike are used */
    size_t prior_count;
    struct search_command command;
    double deadline;     /* by clock_seconds(), for groups to share out the time; 0 for none */
    const bool *varying; /* NULL from callers; groups.c sets the present group's axes */
};

struct outcome {
    enum status status;
    double cost; /* the objective, negated if it is maximised; NAN unless there is one */
    double compile_ms, time_ms; /* each is NAN or 0 if it is not known */
};

enum proposal {
    PROPOSAL_MADE,
    PROPOSAL_WAIT,  /* ask again after an answer; only while some are pending */
    PROPOSAL_LATER, /* a `command` has not replied yet: ask again soon */
    PROPOSAL_DONE,
    PROPOSAL_ERROR,
};

/* An unknown name is an ERROR_INPUT that offers the nearest. */
bool search_check_name(const char *searcher, struct error *error);

/* The space and what the options point to outlive the search. */
struct search *search_open(const struct space *space, const struct search_options *options,
                           struct error *error);
void search_close(struct search *search);

/* Whether its proposals depend on the answers. If not, it can be asked far ahead at no loss. */
bool search_adapts(const struct search *search);

/* Whether it knows what is promising, and loses nothing if some pending points get no answer. */
bool search_judges_pending(const struct search *search);

/* Whether a pending point is expected to be among the very best. Only for a search that judges. */
bool search_is_promising(struct search *search, const uint32_t *point);

/* How many points it would propose if never stopped. With groups, this is an estimate. */
double search_extent(const struct search *search);

enum proposal search_ask(struct search *search, uint32_t *point, struct error *error);

/*
 * Marks a point that the caller chose, such as the baseline, as pending. False if the point is
 * known already, or is not valid.
 */
bool search_claim(struct search *search, const uint32_t *point);

/*
 * Gives the outcome of a proposed or claimed point. Also tell the points that earlier runs
 * measured: before the first ask, in the order that they were measured. A later answer replaces an
 * earlier one. A point outside the space is ignored.
 */
void search_tell(struct search *search, const uint32_t *point, struct outcome outcome);
