/* A spec in the making. Texts are as they will be written, and live in the unit's arena. */
#pragma once

#include "cli/init/kernels.h"

/* A parameter. */
struct knob {
    const char *name;
    const char *written; /* in the source; NULL if ktune made it up */
    bool is_macro;
    const char *text; /* its only value, if that is not a number */
    long usual;       /* the source's own value, or -1 */
    bool is_switch;
    int block_rank; /* if it is an extent of a block, that block's dimensions */
    int dimension;
    long most; /* threads in that block */
};

/* A problem value. */
struct size {
    const char *name, *written;
    bool is_macro;
    bool is_passed; /* some kernel has a scalar for it */
};

struct entry {
    const char *key, *value;
    const char *remark; /* or NULL */
};

struct entries {
    struct entry *items;
    size_t count;
};

struct launch_draft {
    const struct signature *kernel;
    int rank;
    const char *block[DIMENSIONS], *extents[DIMENSIONS];
    const char *threads_in_block, *elements, *blocks;
    const char **lengths; /* for each formal: its elements, if its subscripts tell; else NULL */
    struct entries keys;
};

struct draft {
    const struct unit *unit;
    const struct signature *kernels;
    size_t kernel_count;
    struct table taken; /* names */
    struct knob **knobs;
    size_t knob_count;
    struct size *sizes;
    size_t size_count;
    int factors;       /* the most sizes that multiply to give a buffer's */
    bool is_quadratic; /* each thread loops over a whole size */
    bool has_host_code;
    struct entries arguments;
    struct shared_argument *shared;
    size_t shared_count;
};

#define DRAFT_TEXT(draft, ...) arena_printf((draft)->unit->arena, __VA_ARGS__)

/* The name itself or, if that is reserved or taken, one like it. */
const char *draft_claim(struct draft *draft, const char *name);
void draft_add(struct draft *draft, struct entries *entries, struct entry entry);
const char *draft_join(struct draft *draft, const char *const *texts, size_t count,
                       const char *separator);

struct size *draft_find_size(const struct draft *draft, const char *written); /* or NULL */
struct size *draft_add_size(struct draft *draft, const char *written, bool is_macro);

/* Adds the kernel's arguments, sharing those that an earlier kernel has too. Gives their list. */
const char *draft_arguments(struct draft *draft, const struct launch_draft *launch);

/* Whether a name has one of these lower-case words between its underscores and capitals. */
bool name_has_part(const char *name, const char *parts);
bool name_is_size(const char *name);
bool declares_size(const struct signature *kernel, const struct declaration *declaration);

/* Adds a knob or a size for each macro that is left to the compiler's command line. */
void knobs_from_macros(struct draft *draft);
struct knob *knobs_find(const struct draft *draft, const char *written); /* or NULL */
struct knob *knobs_add(struct draft *draft, const char *name, const char *written,
                       struct tokens value);
const char *knob_describe(struct draft *draft, const struct knob *knob);

/* All of a kernel's keys but `source`. */
struct entries launch_draft(struct draft *draft, const struct signature *kernel);
