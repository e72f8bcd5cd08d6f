/*
 * Searchers, behind one ask and tell interface. Many proposals may be out at once, and answers may
 * come in any order. No configuration is proposed twice, or after it was told or claimed. Budgets
 * are the caller's business. A searcher cannot tell a device from a recording.
 */
#pragma once

#include "base/status.h"
#include "space/space.h"

struct search;

struct search_options {
    const char *searcher;
    uint64_t seed;
    uint64_t budget; /* evaluations in all, those told beforehand included; 0 if open-ended */
    const struct spec_indices *groups; /* of axes, to be searched one group after another */
    size_t group_count;
    /*
     * Only with groups, and 0 for none: a group ends after so many answers without a gain. It takes
     * the place of the caller's own patience, which would end the search within the first group.
     */
    uint64_t patience;
};

struct outcome {
    enum status status;
    double cost; /* the objective, negated if it is maximised; NAN unless there is one */
    double compile_ms;
};

enum proposal {
    PROPOSAL_MADE,
    PROPOSAL_WAIT, /* nothing until an answer comes; only while some are out */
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
