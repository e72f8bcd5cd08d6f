/* The files that a command line reads, by itself or through its specs. */
#pragma once

#include "cli/options.h"

struct inputs {
    struct arena arena;
    struct spec_texts paths;
    struct spec_texts buffers; /* the names of the specs' buffers */
};

/* A spec that has a fault gives what can be found of it. Without a spec, the database's count. */
void inputs_list(struct inputs *inputs, const struct options *options);

bool inputs_have(const struct inputs *inputs, const char *path);
void inputs_release(struct inputs *inputs);
