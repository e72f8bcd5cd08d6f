/*
 * Compiled programs on disk, shared by every run of this user. The least recently used go first.
 * Any failure to read or write it counts as a miss.
 */
#pragma once

#include "base/hash.h"
#include "base/strbuf.h"

bool cache_get(struct hash key, struct strbuf *contents);
void cache_put(struct hash key, const struct strbuf *contents);
