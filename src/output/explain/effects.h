/*
 * What each parameter does near one configuration, the centre, and which lists should grow.
 *
 * A search measures what it expects to be good, so the best result at a value may be poor only
 * because that value was seldom tried. A value is therefore judged by pairs: two configurations
 * that differ in that parameter alone, of which one has the centre's value.
 */
#pragma once

#include "output/explain/footprint.h"

enum effect {
    EFFECT_UNKNOWN, /* too little was measured to tell */
    EFFECT_MATTERS,
    EFFECT_NONE,  /* beyond the noise */
    EFFECT_FIXED, /* no other value is allowed, or none has passed */
};

struct value_effect {
    struct value value;
    double loss; /* of the best configuration that has it; NAN if none may win */
    enum effect effect;
    double difference; /* with EFFECT_NONE, the figure that lies within the noise */

    size_t pairs, differing_pairs, good_pairs; /* a good one is near the centre's objective */
    double pair_differences;                   /* their sum */
    bool loses_by_others; /* its pairs are alike, so other parameters cause its loss */
    bool differs_at_best; /* in a pair with the centre, or with one that ties with that */
};

struct parameter_effect {
    const char *name;
    enum effect effect;
    double share;                /* see output/importance.h; NAN if unknown */
    struct value_effect *values; /* those that were measured, in ascending order */
    size_t value_count, chosen;  /* the centre has `values[chosen]` */
    size_t unmeasured;           /* values that the spec offers beside the centre's others */
    size_t pairs;
    double difference;       /* the greatest of its values' */
    bool is_hidden_by_noise; /* that is large, but so is the noise */

    /* Set if the centre's value is the first or the last, and the objective improves towards it. */
    struct edge {
        struct value next;     /* unset if there is no such edge */
        size_t inner;          /* the value before the centre's */
        const char *forbidden; /* why the next value cannot be used; or NULL */
    } edge;
};

struct effects {
    struct parameter_effect *items; /* those that matter first, by strength */
    size_t count;
    const struct measurement *centre;
    double noise; /* a loss up to this is no effect; 0 if the objective is exact */
    bool is_noise_assumed;
    size_t measured;
    double valid; /* configurations in the space; NAN if unknown */
    bool is_exhaustive;
    struct row_columns columns; /* holds the values */
};

/*
 * The centre is the winner, unless the first of the leaders is clearly better, as it can be under a
 * dispatch. The effects point into `arena` and `summary`. Release them even if this fails.
 */
bool effects_read(struct arena *arena, const struct summary *summary, struct effects *effects,
                  struct error *error);
void effects_release(struct effects *effects);

/* edges.c: a part of that. It sets the edge of a parameter that matters. */
bool effects_find_edge(struct arena *arena, const struct result *result,
                       const struct effects *effects, struct parameter_effect *parameter,
                       struct error *error);

const struct value_effect *effects_worst_value(const struct parameter_effect *parameter);

/* NULL if there is no problem, or it has no such parameter. */
const struct axis *effects_find_axis(const struct problem *problem, const char *name);
