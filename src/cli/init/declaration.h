/* Declarations of arguments and members, with their types as a spec writes them. */
#pragma once

#include "cli/init/unit.h"

struct declaration {
    const char *name;
    const char *type;           /* NULL if a spec cannot describe it */
    const char *written;        /* the type's last word, after typedefs */
    size_t size;                /* of the type in bytes; 0 for a struct, or if it is not known */
    bool is_number, is_integer; /* and no vector */
    bool is_pointer, is_const, is_local;
    bool is_macro_type; /* `written` is a macro that the spec is to define; `type` is NULL */
    long extent;        /* of an array: 0 if it is none, and -1 if that is not a plain number */
};

/* `templates` holds the kernel's template parameters, whose types are taken for float. */
struct declaration declaration_read(const struct unit *unit, struct tokens templates,
                                    struct tokens tokens);

/* Those of a struct or a block, in the unit's arena. */
struct declaration *declaration_read_members(const struct unit *unit, struct tokens body,
                                             size_t *count);

/* The type of a struct with these members, or NULL. */
const char *declaration_struct(const struct unit *unit, struct tokens body);

/* Whether a word is in capitals, or is one of the few macros that are usually not. */
bool looks_like_macro(const char *word);
