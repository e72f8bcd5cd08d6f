/* YAML in, a tree of nodes out: aliases are copied, `<<` is merged, and expressions stay whole. */
#pragma once

#include "spec/node.h"

enum {
    YAML_FILE_LIMIT = 1 << 20,
    YAML_NODE_LIMIT = 1 << 19, /* this and the next count all that aliases expand to */
    YAML_TEXT_LIMIT = 4 << 20,
};

/* The tree lives in `arena`. Its places name `origin`: a path, or an option such as "--seed". */
struct node *yaml_tree_from_file(struct arena *arena, const char *origin, const char *bytes,
                                 size_t size, struct error *error);
struct node *yaml_tree_from_option(struct arena *arena, const char *origin, const char *text,
                                   struct error *error);
