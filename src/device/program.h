/* All that a compiler is told. It carries the user's files with it, so any machine can build it. */
#pragma once

#include <stddef.h>

#include "base/arena.h"
#include "base/hash.h"

struct program_file {
    const char *name; /* a relative path without "..", as program_path() gives it */
    const char *text; /* ends in a newline */
};

/* The files that a compile read, and that its program did not carry. */
struct program_inputs {
    struct arena *arena;
    const char **paths; /* absolute, or from the program's `origin` */
    size_t count;
};

struct program {
    const char *defines; /* #define lines, to be read before the main text */
    /*
     * The first is the main text, which includes the user's sources; in GLSL its first line is
     * #version. The others lie below the current folder during a compile, arranged as the user has
     * them, and the compiler resolves #include lines among them.
     */
    const struct program_file *files;
    size_t file_count;
    const char *const
        *folders; /* of that tree, to be searched for headers in this order; "." is last */
    size_t folder_count;
    const char *origin; /* the spec's folder, as an absolute path; or NULL */
    /*
     * The main text in two parts, or NULL. `head` has the first #include lines, which seem not to
     * need `defines`. So it can be read before them, and once for all configurations.
     */
    const char *head, *tail;
    const char *const *options; /* the user's, one word each */
    size_t option_count;
    const char *const *entries; /* the kernels to be launched, such as "reduce<float, 256>" */
    size_t entry_count;
    const char *const *symbols; /* variables to be looked up; a program need not have each */
    size_t symbol_count;
    const char *arch; /* "" for the device's own */
    /* How a shader will be launched, so that its compiler can have the driver build it ahead. */
    const struct program_variant *variants;
    size_t variant_count;
    bool is_meant_to_fail; /* so a compiler need not try other ways than one that has worked */
    const char *language;  /* its name; NULL for a built-in kernel */
    /* If there are any, the entries are host functions, which are called in these ways. */
    const struct call *calls; /* device/host/call.h */
    size_t call_count;
    /* If it has words, this command writes the main text, given `question`: a line of JSON. */
    const char *const *generator;
    size_t generator_word_count;
    const char *question;
    /* A generator's, in place of a source, and followed by a NUL; or NULL. Messages never carry it.
     */
    const void *binary;
    size_t binary_size;

    struct program_inputs *inputs; /* during a compile; or NULL */
};

/* For a compiler: an edit to this file makes the binary, and what it measured, out of date. */
void program_add_input(const struct program *program, const char *path);

/*
 * Where a file or a folder lies in the tree. A label is its path from the spec's folder, or an
 * absolute one, with ".." only at its start. NULL if it has more than PROGRAM_MOST_PARENTS of
 * those.
 */
enum { PROGRAM_MOST_PARENTS = 12 };
const char *program_path(struct arena *arena, const char *label);

/* The folder of the tree that holds ktune's own headers. */
#define PROGRAM_OWN_FOLDER "ktune.own"

/* The label of the code that a spec holds itself. Logs call it `code`. */
#define PROGRAM_CODE_FILE "ktune.code"

/* Appends a compiler's or a checker's words, with labels in place of the paths of the tree. */
void program_put_labels(struct strbuf *out, const char *text);

/* Where the user has a file or a folder, given its path in the tree or its label. */
const char *program_real_path(struct arena *arena, const struct program *program, const char *name);

/* Of all but the main text. */
struct hash program_hash_tree(const struct program *program);

struct program_macro {
    const char *name, *value;
};

/* Those of its `defines`, in order. */
const struct program_macro *program_macros(struct arena *arena, const struct program *program,
                                           size_t *count);
