/*
 * What the files that turn a tree of nodes into a spec share. Reading has three passes: declare
 * every name, read each section, and then check each use of a name. A failed reader is not reused.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spec/keys.h"
#include "spec/spec.h"

enum { NAME_LIMIT = 1024, STEP_LIMIT = 4096, DEFINITION_DEPTH_LIMIT = 64 };

enum name_kind {
    NAME_PROBLEM = 1 << 0,
    NAME_DEVICE = 1 << 1,
    NAME_DERIVED = 1 << 2,
    NAME_SCALAR = 1 << 3,
    NAME_PARAMETER = 1 << 4,
    NAME_INDEX = 1 << 5,
    NAME_FILLED_BUFFER = 1 << 6,
    NAME_BLANK_BUFFER = 1 << 7,
    NAME_OPAQUE = 1 << 8, /* local memory or a tensor map, which no formula can read */
    NAME_LOOP = 1 << 9,
    NAME_METRIC = 1 << 10,
    NAME_MEASURED = 1 << 11,
};

/* The kinds of name that a formula may use, directly or through definitions. */
enum {
    SEES_PROBLEM = NAME_PROBLEM | NAME_DEVICE | NAME_DERIVED | NAME_SCALAR,
    SEES_CONFIG = SEES_PROBLEM | NAME_PARAMETER,
    SEES_INPUTS = SEES_CONFIG | NAME_INDEX | NAME_FILLED_BUFFER,
    SEES_BUFFERS = SEES_CONFIG | NAME_FILLED_BUFFER | NAME_BLANK_BUFFER,
    SEES_RESULTS = SEES_CONFIG | NAME_METRIC | NAME_MEASURED,
    SEES_ANYTHING = (2 * NAME_MEASURED - 1) & ~NAME_OPAQUE,
};

struct name {
    enum name_kind kind;
    struct place place;
    struct formula definition;
    const struct node *written; /* of a derived value */
    struct node *set;           /* what --set gives it, or NULL */
    bool is_digested;           /* a digested formula depends on it */
    bool is_grouped;            /* of a parameter */
};

struct loop {
    size_t slot;
    const struct loop *outer;
};

/* What surrounds the node that is being read. */
struct context {
    const char *key; /* the innermost fixed key */
    const struct loop *loop;
    bool is_in_kernel; /* each launch of the kernel has loops of its own */
    bool is_untimed, is_digested;
};

struct reader {
    struct spec *spec;
    struct arena *arena; /* the spec's */
    struct error *error;
    struct context context;
    struct expr_name *scope_names; /* this and `names` go by slot */
    struct name *names;
    struct use *uses;
    size_t use_count, step_count;
    struct spec_launch *kernel_launches; /* each kernel's own launch keys */
};

#define refuse(reader, node, ...) place_error((node)->place, (reader)->error, __VA_ARGS__)

/* names.c */

bool names_is_reserved(const char *identifier);
bool names_declare(struct reader *reader, const struct node *key, enum name_kind kind);
void names_declare_built_in(struct reader *reader); /* after the spec's own */
void names_define(struct reader *reader, size_t slot, struct formula definition);
unsigned names_kind(const struct reader *reader, const char *name); /* 0 if there is none */
const char *names_describe(enum name_kind kind);
const char *names_nearest(const struct reader *reader, const char *typed, unsigned kinds);

/* Declares each key of a map, which may be NULL. `wanted` says what the map holds. */
bool names_declare_keys(struct reader *reader, const struct node *map, enum name_kind kind,
                        const char *wanted);

/* The slot of the name in `node`, which must be of `kinds`. `wanted` reads as "a parameter". */
bool names_resolve(struct reader *reader, const struct node *node, unsigned kinds,
                   const char *wanted, size_t *slot);

/* uses.c */

/* Notes a formula for uses_check(), with the reader's context. `node` may be NULL. */
void uses_add(struct reader *reader, const struct formula *formula, const struct node *node,
              unsigned sees);
bool uses_check(struct reader *reader);

/*
 * Orders `items` so that each follows those that it uses, or refuses a cycle. `transitively` looks
 * through definitions, and so must follow uses_check(). `order` may be NULL.
 */
bool uses_order(struct reader *reader, const struct spec_named *items, size_t count,
                bool transitively, size_t **order);

/* read_formula.c */

