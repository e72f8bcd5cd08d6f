/*
 * Compiled programs on disk, shared by every run of this user. The least recently used go first.
 * It is only ever a short cut: whatever goes wrong with it, the answer is a miss.
 */
#pragma once

#include "base/hash.h"
#include "base/strbuf.h"

bool cache_get(struct hash key, struct strbuf *contents);
void cache_put(struct hash key, const struct strbuf *contents);
