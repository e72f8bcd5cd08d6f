/* What a source says of its kernels. All of it lives in the unit's arena. */
#pragma once

#include "cli/init/declaration.h"

enum { DIMENSIONS = 3, KERNEL_LIMIT = 64 };

/* What a kernel does with a buffer. */
struct usage {
    bool reads, writes;
    bool accumulates;  /* by atomic operations */
    bool per_block;    /* only ever indexed by the block's number */
    bool reads_next;   /* indexed by `row + 1`, as offsets are */
    const char *index; /* the `row` if every subscript is `row` or `row + k`; else NULL */
    const char *shift; /* the `k` of those, or NULL */
};

/* A formal argument of a kernel: one in its signature, or a shader's binding or push constant. */
struct formal {
    struct declaration declaration;
    struct usage usage;
    const char *comment;               /* what the user must look into, or NULL */
    const struct declaration *members; /* of a shader's block that holds no array; else NULL */
    size_t member_count;
};

/* A shader's specialization constant. */
struct constant {
    long id;
    const char *name; /* NULL if it is the block's extent in `dimension` */
    int dimension;
    struct tokens value;
};

struct signature {
    const char *name;
    struct tokens templates, body;
    struct formal *formals;
    size_t formal_count;
    struct tokens block[DIMENSIONS]; /* as the source demands it; each may be empty */
    bool fixes_block;
    struct tokens most_threads; /* from launch bounds; may be empty */
    struct constant *constants;
    size_t constant_count;
};

/* For a language that marks its kernels. Stops after KERNEL_LIMIT. */
struct signature *kernels_find(const struct unit *unit, size_t *count);

/* Whether this brace opens a host function: main(), or one that launches a kernel. */
bool opens_host_function(const struct unit *unit, const struct token *brace);

/* For a shader; NULL without a main(). */
struct signature *shader_find(const struct unit *unit);

struct usage usage_of(struct tokens body, const char *name);

/* A use of a thread's or a block's position. */
struct index_use {
    int dimension;
    enum { INDEX_GLOBAL, INDEX_BLOCK, INDEX_LOCAL } kind;
    const struct token *next;
};

bool usage_index_at(const struct token *token, struct index_use *use);
