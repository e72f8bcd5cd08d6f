/*
 * Where a source mentions a macro, and what may decide whether the preprocessor gets there. It
 * evaluates nothing, so where the text leaves a doubt it says so, and the compiler must be asked.
 */
#pragma once

#include "measure/plan/source.h"

struct mentions;

/*
 * `other_text` holds all else that may name a macro, such as options and text values. The result
 * lives in `arena`. NULL for a source that is too large to look through.
 */
struct mentions *mentions_read(struct arena *arena, const struct source *source,
                               const char *other_text);

/* Of a macro that is defined ahead of the source. */
struct macro_use {
    enum {
        MACRO_UNMENTIONED,
        MACRO_TESTED,    /* only for being defined */
        MACRO_REDEFINED, /* by the source */
        MACRO_COMPARED,  /* first by an #if */
        MACRO_MENTIONED,
    } kind;
    const char *file; /* this and the line show the kind; NULL if it is unmentioned */
    unsigned line;
    bool is_certain;     /* that its value counts for nothing */
    const char *similar; /* a word of the source that it may be a misspelling of; or NULL */
};

/* `similar` is none of the names that `spec` has. */
struct macro_use mentions_find(const struct mentions *all, const struct spec *spec,
                               const char *name);

/*
 * Adds to `deciding` the macros whose values may decide whether `name` is ever expanded. False if
 * there is no telling, because names are pasted together.
 */
bool mentions_find_deciding(const struct mentions *all, const char *name,
                            struct spec_texts *deciding);
