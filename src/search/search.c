#include <stdlib.h>

#include "search/searcher.h"

enum { REPEAT_LIMIT = 1000 }; /* known points proposed in a row, before a random one is taken */

struct search {
    struct search_context context;
    struct history history;
    struct arena arena;
    const struct searcher *searcher;
    void *state;
    void *random; /* state of the random searcher, for when `searcher` is stuck */
};

struct search *search_open_with(const struct searcher *searcher, const struct space *space,
                                const struct search_options *options, struct error *error)
{
    struct search *search = xcalloc(1, sizeof *search);
    search->history.space = space;
    search->context =
        (struct search_context){space, &search->history, &search->arena, *options, searcher};
    search->searcher = options->group_count ? &groups_searcher : searcher;
    search->random = random_searcher.open(&search->context, error);
    search->state = search->searcher->open(&search->context, error);
    if (search->state)
        return search;
    search_close(search);
    return NULL;
}

struct search *search_open(const struct space *space, const struct search_options *options,
                           struct error *error)
{
    const struct searcher *searcher =
        searcher_find(options->searcher ? options->searcher : "auto", error);
    return searcher ? search_open_with(searcher, space, options, error) : NULL;
}

void search_close(struct search *search)
{
    if (!search)
        return;
    if (search->state && search->searcher->close)
        search->searcher->close(search->state);
    random_searcher.close(search->random);
    history_release(&search->history);
    arena_release(&search->arena);
    free(search);
}

bool search_adapts(const struct search *search)
{
    return search->searcher->adapts;
}

double search_extent(const struct search *search)
{
    return search->searcher->extent ? search->searcher->extent(search->state)
                                    : space_size(search->context.space).valid;
}

const struct history *search_history(const struct search *search)
{
    return &search->history;
}

enum proposal search_ask(struct search *search, uint32_t *point, struct error *error)
{
    struct history *history = &search->history;
    uint64_t count = space_size(search->context.space).count;
    if (count && history->count == count)
        return PROPOSAL_DONE;
    for (uint64_t repeats = 0;; repeats++) {
        enum proposal proposal = search->searcher->adapts && repeats >= REPEAT_LIMIT
                                     ? random_searcher.propose(search->random, point, error)
                                     : search->searcher->propose(search->state, point, error);
        if (proposal == PROPOSAL_WAIT && !history_pending(history))
            return PROPOSAL_DONE;
        if (proposal != PROPOSAL_MADE)
            return proposal;
        if (!history_find(history, point)) {
            history_add(history, point);
            return PROPOSAL_MADE;
        }
    }
}

static void notify(struct search *search, const struct trial *trial)
{
    if (search->searcher->notice)
        search->searcher->notice(search->state, trial);
}

bool search_claim(struct search *search, const uint32_t *point)
{
    if (history_find(&search->history, point) || !space_contains(search->context.space, point))
        return false;
    notify(search, history_add(&search->history, point));
    return true;
}

void search_tell(struct search *search, const uint32_t *point, struct outcome outcome)
{
    struct trial *trial = history_find(&search->history, point);
    if (!trial && !space_contains(search->context.space, point))
        return;
    if (!trial)
        trial = history_add(&search->history, point);
    history_answer(&search->history, trial, outcome);
    notify(search, trial);
}
