/*
 * A dispatch: a few configurations of one name on one kind of device, its variants, and a rule that
 * picks one of them for any problem. choose/pick.h says how the rule is applied.
 */
#pragma once

#include "store/store.h"

#define DISPATCH_NO_VARIANT SIZE_MAX

/*
 * Text and booleans are categories: they choose what a kernel does, and not how much. A variant
 * serves only the combinations of them that it was tried with.
 */
static inline bool dispatch_is_category(struct value value)
{
    return value.kind == VALUE_BOOL || !value_is_number(value);
}

/* A loss is a cost over the least that was measured at the same size, less 1. NAN if unknown. */
struct dispatch_loss {
    double mean; /* geometric, by weight */
    double p95, worst;
};

/* It owns its arena and its configurations. A zeroed one is empty. */
struct dispatch {
    struct arena arena;
    size_t most_variants; /* that were allowed */

    struct dispatch_variant {
        struct config *config;
        double share; /* of the weight of the measured sizes, that it serves */
    } * variants;     /* the largest share first */
    size_t variant_count;

    /*
     * What a variant is expected to cost, at any problem that has the categories of its `size`.
     * Of those that fit a problem the least wins, and of equals the first. A variant without an
     * estimate serves only the measured sizes that name it.
     */
    struct dispatch_estimate {
        size_t variant;
        size_t size;      /* where it has passed the trials, those at other sizes too */
        const char *cost; /* an expression of the problem's numbers; see choose/estimate.h */
    } * estimates;
    size_t estimate_count;

    /* The problems that were measured. At these the measurements decide, and not the estimates. */
    struct dispatch_size {
        struct config *values;
        int64_t revision;
        double weight;      /* all add up to 1 */
        size_t variant;     /* it has passed here; or DISPATCH_NO_VARIANT */
        double loss;        /* of that variant */
        double unseen_loss; /* of a dispatch that was fitted without this size */
    } * sizes;
    size_t size_count;

    /* What 1, 2, ... variants lose, up to a few more than `most_variants` if there were so many. */
    struct dispatch_losses {
        struct dispatch_loss measured, unseen;
    } * losses;
    size_t loss_count; /* at least `variant_count` */
};

void dispatch_release(struct dispatch *dispatch);

/*
 * It takes the place of any that has the same name, device and `sets`, which is an array of the
 * run's --set options. The name and the device are those of its sizes' revisions.
 */
bool store_add_dispatch(struct store *store, int64_t run, const json_t *sets,
                        const struct dispatch *dispatch, int64_t *id, struct error *error);

/*
 * Ends every dispatch of a revision's name and device. It is for a run that tunes the problems one
 * by one, of a spec or a recording that no longer asks for a dispatch.
 */
bool store_end_dispatches(struct store *store, int64_t revision, struct error *error);

/* Release it even if this fails. */
bool store_read_dispatch(struct store *store, int64_t id, struct dispatch *dispatch,
                         struct error *error);
