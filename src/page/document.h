/*
 * What the page's scripts read, as JSON; model.js is its only reader. Users' words are values, and
 * never keys. A "row" is an index into the columns of its target.
 */
#pragma once

#include "store/store.h"

/* A new object. The revisions of one name must be adjacent. */
json_t *document_build(struct store *store, const int64_t *revisions, size_t count,
                       struct error *error);
