/*
 * The cache on disk that every run of this user shares, for binaries and for devices' limits. The
 * least recently used entries go first. Any failure to read or write it counts as a miss.
 */
#pragma once

#include "base/hash.h"
#include "base/strbuf.h"

bool disk_cache_get(struct hash key, struct strbuf *contents); /* which starts empty */
void disk_cache_put(struct hash key, struct strbuf *contents); /* which ends as it was */
