/* Linking the shared library of a program's calls, and finding out what has gone into it. */
#pragma once

#include "device/host/compiler.h"

/* The compiler must be given this file of options, as @FILE, and must write that library. */
#define HOST_LINK_OPTIONS "ktune-link.txt"
#define HOST_LINK_OUTPUT "ktune-call.so"

struct host_link {
    const struct program *program;
    const struct host_options *options;
    struct host_compiler compiler;
    struct words arguments;
    const char *toolkit; /* a folder of libraries that come with the compiler; or NULL */
};

/*
 * The library shows only its callers, so that no two configurations share a variable, and leaves
 * out what they never reach, such as a main(). It names the user's shared libraries by their paths,
 * so that two builds of one can be loaded side by side.
 *
 * Gives program_add_input() what the linker has read and the loader will, but for the system's and
 * the compiler's own files. Fails as host_compiler_run() does.
 */
bool host_link(struct arena *arena, const struct host_link *link, struct strbuf *log,
               struct error *error);
