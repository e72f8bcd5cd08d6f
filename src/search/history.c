#include "search/history.h"

#include <math.h>
#include <stdlib.h>

struct trial *history_find(const struct history *history, const uint32_t *point)
{
    size_t index;
    bool found = table_get(&history->by_key, space_key(history->space, point), &index);
    return found ? history->trials[index] : NULL;
}

struct trial *history_add(struct history *history, const uint32_t *point)
{
    struct trial *trial = arena_alloc(&history->arena, 1, sizeof *trial);
    trial->point = arena_copy(&history->arena, point, space_point_size(history->space));
    trial->outcome.cost = NAN;
    table_put(&history->by_key, space_key(history->space, point), history->count);
    ARRAY_PUSH(history->trials, history->count, trial);
    return trial;
}

static bool beats_best(const struct history *history, const struct trial *trial)
{
    const struct trial *best = history->best;
    if (!best || isnan(trial->outcome.cost))
        return !isnan(trial->outcome.cost);
    if (trial->outcome.cost != best->outcome.cost)
        return trial->outcome.cost < best->outcome.cost;
    for (size_t axis = 0; axis < space_axis_count(history->space); axis++)
        if (trial->point[axis] != best->point[axis])
            return trial->point[axis] < best->point[axis];
    return false;
}

void history_answer(struct history *history, struct trial *trial, struct outcome outcome)
{
    if (outcome.status != STATUS_OK || !isfinite(outcome.cost))
        outcome.cost = NAN;
    bool gain = outcome.cost < (history->best ? history->best->outcome.cost : INFINITY);
    history->answers_since_gain = gain ? 0 : history->answers_since_gain + !trial->answered;
    if (!trial->answered)
        ARRAY_PUSH(history->answers, history->answer_count, trial);
    trial->answered = true;
    trial->outcome = outcome;

    if (trial == history->best) {
        history->best = NULL;
        for (size_t k = 0; k < history->answer_count; k++)
            if (beats_best(history, history->answers[k]))
                history->best = history->answers[k];
    } else if (beats_best(history, trial)) {
        history->best = trial;
    }
}

void history_release(struct history *history)
{
    free(history->trials);
    free(history->answers);
    table_release(&history->by_key);
    arena_release(&history->arena);
}
