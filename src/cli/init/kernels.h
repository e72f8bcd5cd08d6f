/* A source's kernels, and the part of the source that one of them depends on. */
#pragma once

#include "cli/init/unit.h"

/* A declaration or a definition outside all functions. */
struct definition {
    struct tokens tokens;
    const char *kernel;       /* its name, with any namespaces; NULL if it defines no kernel */
    const struct token *name; /* this and the rest are a kernel's */
    struct tokens templates, formals, body;
};

struct definitions {
    struct definition *items;
    size_t count;
};

/* `marks` are the words that mark a kernel. With none, the kernel is main(). */
struct definitions definitions_find(const struct unit *unit, const char *marks);

/* With commas between; NULL if there are none. */
const char *definitions_name_kernels(const struct unit *unit, struct definitions all,
                                     const struct definition *except);

struct dependencies {
    struct table words; /* in any branch, taken or not; the caller releases it */
    struct tokens code; /* `start`, and the definitions that it uses, in the source's order */
};

/* All that `start` uses, through functions, types, macros and conditionals. */
struct dependencies dependencies_find(const struct unit *unit, struct definitions all,
                                      struct tokens start);

/* As tokens_split() at commas, but those within a template's arguments do not count. */
bool tokens_split_list(struct tokens *rest, struct tokens *part);

/* What a template's `<` opens. */
struct tokens tokens_in_angles(const struct token *angle);

/* The name that `float *x[4] = ...` declares; NULL if there is only a type. */
const struct token *declared_name(struct tokens declaration);
