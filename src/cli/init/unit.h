/*
 * A translation unit: a kernel's source as tokens, with its own headers in place. Macros are noted
 * and not expanded, and every branch of a conditional is kept, as any may be the one that a
 * configuration takes.
 */
#pragma once

#include "base/c_tokens.h"
#include "base/snapshot.h"
#include "base/table.h"
#include "device/descriptor.h"

struct macro {
    const char *name;
    struct tokens body; /* empty if it takes arguments */
    bool is_default;    /* it is defined only where nothing else has defined it */
    bool is_fixed;      /* it is defined outside every conditional */
};

struct unit {
    struct arena *arena;
    const struct language *language; /* unit_read() needs neither this nor the layout */
    enum layout layout;
    struct tokens code;
    struct tokens directives; /* the bodies of macros, and what pragmas hold */
    struct tokens conditions; /* of #if and #elif, without what `defined` asks about */
    struct macro *macros;
    size_t macro_count;
    struct table macros_by_name;
};

/* A header that cannot be read is passed over. Release the unit even if this fails. */
bool unit_read(struct unit *unit, struct snapshot *snapshot, const char *path, struct error *error);
void unit_release(struct unit *unit);
const struct macro *unit_macro(const struct unit *unit, const char *name); /* the first, or NULL */
