/* All that a compiler is told. It names nothing on the user's disk, so any machine can build it. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/strbuf.h"

/*
 * An #include of another of the program's files stands alone on its line, as exactly
 * `#include "NAME"`, and any other #include is the compiler's own to find. Files carry the #line
 * directives that make a log name the user's files and lines, and a guard in place of #pragma once.
 * In GLSL, #version is the main file's first line.
 */
struct program_file {
    const char *name; /* letters, digits, '_' and '.' */
    const char *text; /* ends in a newline */
};

struct program {
    const char *defines;              /* #define lines, to be read before the main file */
    const struct program_file *files; /* the main one first */
    size_t file_count;
    const char *const *options; /* the user's, one word each */
    size_t option_count;
    const char *const *entries; /* the kernels to be launched, such as "reduce<float, 256>" */
    size_t entry_count;
    const char *const *symbols; /* variables to be looked up; a program need not have each */
    size_t symbol_count;
    const char *arch; /* "" for the device's own */
};

/*
 * Appends the main file with the others in place of their #include lines, for compilers that take
 * one text. A file that is already open further out is left out, as its guard would leave it.
 */
bool program_flatten(const struct program *program, struct strbuf *text, struct error *error);
