/*
 * Expected outputs, in a memory file that the coordinator holds open. A worker that replaces a
 * crashed one finds them there, and does not run a slow reference again.
 */
#pragma once

#include "base/hash.h"

bool stash_get(int stash, struct hash key, void *bytes, size_t size);
void stash_put(int stash, struct hash key, const void *bytes, size_t size);
