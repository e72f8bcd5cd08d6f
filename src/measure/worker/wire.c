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

void wire_put_texts(struct strbuf *out, const char *const *texts, size_t count)
{
    wire_put_number(out, count);
    for (size_t k = 0; k < count; k++)
        wire_put_text(out, texts[k]);
}

void wire_put_json(struct strbuf *out, const json_t *json)
{
    char *text = json ? json_dumps(json, JSON_COMPACT) : NULL;
    wire_put_text(out, text);
    free(text);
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

const char **wire_texts(struct wire *in, struct arena *arena, size_t *count)
{
    *count = wire_count(in);
    const char **texts = arena_alloc(arena, *count, sizeof *texts);
    for (size_t k = 0; k < *count; k++)
        texts[k] = wire_text(in);
    return texts;
}

json_t *wire_json(struct wire *in)
{
    const char *text = wire_text(in);
    return text ? json_loads(text, 0, NULL) : NULL;
}

void wire_put_config(struct strbuf *out, const struct config *config)
{
    json_t *json = config_to_json(config);
    wire_put_json(out, json);
    json_decref(json);
}

struct config *wire_config(struct wire *in)
{
    json_t *json = wire_json(in);
    struct config *config = config_from_json(json);
    json_decref(json);
    return config;
}
