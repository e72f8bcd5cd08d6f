/*
 * Finds the constraint that describes where a configuration is right, by changing one of the
 * problem's values at a time. It is written as if every answer were at hand. A size that has none
 * yet is asked for, and the search is run again from its start when that answer has come.
 */
#include <inttypes.h>

#include "choose/other_sizes.h"
#include "tune/size_trials.h"

struct inquiry {
    struct size_trials *trials;
    const struct problem *problem;
    struct config *own;
    bool must_wait; /* some answer is missing, so what follows from it means nothing */
};

static bool passes_at(struct inquiry *inquiry, struct config *size)
{
    if (inquiry->must_wait) {
        config_release(size);
        return false;
    }
    enum size_state state = size_trials_ask(inquiry->trials, size);
    inquiry->must_wait = state == SIZE_WANTED || state == SIZE_OUT;
    return state == SIZE_PASSED;
}

static bool passes_with(struct inquiry *inquiry, size_t position, int64_t value)
{
    return value > 0 &&
           passes_at(inquiry, other_sizes_set(inquiry->problem, inquiry->own, position, value));
}

/*
 * If a kernel needs a multiple of q, and q divides `own`, then own - d passes just where q divides
 * d. So the least such d is found by taking from `own` as much of each prime as may go.
 */
static int64_t find_divisor(struct inquiry *inquiry, size_t position, int64_t own)
{
    int64_t divisor = own, rest = own;
    for (int64_t prime = 2; rest > 1; prime = prime * prime > rest ? rest : prime + 1) {
        int64_t powers[64] = {1};
        size_t count = 0;
        for (; rest % prime == 0; rest /= prime, count++)
            powers[count + 1] = powers[count] * prime;
        size_t may_go = 0;
        for (size_t most = count; may_go < most;) {
            size_t middle = (may_go + most + 1) / 2;
            if (passes_with(inquiry, position, own - divisor / powers[middle]))
                may_go = middle;
            else
                most = middle - 1;
        }
        divisor /= powers[may_go];
    }
    return divisor;
}

/* The least power of two above `failed` that passes, or `own`. */
static int64_t find_least(struct inquiry *inquiry, size_t position, int64_t failed, int64_t own)
{
    int64_t least = 1;
    while (least <= failed)
        least *= 2;
    while (least < own && !passes_with(inquiry, position, least))
        least *= 2;
    return least < own ? least : own;
}

/* The greatest power of two below `failed` that passes, or `own`. */
static int64_t find_most(struct inquiry *inquiry, size_t position, int64_t failed, int64_t own)
{
    int64_t most = 1;
    while (2 * most < failed)
        most *= 2;
    while (most > own && !passes_with(inquiry, position, most))
        most /= 2;
    return most > own ? most : own;
}

static void describe_value(struct inquiry *inquiry, size_t position, int64_t failed,
                           struct strbuf *out)
{
    const char *name = inquiry->own->items[position].name;
    int64_t own = inquiry->own->items[position].value.integer;
    int64_t divisor = find_divisor(inquiry, position, own);
    strbuf_printf(out, "%s%s ", out->length ? " and " : "", name);
    if (divisor == own && !passes_with(inquiry, position, 2 * own))
        strbuf_printf(out, "== %" PRId64, own);
    else if (failed & (failed - 1) && own == 2 * divisor && !(own & (own - 1)) &&
             !passes_with(inquiry, position, 3 * divisor) &&
             passes_with(inquiry, position, divisor / 2))
        strbuf_printf(out, "& (%s - 1) == 0", name);
    else if (failed % divisor)
        strbuf_printf(out, "%% %" PRId64 " == 0", divisor);
    else if (failed > own)
        strbuf_printf(out, "<= %" PRId64, find_most(inquiry, position, failed, own));
    else
        strbuf_printf(out, ">= %" PRId64, find_least(inquiry, position, failed, own));
}

/* An earlier or later value that was equal, and with which this one can move; or SIZE_MAX. */
static size_t find_twin(struct inquiry *inquiry, size_t position, int64_t failed)
{
    const struct config *own = inquiry->own;
    for (size_t k = 0; k < own->count; k++) {
        if (k == position || !other_sizes_vary(inquiry->problem, k) ||
            !value_same(own->items[k].value, own->items[position].value))
            continue;
        struct config *one = other_sizes_set(inquiry->problem, own, position, failed);
        struct config *both = one ? other_sizes_set(inquiry->problem, one, k, failed) : NULL;
        config_release(one);
        if (passes_at(inquiry, both))
            return k;
    }
    return SIZE_MAX;
}

void size_constraint_fix(const struct problem *problem, const struct config *failed,
                         struct strbuf *out)
{
    struct config *own = problem_to_config(problem);
    for (size_t k = 0; k < own->count; k++)
        if (other_sizes_vary(problem, k) &&
            !value_same(own->items[k].value, failed->items[k].value))
            strbuf_printf(out, "%s%s == %" PRId64, out->length ? " and " : "", own->items[k].name,
                          own->items[k].value.integer);
    config_release(own);
}

bool size_constraint_find(struct size_trials *trials, const struct config *failed,
                          struct strbuf *out)
{
    const struct problem *problem = trials->problem->problem;
    struct inquiry inquiry = {trials, problem, .own = problem_to_config(problem)};
    const struct config_item *own = inquiry.own->items;
    size_t described_twin = SIZE_MAX;
    for (size_t k = 0; k < failed->count; k++) {
        int64_t value = failed->items[k].value.integer;
        if (!other_sizes_vary(problem, k) || value == own[k].value.integer)
            continue;
        if (k == described_twin || passes_with(&inquiry, k, value))
            continue;
        if ((described_twin = find_twin(&inquiry, k, value)) == SIZE_MAX)
            describe_value(&inquiry, k, value, out);
        else
            strbuf_printf(out, "%s%s == %s", out->length ? " and " : "", own[k].name,
                          own[described_twin].name);
    }
    /* No value alone is the cause. */
    if (!out->length)
        size_constraint_fix(problem, failed, out);
    config_release(inquiry.own);
    return !inquiry.must_wait;
}
