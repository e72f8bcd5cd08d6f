/*
 * Expected outputs, in a memory file that the coordinator holds open. A worker that replaces a
 * crashed one finds them there, and does not run a slow reference again.
 */
#pragma once

#include "base/hash.h"

bool reference_cache_get(int reference_cache, struct hash key, void *bytes, size_t size);
void reference_cache_put(int reference_cache, struct hash key, const void *bytes, size_t size);
