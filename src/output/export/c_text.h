/* A user's names and text as C99 and C++, in which they stay names and text. */
#pragma once

#include "base/expr/value.h"

void c_string(struct strbuf *out, const char *text);

/* An identifier like `name` that is no keyword and no key of `taken`, to which it is added. */
const char *c_identifier(struct arena *arena, const char *name, json_t *taken);

/* A member of a struct, for the values that a name has in several objects. */
struct c_member {
    const char *name, *identifier;
    enum { C_INTEGER, C_REAL, C_TEXT } type;
};

struct c_struct {
    struct c_member *members;
    size_t count;
};

/* With a member for each key of any of the objects in `objects`, an array. */
struct c_struct c_struct_for(struct arena *arena, const json_t *objects);
void c_struct_declare(struct strbuf *out, const struct c_struct *type, const char *prefix,
                      const char *suffix);
void c_struct_initialize(struct strbuf *out, const struct c_struct *type, const json_t *object);
