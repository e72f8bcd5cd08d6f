/* The spec that init is about to write. Texts are as they will appear, in the unit's arena. */
#pragma once

#include "cli/init/kernels.h"

struct draft_parameter {
    const char *name;
    const char *written; /* in the source; NULL if ktune made it up */
    bool is_macro;
    const char *text;  /* its only value, if that is not a number */
    long source_value; /* the source's own value, or -1 */
    bool is_switch;    /* it is on or off */
    int block_rank;    /* if it is an extent of a block, how many dimensions that has; else 0 */
    int dimension;     /* which of them it is */
    long most;         /* the largest extent that launch bounds allow, or 0 */
};

/* A value of the `problem` section. */
struct size {
    const char *name, *written;
    bool is_macro;
    bool is_passed; /* some kernel has a scalar for it */
};

/* One line of YAML. */
struct entry {
    const char *key, *value;
    const char *comment; /* or NULL */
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
    struct draft_parameter **parameters;
    size_t parameter_count;
    struct size *sizes;
    size_t size_count;
    int factors;       /* the most sizes that multiply to give a buffer's */
    bool is_quadratic; /* each thread loops over a whole size */
    bool has_host_code;
    bool has_size_argument; /* then a macro with a name like WIDTH is a parameter, and no size */
    struct entries arguments;
    struct shared_argument *shared;
    size_t shared_count;
};

#define DRAFT_TEXT(draft, ...) arena_printf((draft)->unit->arena, __VA_ARGS__)

/* Takes the name or, if it is reserved or in use, the first free one of NAME_2, NAME_3... */
const char *draft_unique_name(struct draft *draft, const char *name);

/* Adds an item to a list that starts as NULL. */
void draft_append(struct draft *draft, const char **list, const char *separator, const char *item);
const char *draft_join(struct draft *draft, const char *const *texts, size_t count,
                       const char *separator);

struct size *draft_find_size(const struct draft *draft, const char *written); /* or NULL */
struct size *draft_add_size(struct draft *draft, const char *written, bool is_macro);

/* Adds the kernel's arguments, sharing those that an earlier kernel has too. Gives their list. */
const char *draft_arguments(struct draft *draft, const struct launch_draft *launch);

/* Whether a name has one of these lower-case words between its underscores and capitals. */
bool name_has_part(const char *name, const char *parts);
bool name_is_size(const char *name);

/* Whether a scalar argument looks like a size of the problem. */
bool declares_size(const struct signature *kernel, const struct declaration *declaration);

/* Adds a parameter or a size for each macro that is left to the compiler's command line. */
void parameters_from_macros(struct draft *draft);
struct draft_parameter *parameters_find(const struct draft *draft,
                                        const char *written); /* or NULL */
struct draft_parameter *parameters_add(struct draft *draft, const char *name, const char *written,
                                       struct tokens value);

/* Its entry under `parameters`, with values that are worth a try. */
struct entry parameter_entry(struct draft *draft, const struct draft_parameter *parameter);

/* All of a kernel's keys but `source`. */
struct entries launch_draft(struct draft *draft, const struct signature *kernel);
