/*
 * A JSON file of results, without a tree of the whole: this finds where each result starts and
 * ends, and each is parsed alone. That bounds the memory, and reads a file that ends early.
 */
#pragma once

#include "store/recording/dialect.h"

struct json_span {
    size_t start, end;
};

struct json_outline {
    struct strbuf text;            /* with null in the place of Python's NaN and Infinity */
    json_t *header;                /* every other member of the top object */
    const struct dialect *dialect; /* whose list of results it has; or NULL */
    struct json_span *results;     /* the complete ones: an array's items, or an object's values */
    size_t result_count;
    bool cut_off;
};

/* The bytes start as a JSON object does. Release the outline even if this fails. */
bool json_outline_read(const char *bytes, size_t size, struct json_outline *outline,
                       struct error *error);

/* A new reference. */
json_t *json_outline_parse(const struct json_outline *outline, struct json_span span,
                           struct error *error);

size_t json_outline_line(const struct json_outline *outline, size_t offset);
void json_outline_release(struct json_outline *outline);
