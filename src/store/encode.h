/* How JSON is written to a database. All of it is part of the file format. */
#pragma once

#include <jansson.h>

#include "base/data/config.h"
#include "base/hash.h"
#include "base/strbuf.h"

/* Appends compact JSON, with keys in their order and reals in the fewest digits that are exact. */
void encode_json(struct strbuf *out, const json_t *json);

/* The same for any order of keys, and for 1 and true, but not for 1.0, which compiles to
 * another program. NULL counts as an empty object. */
struct hash encode_identity(const json_t *json);

struct hash encode_config_key(const struct config *config); /* the identity of its JSON */

/*
 * An order for output: numbers by size and before text, a real before the integer that equals it,
 * and objects by their values, in the first one's order.
 */
int encode_compare(const json_t *a, const json_t *b);
int encode_compare_configs(const struct config *a, const struct config *b);
