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

/* As table_put(), but a key that is there keeps its index. Says whether the key is new. */
bool table_add(struct table *table, struct hash key, size_t index);

void table_release(struct table *table); /* leaves it empty */
