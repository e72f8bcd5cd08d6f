/* A user's names and text as C99 and C++, in which they stay names and text. */
#pragma once

#include "output/name_list.h"

void c_string(struct strbuf *out, const char *text);

/* An identifier like `name` that is no keyword and not in `taken`, to which it is added. */
const char *c_identifier(struct arena *arena, const char *name, struct name_list *taken);

/* A member of a struct, for the values that a name has in several configurations or problems. */
struct c_member {
    const char *name, *identifier;
    enum { C_INTEGER, C_REAL, C_TEXT } type;
};

/* A zeroed one has no members. */
struct c_struct {
    struct c_member *members;
    size_t count;
    struct name_list identifiers;
};

struct c_member *c_struct_find(const struct c_struct *type, const char *name); /* or NULL */

/* Adds a member for each new name, and widens the others' types to hold these values. */
void c_struct_extend(struct arena *arena, struct c_struct *type, const struct config *values);
void c_struct_declare(struct strbuf *out, const struct c_struct *type, const char *prefix,
                      const char *suffix);
void c_struct_initialize(struct strbuf *out, const struct c_struct *type,
                         const struct config *values);

/* The same values without the braces, and with `before` in front of the first. */
void c_struct_list(struct strbuf *out, const struct c_struct *type, const struct config *values,
                   const char *before);
