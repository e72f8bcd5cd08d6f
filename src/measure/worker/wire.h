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

/* Blobs and texts point into the bytes that are being read. */
struct wire {
    const char *at, *end;
    bool broken;
    struct strbuf *out;  /* if set, the `carry` functions write to it, and nothing is read */
    struct arena *arena; /* for the arrays that they read; if set, texts are copied to it too */
};

#define WIRE_GET(in, plain) wire_get(in, &(plain), sizeof(plain))
void wire_get(struct wire *in, void *bytes, size_t size);
uint64_t wire_number(struct wire *in);
size_t wire_count(struct wire *in); /* of items to come, and so no more than the bytes left */
struct blob wire_blob(struct wire *in);
const char *wire_text(struct wire *in);

/*
 * A `carry` function writes a value if its wire is a WIRE_TO(), and otherwise reads it. So a
 * message's members are listed once, for both ends. Pointers may be NULL.
 */
#define WIRE_TO(buffer) (&(struct wire){.out = (buffer)})
#define WIRE_CARRY(wire, plain) ((wire)->out ? WIRE_PUT((wire)->out, plain) : WIRE_GET(wire, plain))
void wire_carry_blob(struct wire *wire, struct blob *blob);
void wire_carry_text(struct wire *wire, const char **text);
void wire_carry_json(struct wire *wire, json_t **json);            /* reads a new reference */
void wire_carry_config(struct wire *wire, struct config **config); /* the same */

/* Carries an array's length. Gives `items`, or a reader's new array, whose items come next. */
void *wire_carry_array(struct wire *wire, const void *items, size_t *count, size_t item_size);

/* Carries a whole array of items that hold no pointers. A reader frees the array that it gets. */
void *wire_carry_items(struct wire *wire, void *items, size_t *count, size_t item_size);
