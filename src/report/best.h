/* The winners: the rows of the view `best`. A NULL member of the filter lets all through. */
#pragma once

#include "base/strbuf.h"
#include "store/store.h"

struct best_filter {
    const char *name, *backend;
    const char *device; /* part of its name, in any case */
};

/* A new array of objects, one key for each column, with the JSON columns as objects. */
json_t *best_json(struct store *store, const struct best_filter *filter, struct error *error);

/* Appends those rows as a table for people; nothing if there are none. */
void best_text(const json_t *rows, bool color, struct strbuf *out);
