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
    struct words shared;    /* the shared libraries that those name, or that -L finds for -l */
    struct words run_paths; /* the folders where the loader must look for shared libraries */
};

/* Reads each @FILE, which becomes one of the program's inputs. */
struct host_options host_options_sort(struct arena *arena, const struct program *program);

/* Writes a file that has the program's macros, and then includes a further source. NULL on an
 * error. */
const char *host_wrap_source(struct arena *arena, const struct program *program, const char *path,
                             struct error *error);

/* The option that makes a compiler list the headers for host_add_inputs(). */
const char *host_dependency_option(void);

/*
 * Gives program_add_input() each file outside the tree that a compiler has listed, unless it is the
 * system's, or lies in the folder `toolkit`, which may be NULL.
 */
void host_add_inputs(const struct program *program, const char *dependency_file,
                     const char *toolkit);

/* Whether a file comes with the system or with a compiler, and so differs between machines. */
bool host_is_of_system(const char *path);

/* The rest of its path, if a file lies below one of a variable's folders; else NULL. */
const char *host_path_by_variable(struct arena *arena, const char *path, const char *variable);

/* Puts a line that shows the program's calls before a failed compile's log, if it is about them. */
void host_explain_log(const struct program *program, struct strbuf *log);
