/*
 * The sizes at which the check of a dispatch tests a variant's results. They come from the spec as
 * it now stands, and their number does not depend on how many it has. Nothing here runs a kernel.
 */
#pragma once

#include "choose/dispatched.h"
#include "tune/tuning.h"

/* Those that the spec asks for, and then some between them if it has no ranges. */
struct gate_sizes {
    const struct tuning *tuning;
    struct gate_size {
        struct config *values;
        enum size_origin {
            ORIGIN_LANDMARK, /* listed, or a corner of the ranges */
            ORIGIN_DRAWN,
            ORIGIN_BETWEEN, /* the spec does not ask for it, so it may lack inputs or a reference */
        } origin;
        size_t switches; /* numbers its combination of them */
    } * items;
    size_t count;
    size_t combination_count;
    bool has_too_large; /* some are left out, as a search leaves them out */
};

/* Release them even if this fails. */
bool gate_sizes_list(struct gate_sizes *sizes, const struct tuning *tuning, struct error *error);
void gate_sizes_release(struct gate_sizes *sizes);

struct gate_test {
    const struct tried_variant *tried;
    const struct gate_size *size;
    bool is_around; /* it is at the awkward sizes around that one */
};

/* For the variants that count. The tests are in `arena`, and some may be alike. */
size_t gate_sizes_choose(struct arena *arena, const struct gate_sizes *sizes,
                         const struct dispatch_standing *dispatch, struct gate_test **tests);

bool gate_size_fits_in_memory(const struct tuning *tuning, struct config *values);

/* In the logarithms of their numbers. */
double gate_size_distance(const struct config *a, const struct config *b);

/* It grows with the product of the numbers. */
double gate_size_bulk(const struct config *values);
