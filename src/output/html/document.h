/*
 * What the page's scripts read, as JSON; model.js is its only reader. Users' words are values, and
 * never keys. A "row" is an index into the columns of its target.
 */
#pragma once

#include "store/store.h"

/* A device and problem on the page. */
struct page_target {
    int64_t revision;
    const struct row_filter *filter; /* for the rows that may win; or NULL */
    const char *outdated;            /* why none of them may ship; or NULL */
};

/* A new object. The targets of one name must be adjacent. */
json_t *document_build(struct store *store, const struct page_target *targets, size_t count,
                       struct error *error);
