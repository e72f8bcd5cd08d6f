/* Guesses at how all members of a family divide their work, and how well each fits their costs. */
#pragma once

#include "base/table.h"
#include "choose/fit/terms.h"

enum { SCORED_MEMBERS = 12, SCORED_SIZES = 64, PARAMETER_LIMIT = 16 };

struct tiling {
    /* A cut whose tile is the product of some parameters and a power of two. */
    struct tiled {
        size_t product;
        unsigned parameters, doublings; /* the first has a bit for each of the scorer's */
        bool is_step;
    } items[CUT_LIMIT];
    size_t count;
    double units, idle_units;
    unsigned split; /* these three are as in struct division */
    double
        score; /* the mean logarithm of the members' squared errors, plus a price for each part */
};

/* It takes only so many members and sizes that a search costs the same for any workload. */
struct scorer {
    struct arena arena, scratch;
    const struct family *family;
    struct size_set sizes;
    struct scored_member {
        size_t index, passed;
        double *scales, *targets;
    } members[SCORED_MEMBERS];
    size_t member_count;         /* 0 if none has passed at enough sizes */
    double passed[SCORED_SIZES]; /* how many of them have */

    /* Those that could be tiles: each member's value, and the mean of the logarithms. */
    const double *parameters[PARAMETER_LIMIT];
    double parameter_logs[PARAMETER_LIMIT], *product_logs;
    unsigned parameter_count;

    /* Most tilings divide a member's work as some other one has, so its errors are kept. */
    struct table known;
    const float **errors;
    size_t error_count;
};

/* The family has a member. */
void scorer_start(struct scorer *scorer, const struct family *family, struct size_set sizes);
void scorer_release(struct scorer *scorer);

/* Sets its score. `all_terms` is slower, and its scores compare only with their like. */
void tiling_score(struct scorer *scorer, struct tiling *tiling, bool all_terms);

struct division tiling_divide(const struct scorer *scorer, const struct tiling *tiling,
                              size_t member);

/* The logarithm of its typical count of blocks. */
double tiling_log_blocks(const struct scorer *scorer, const struct tiling *tiling);
