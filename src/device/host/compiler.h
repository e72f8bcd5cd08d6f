/* Running a host compiler, in the current folder, to make a shared library of a program's calls. */
#pragma once

#include "base/arena.h"
#include "device/program.h"

struct words {
    const char **items;
    size_t count;
};

/* Appends a list that ends in NULL, such as WORDS() gives. */
void words_add(struct arena *arena, struct words *words, const char *const *list);
void words_add_all(struct arena *arena, struct words *words, struct words more);

/*
 * The command is in the environment's `variable`, or else is `fallback`. It may be several words,
 * as make takes it.
 */
struct host_compiler {
    const char *variable, *fallback;
};

/*
 * Appends the start of what it prints to `log`. If it fails, that is ERROR_REFUSED; if it is not
 * installed, ERROR_MACHINE.
 */
bool host_compiler_run(struct host_compiler compiler, struct words arguments, struct strbuf *log,
                       struct error *error);

/* A program's options by their use. Each relative path is made to start in the spec's folder. */
struct host_options {
    struct words compiling; /* with -I for the program's folders; linking takes these too */
    struct words sources;   /* further files to compile */
    struct words linking;   /* -L, -l, objects and libraries, in their order; they go last */
    struct words libraries; /* the files that those name: the objects, and what -L finds for -l */
    struct words run_paths; /* the folders where the loader must look for shared libraries */
};

struct host_options host_options_sort(struct arena *arena, const struct program *program);

/*
 * Writes the linker's script, and gives its options with commas between, as they follow -Wl, or
 * -Xlinker. The library then shows only its callers, so that no two configurations share a
 * variable, and leaves out what they never reach, such as a main(). NULL on an error.
 */
const char *host_linker_options(struct arena *arena, const struct host_options *options,
                                struct error *error);

/* Gives program_add_input() each file outside the tree that a compiler's -MMD has listed. */
void host_add_inputs(const struct program *program, const char *dependency_file);

/* Puts a line that shows the program's calls before a failed compile's log, if it is about them. */
void host_explain_log(const struct program *program, struct strbuf *log);
