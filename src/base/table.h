/* A map from hashes to indices, usually into the caller's array. A zeroed table is empty. */
#pragma once

#include "base/hash.h"

struct table {
    struct table_entry *entries;
    size_t count, capacity;
};

/* `index` may be NULL. */
bool table_get(const struct table *table, struct hash key, size_t *index);
void table_put(struct table *table, struct hash key, size_t index);
void table_release(struct table *table);
