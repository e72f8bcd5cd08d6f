/* The files that a command line reads, by itself or through its specs. */
#pragma once

#include "cli/options.h"

/* Start from the first member, and release the arena. Listing takes work, so it is done on demand.
 */
struct inputs {
    const struct options *options;
    struct arena arena;
    bool is_listed;
    struct spec_texts paths;
    struct spec_texts buffers; /* the names of the specs' buffers */
};

/* A faulty spec gives what can be found of it. If none is named, the database's specs are read. */
const struct inputs *inputs_list(struct inputs *inputs);
bool inputs_have(struct inputs *inputs, const char *path);
