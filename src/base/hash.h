/*
 * 128-bit hashes, wide enough that equal hashes are taken to mean equal data. Databases store them,
 * so how they are computed is part of the file format. Start from a zeroed `struct hash`.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash {
    uint64_t low, high;
};

enum { HASH_HEX_SIZE = 33 };

struct hash hash_of(const void *bytes, size_t size);
struct hash hash_of_text(const char *text);

/* Each call adds one piece: "ab" then "c" differs from "a" then "bc". */
void hash_add(struct hash *hash, const void *bytes, size_t size);
void hash_add_text(struct hash *hash, const char *text); /* NULL counts as "" */
void hash_add_number(struct hash *hash, uint64_t number);
void hash_add_hash(struct hash *hash, struct hash other);

/* Adds `piece`, a finished hash, so that the sum does not depend on the order of the pieces. */
static inline void hash_add_unordered(struct hash *sum, struct hash piece)
{
    sum->low += piece.low;
    sum->high += piece.high;
}

static inline bool hash_is_zero(struct hash hash)
{
    return !hash.low && !hash.high;
}

bool hash_equal(struct hash a, struct hash b);
void hash_to_hex(struct hash hash, char hex[HASH_HEX_SIZE]);
