#include <math.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "search/answers.h"
#include "search/searcher.h"

enum { REPEAT_LIMIT = 1000 }; /* known points proposed in a row, before a random one is taken */

static const struct searcher *const SEARCHERS[] = {
    &auto_searcher,    &exhaustive_searcher, &random_searcher, &annealing_searcher,
    &genetic_searcher, &local_searcher,      &model_searcher,  &command_searcher,
};

static const struct searcher *find_searcher(const char *name, struct error *error)
{
    for (size_t k = 0; k < COUNT_OF(SEARCHERS); k++)
        if (strcmp(name, SEARCHERS[k]->name) == 0)
            return SEARCHERS[k];

    struct suggestion suggestion = {.typed = name};
    struct strbuf names = {0};
    for (size_t k = 0; k < COUNT_OF(SEARCHERS); k++) {
        suggestion_offer(&suggestion, SEARCHERS[k]->name);
        strbuf_printf(&names, "%s%s", k ? ", " : "", SEARCHERS[k]->name);
    }
    error_format(error, ERROR_INPUT, "unknown searcher '%s' (there are %s)%s", name,
                 strbuf_text(&names), suggestion_hint(&suggestion));
    strbuf_release(&names);
    return NULL;
}

bool search_check_name(const char *searcher, struct error *error)
{
    return find_searcher(searcher, error);
}

struct search *search_open(const struct space *space, const struct search_options *options,
                           struct error *error)
{
    const struct searcher *named =
        find_searcher(options->searcher ? options->searcher : "auto", error);
    if (!named)
        return NULL;
    struct search *search = xcalloc(1, sizeof *search);
    search->space = search->history.space = space;
    search->options = *options;
    search->searcher = options->group_count ? &groups_searcher : named;
    search->state = arena_alloc(&search->arena, 1, search->searcher->state_size);
    search->shuffle.rng = rng_for_item(options->seed, 0);
    search->rng = rng_for_item(options->seed, 1);
    for (size_t axis = 0; axis < space_axis_count(space); axis++)
        if (space_axes(space)[axis].count > 1 && (!options->varying || options->varying[axis]))
            ARENA_PUSH(&search->arena, search->varying, search->varying_count, axis);
    if (!search->searcher->open || search->searcher->open(search, error))
        return search;
    search_close(search);
    return NULL;
}

void search_close(struct search *search)
{
    if (!search)
        return;
    if (search->searcher->close)
        search->searcher->close(search);
    table_release(&search->shuffle.moved);
    table_release(&search->shuffle.drawn);
    table_release(&search->history.by_key);
    free(search->history.evaluations);
    free(search->history.answers);
    arena_release(&search->arena);
    free(search);
}

bool search_adapts(const struct search *search)
{
    return search->searcher->adapts;
}

bool search_judges_pending(const struct search *search)
{
    return search->searcher->is_promising;
}

bool search_is_promising(struct search *search, const uint32_t *point)
{
    const struct point_evaluation *evaluation = history_find(&search->history, point);
    return !evaluation->answered && search->searcher->is_promising(search, evaluation);
}

double search_extent(const struct search *search)
{
    return search->searcher->extent ? search->searcher->extent(search)
                                    : space_size(search->space).valid;
}

struct point_evaluation *history_find(const struct history *history, const uint32_t *point)
{
    size_t index;
    bool found = table_get(&history->by_key, space_key(history->space, point), &index);
    return found ? history->evaluations[index] : NULL;
}

bool search_is_answered(const struct search *search, const uint32_t *point)
{
    const struct point_evaluation *evaluation = history_find(&search->history, point);
    return evaluation && evaluation->answered;
}

double search_cost(const struct search *search, const uint32_t *point)
{
    const struct point_evaluation *evaluation = history_find(&search->history, point);
    return evaluation ? evaluation->outcome.cost : NAN;
}

const uint32_t *search_answered_point(const struct search *search, size_t index)
{
    return index < search->history.answer_count ? search->history.answers[index]->point : NULL;
}

static struct point_evaluation *add_evaluation(struct search *search, const uint32_t *point)
{
    struct history *history = &search->history;
    struct point_evaluation *evaluation = arena_alloc(&search->arena, 1, sizeof *evaluation);
    evaluation->point = arena_copy(&search->arena, point, space_point_size(history->space));
    evaluation->outcome.cost = NAN;
    table_put(&history->by_key, space_key(history->space, point), history->count);
    ARRAY_PUSH(history->evaluations, history->count, evaluation);
    return evaluation;
}

static bool beats_best(const struct history *history, const struct point_evaluation *evaluation)
{
    const struct point_evaluation *best = history->best;
    if (!best || isnan(evaluation->outcome.cost))
        return !isnan(evaluation->outcome.cost);
    if (evaluation->outcome.cost != best->outcome.cost)
        return evaluation->outcome.cost < best->outcome.cost;
    for (size_t axis = 0; axis < space_axis_count(history->space); axis++)
        if (evaluation->point[axis] != best->point[axis])
            return evaluation->point[axis] < best->point[axis];
    return false;
}

static void record_answer(struct history *history, struct point_evaluation *evaluation,
                          struct outcome outcome)
{
    if (outcome.status != STATUS_OK || !isfinite(outcome.cost))
        outcome.cost = NAN;
    evaluation->is_revised = evaluation->answered && evaluation->outcome.status == STATUS_OK;
    history->revisions += evaluation->is_revised;
    bool gain = outcome.cost < (history->best ? history->best->outcome.cost : INFINITY);
    history->answers_since_gain = gain ? 0 : history->answers_since_gain + !evaluation->answered;
    if (!evaluation->answered)
        ARRAY_PUSH(history->answers, history->answer_count, evaluation);
    evaluation->answered = true;
    evaluation->outcome = outcome;

    if (evaluation == history->best) {
        history->best = NULL;
        for (size_t k = 0; k < history->answer_count; k++)
            if (beats_best(history, history->answers[k]))
                history->best = history->answers[k];
    } else if (beats_best(history, evaluation)) {
        history->best = evaluation;
    }
}

enum proposal search_ask(struct search *search, uint32_t *point, struct error *error)
{
    struct history *history = &search->history;
    uint64_t count = space_size(search->space).count;
    if (count && history->count == count)
        return PROPOSAL_DONE;
    for (uint64_t repeats = 0;; repeats++) {
        enum proposal proposal = search->searcher->adapts && repeats >= REPEAT_LIMIT
                                     ? random_propose(search, point, error)
                                     : search->searcher->propose(search, point, error);
        if (proposal == PROPOSAL_WAIT && !history_pending(history))
            return PROPOSAL_DONE;
        if (proposal != PROPOSAL_MADE)
            return proposal;
        if (!history_find(history, point)) {
            add_evaluation(search, point);
            return PROPOSAL_MADE;
        }
    }
}

static void notify(struct search *search, const struct point_evaluation *evaluation)
{
    if (search->searcher->notice)
        search->searcher->notice(search, evaluation);
}

bool search_claim(struct search *search, const uint32_t *point)
{
    if (history_find(&search->history, point) || !space_contains(search->space, point))
        return false;
    notify(search, add_evaluation(search, point));
    return true;
}

void search_tell(struct search *search, const uint32_t *point, struct outcome outcome)
{
    struct point_evaluation *evaluation = history_find(&search->history, point);
    if (!evaluation && !space_contains(search->space, point))
        return;
    if (!evaluation)
        evaluation = add_evaluation(search, point);
    record_answer(&search->history, evaluation, outcome);
    notify(search, evaluation);
}
