/*
 * Expected outputs, in a memory file that the coordinator holds open and its workers inherit. A
 * worker that replaces a crashed one finds them there, and does not run a slow reference again.
 * The file empties itself when it would pass an eighth of the machine's memory.
 */
#pragma once

#include "base/hash.h"

bool reference_cache_get(int file, struct hash key, void *bytes, size_t size);
void reference_cache_put(int file, struct hash key, const void *bytes, size_t size);
