#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

struct hash hash_of(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct hash){hash.low64, hash.high64};
}

struct hash hash_of_text(const char *text)
{
    return hash_of(text, strlen(text));
}

void hash_add_hash(struct hash *hash, struct hash other)
{
    struct hash both[] = {*hash, other};
    *hash = hash_of(both, sizeof both);
}

void hash_add(struct hash *hash, const void *bytes, size_t size)
{
    hash_add_hash(hash, hash_of(bytes, size));
}

void hash_add_text(struct hash *hash, const char *text)
{
    hash_add(hash, text, text ? strlen(text) : 0);
}

void hash_add_number(struct hash *hash, uint64_t number)
{
    hash_add(hash, &number, sizeof number);
}

bool hash_equal(struct hash a, struct hash b)
{
    return a.low == b.low && a.high == b.high;
}

void hash_to_hex(struct hash hash, char hex[HASH_HEX_SIZE])
{
    snprintf(hex, HASH_HEX_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
}
