/* What init knows of a kernel, and the spec that it makes of that. All lives in the unit's arena.
 */
#pragma once

#include "cli/init/amount.h"
#include "cli/init/kernels.h"
#include "device/backend.h"

enum { VALUE_LIMIT = 16, VARIABLE_LIMIT = 256 };

/* Tokens to look at, after which all that is left to be worked out is a guess. */
enum { STEP_LIMIT = 20000000 };

/* A name of the spec that stands for a number or a type. */
struct variable {
    const char *name;
    const char *written; /* in the source; NULL if init made it up */
    enum origin { FROM_MACRO, FROM_TEMPLATE, FROM_CONSTANT, FROM_ARGUMENT, FROM_INIT } origin;
    enum role {
        ROLE_PARAMETER,
        ROLE_TYPE,    /* a parameter whose value is `float` */
        ROLE_PROBLEM, /* a size */
        ROLE_DEFINE,  /* a macro that the source needs, and this kernel does not use */
        ROLE_SCALAR,  /* an integer argument that is not known to be a size */
    } role;
    long given;                 /* the source's own value, or -1 */
    long compared[VALUE_LIMIT]; /* the values that the source compares it with */
    size_t compared_count;
    bool has_else; /* a conditional has a branch for all other values */
    int axis;      /* the extent of the block that it gives, or -1 */
    long constant_id;
    bool may_be_size; /* the kernel uses it as it would a size, or not at all */
};

/* One of the kernel's arguments. */
struct formal {
    struct kernel_parameter parameter;
    const char *type;          /* as a spec writes it; NULL if only its size is known */
    struct tokens declaration; /* empty in a shader */
    bool is_single;            /* a shader's block without an array */
    bool is_normalized;        /* an image */
    struct formal *members;    /* of a struct, if they are known */
    size_t member_count;
    long extent;          /* of a member that is an array; else 0 */
    struct amount length; /* of a buffer or of local memory, in elements */
    bool is_read, is_written, accumulates;
    bool reads_next; /* as offsets are read, at `row + 1` */
};

struct draft {
    struct unit unit;
    const struct language *language;
    enum layout layout;
    struct definitions definitions;
    const struct definition *kernel;
    struct dependencies used, typing; /* by the kernel, and by the types of its arguments */
    struct table names;               /* those that the spec has taken */
    struct variable variables[VARIABLE_LIMIT];
    size_t variable_count;
    long guess;              /* the first value of a parameter of which nothing is known */
    bool takes_other_values; /* for one question, the last compared value is the baseline's */
    struct formal *formals;
    size_t formal_count;

    /* The launch. Until they are known, each of `block` and `grid` is one factor of its own. */
    int grid_rank, block_rank; /* how many dimensions of each the kernel uses */
    struct amount block[DIMENSIONS], grid[DIMENSIONS];
    struct amount extents[DIMENSIONS]; /* what the grid covers */
    long fixed_block[DIMENSIONS];      /* a shader's, or zeros */
    const char *size;                  /* the value of each size */
    long most_threads;                 /* that launch bounds allow, or 0 */
    long steps;                        /* spent on following expressions */
};

#define DRAFT_TEXT(draft, ...) arena_printf((draft)->unit.arena, __VA_ARGS__)
#define EACH_VARIABLE(draft, v)                                                                    \
    struct variable *(v) = (draft)->variables;                                                     \
    (v) < (draft)->variables + (draft)->variable_count;                                            \
    (v)++

/* Adds an item to a list that starts as NULL. */
void draft_append(struct draft *draft, const char **list, const char *separator, const char *item);

/* Takes the name or, if it is reserved or in use, the first free one of NAME_2, NAME_3... */
const char *draft_unique_name(struct draft *draft, const char *name);

/* One line of YAML. `comment` may be NULL. */
void draft_write(struct strbuf *out, const char *comment, const char *format, ...) PRINTF_LIKE(3);

/* Whether a text of the spec has this name in it. */
bool draft_mentions(struct draft *draft, const char *text, const char *name);

/* variables.c */

struct variable *variable_find(struct draft *draft, const char *written); /* or NULL */

/* Once there are VARIABLE_LIMIT of them, the last is replaced. */
struct variable *variable_add(struct draft *draft, const char *name, enum origin origin,
                              long given);

/*
 * Adds the macros that have defaults or that conditionals test, and the template's parameters. True
 * if their values may change which branches are taken.
 */
bool variables_from_source(struct draft *draft);

/* Adds the macros that a compiler's log calls undefined. False if there is no new one. */
bool variables_from_log(struct draft *draft, const char *log);

/* Whether the types of the kernel's arguments depend on it. */
bool variable_sets_types(const struct draft *draft, const struct variable *variable);

/* The kernel's `entry`, where `name` stands for its own. */
const char *variables_entry(struct draft *draft, const char *name);

/* The sections `problem` and `parameters`, and a kernel's keys for them. */
void variables_write(struct draft *draft, struct strbuf *out);
void variables_write_keys(struct draft *draft, struct strbuf *out);

/* launch.c */

/* Works out the block and the grid. */
void launch_infer(struct draft *draft);

void launch_write_keys(struct draft *draft, struct strbuf *out);

/* arguments.c */

/* Works out the buffers' lengths, and which scalars are sizes. It needs the launch. */
void arguments_infer(struct draft *draft);

/* Sets the `length` of an array that the kernel calls by that name, and how it is used. */
void arguments_follow_uses(struct draft *draft, struct formal *formal);
void arguments_write(struct draft *draft, struct strbuf *out);
