/*
 * Values as bytes, between processes of the same build. Reading past the end gives zeros and sets
 * `broken`, so that a reader checks once, when it is done.
 */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/data/config.h"
#include "base/strbuf.h"

struct blob {
    const void *bytes;
    size_t size;
};

#define WIRE_PUT(out, plain) strbuf_add(out, &(plain), sizeof(plain))
void wire_put_number(struct strbuf *out, uint64_t number);
void wire_put_blob(struct strbuf *out, const void *bytes, size_t size);
void wire_put_text(struct strbuf *out, const char *text); /* may be NULL */
void wire_put_texts(struct strbuf *out, const char *const *texts, size_t count);
void wire_put_json(struct strbuf *out, const json_t *json);            /* may be NULL */
void wire_put_config(struct strbuf *out, const struct config *config); /* may be NULL */

/* Blobs and texts point into the bytes that are being read. */
struct wire {
    const char *at, *end;
    bool broken;
};

#define WIRE_GET(in, plain) wire_get(in, &(plain), sizeof(plain))
void wire_get(struct wire *in, void *bytes, size_t size);
uint64_t wire_number(struct wire *in);
size_t wire_count(struct wire *in); /* of items to come, and so no more than the bytes left */
struct blob wire_blob(struct wire *in);
const char *wire_text(struct wire *in);
const char **wire_texts(struct wire *in, struct arena *arena, size_t *count);
json_t *wire_json(struct wire *in);          /* a new reference */
struct config *wire_config(struct wire *in); /* the same */