struct usage {
    unsigned sees;
    bool takes_list;
    unsigned word_kinds; /* with any, text is allowed, and a bare word is text unless one of them */
    unsigned unclear_kinds; /* a bare word that names one of these is refused */
    bool is_data;           /* as in `struct formula` */
};

bool read_formula(struct reader *reader, struct node *node, struct usage usage,
                  struct formula *formula);
struct formula constant_formula(struct reader *reader, const struct node *node, struct value value);
bool formula_is_constant(const struct reader *reader, const struct formula *formula);
bool read_constant(struct reader *reader, struct node *node, int64_t least, int64_t most,
                   int64_t *integer);

/* Each into a struct formula that sees the configuration; only the second takes a list. */
key_reader read_number, read_numbers;
key_reader read_problem_number; /* struct formula, which sees only the problem */

/* literals.c */

key_reader read_text;    /* const char *: one line, not empty */
key_reader read_boolean; /* bool */
key_reader read_path;    /* struct spec_path */
key_reader read_command; /* struct spec_texts */
bool boolean_from_word(const char *word, bool *truth);

/* The index of the text of `node` among `choices`, some of them NULL, into an int or an enum. */
bool read_choice(struct reader *reader, const struct node *node, const char *const *choices,
                 size_t count, void *choice);

/* Splits as a shell would, without expanding anything, and appends. */
bool read_words(struct reader *reader, const struct node *node, struct spec_texts *words);

/* overrides.c */

/* Gives each --set to its declared name, and puts the other options into the tree. */
bool overrides_apply(struct reader *reader, struct node *root,
                     const struct spec_overrides *overrides);

/* Replaces or adds an entry. */
void overrides_put(struct reader *reader, struct node *map, const char *key, struct node *value);

/* Puts the files of an application's data into the tree, as fills and validators. */
bool overrides_add_data(struct reader *reader, struct node *root,
                        const struct spec_overrides *overrides);

/* t1/ */

bool t1_recognizes(const char *text); /* even if it is no valid JSON */

/*
 * Each node of the result has the place of the field that it came from. The result's text is part
 * of the digest, so a file that loads today must keep its translation. Of `spec`, this uses the
 * arena, the path and the folder, and sets the warnings.
 */
struct node *t1_translate(struct spec *spec, const struct snapshot *snapshot, const char *text,
                          struct error *error);

/* digest.c */

struct hash digest_spec(const struct reader *reader, const struct node *root);
struct hash digest_yardstick(const struct node *root, size_t kernel);

/* The sections. A `declare` takes NULL for one that is left out; a `read` takes the spec. */

bool problems_declare(struct reader *reader, struct node *node);
key_reader problems_read, parameters_read, groups_read, constraints_read;
key_reader parameter_value_read; /* struct formula */

bool arguments_declare(struct reader *reader, const struct node *node);
key_reader arguments_read;
key_reader buffer_read;        /* size_t: the index of the buffer that is named */
key_reader argument_list_read; /* struct spec_indices */
bool scalar_read(struct reader *reader, const struct node *node, size_t *argument);
size_t arguments_find(const struct spec *spec, const char *name); /* or SPEC_NONE */
bool fill_read(struct reader *reader, struct node *node, size_t buffer, unsigned sees,
               struct spec_fill *fill);
bool arguments_finish(struct reader *reader); /* after uses_check() */

key_reader kernels_read;
bool call_refuse_launch_keys(struct reader *reader, const struct node *map); /* such as `block` */
key_reader block_read, extents_read;                                         /* struct formula */

bool steps_declare(struct reader *reader, struct node *node);
key_reader steps_read;    /* struct spec_steps */
key_reader launches_read; /* struct spec_steps, from the name of a kernel or a list of them */
bool steps_finish(struct reader *reader, const struct node *root);

bool observe_declare(struct reader *reader, struct node *node); /* it needs no `read` */

key_reader validators_read, derived_read, metrics_read, objectives_read;

bool yardsticks_set_apart(struct reader *reader, struct node *root); /* before kernels_read() */
key_reader yardstick_list_read;
void yardsticks_finish(struct reader *reader, struct node *root); /* before digest_spec() */

void dispatch_finish(struct reader *reader, const struct node *root);

extern const struct key_table SEARCH_SECTION, DISPATCH_SECTION, WORK_SECTION, TIMING_SECTION;
extern const struct spec_timing DEFAULT_TIMING;
