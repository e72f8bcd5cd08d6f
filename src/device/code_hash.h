/* Tells whether two compiles have made the same code. It needs no driver. */
#pragma once

#include "base/hash.h"

/*
 * Of a binary that a back end's compile() gave. Equal hashes mean equal code. The converse fails
 * for a driver that puts the source, or a hash of it, where this does not know to look.
 */
struct hash code_hash(const void *binary, size_t size);
