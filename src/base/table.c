#include "base/table.h"

#include <stdlib.h>

#include "base/memory.h"

struct table_entry {
    struct hash key;
    size_t index_plus_one; /* 0 in a free entry */
};

static struct table_entry *entry_for(const struct table *table, struct hash key)
{
    for (size_t at = key.low;; at++) {
        struct table_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->index_plus_one || hash_equal(entry->key, key))
            return entry;
    }
}

bool table_get(const struct table *table, struct hash key, size_t *index)
{
    size_t found = table->count ? entry_for(table, key)->index_plus_one : 0;
    if (found && index)
        *index = found - 1;
    return found;
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 16;
    table->entries = xcalloc(table->capacity, sizeof *table->entries);
    for (size_t k = 0; k < old.capacity; k++)
        if (old.entries[k].index_plus_one)
            *entry_for(table, old.entries[k].key) = old.entries[k];
    free(old.entries);
}

void table_put(struct table *table, struct hash key, size_t index)
{
    if (4 * table->count >= 3 * table->capacity)
        grow(table);
    struct table_entry *entry = entry_for(table, key);
    table->count += !entry->index_plus_one;
    *entry = (struct table_entry){key, index + 1};
}

bool table_add(struct table *table, struct hash key, size_t index)
{
    if (table_get(table, key, NULL))
        return false;
    table_put(table, key, index);
    return true;
}

void table_release(struct table *table)
{
    free(table->entries);
    *table = (struct table){0};
}
