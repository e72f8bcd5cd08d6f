#include "measure/worker/wire.h"

#include <stdlib.h>
#include <string.h>

void wire_put_number(struct strbuf *out, uint64_t number)
{
    WIRE_PUT(out, number);
}

void wire_put_blob(struct strbuf *out, const void *bytes, size_t size)
{
    wire_put_number(out, size);
    strbuf_add(out, bytes, size);
}

void wire_put_text(struct strbuf *out, const char *text)
{
    wire_put_blob(out, text, text ? strlen(text) + 1 : 0);
}

static const char *take(struct wire *in, size_t size)
{
    in->broken |= size > (size_t)(in->end - in->at);
    if (in->broken)
        return NULL;
    in->at += size;
    return in->at - size;
}

void wire_get(struct wire *in, void *bytes, size_t size)
{
    const char *taken = take(in, size);
    if (taken)
        memcpy(bytes, taken, size);
    else
        memset(bytes, 0, size);
}

uint64_t wire_number(struct wire *in)
{
    uint64_t number;
    WIRE_GET(in, number);
    return number;
}

size_t wire_count(struct wire *in)
{
    uint64_t count = wire_number(in);
    in->broken |= count > (size_t)(in->end - in->at);
    return in->broken ? 0 : count;
}

struct blob wire_blob(struct wire *in)
{
    size_t size = wire_count(in);
    return (struct blob){take(in, size), size};
}

const char *wire_text(struct wire *in)
{
    struct blob blob = wire_blob(in);
    const char *text = blob.bytes;
    return text && blob.size && text[blob.size - 1] == '\0' ? text : NULL;
}

void wire_carry_blob(struct wire *wire, struct blob *blob)
{
    if (wire->out)
        wire_put_blob(wire->out, blob->bytes, blob->size);
    else
        *blob = wire_blob(wire);
}

void wire_carry_text(struct wire *wire, const char **text)
{
    if (wire->out)
        wire_put_text(wire->out, *text);
    else if ((*text = wire_text(wire)) && wire->arena)
        *text = arena_strdup(wire->arena, *text);
}

void wire_carry_json(struct wire *wire, json_t **json)
{
    char *dumped = wire->out && *json ? json_dumps(*json, JSON_COMPACT) : NULL;
    const char *text = dumped;
    wire_carry_text(wire, &text);
    if (!wire->out)
        *json = text ? json_loads(text, 0, NULL) : NULL;
    free(dumped);
}

void wire_carry_config(struct wire *wire, struct config **config)
{
    json_t *json = wire->out ? config_to_json(*config) : NULL;
    wire_carry_json(wire, &json);
    if (!wire->out)
        *config = config_from_json(json);
    json_decref(json);
}

void *wire_carry_array(struct wire *wire, const void *items, size_t *count, size_t item_size)
{
    if (!wire->out)
        return arena_alloc(wire->arena, *count = wire_count(wire), item_size);
    wire_put_number(wire->out, *count);
    return (void *)items;
}

void *wire_carry_items(struct wire *wire, void *items, size_t *count, size_t item_size)
{
    struct blob blob = {items, *count * item_size};
    wire_carry_blob(wire, &blob);
    *count = blob.size / item_size;
    return wire->out ? items : xmemdup(blob.bytes, blob.size);
}
