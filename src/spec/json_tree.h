/*
 * Strict JSON in, a tree of nodes out. The YAML reader would not do, as it refuses some valid JSON
 * and misreads a missing comma.
 */
#pragma once

#include "spec/node.h"

/* `text` is as encoding_decode() gives it, and outlives the tree, as `origin` does. */
struct node *json_tree_from_text(struct arena *arena, const char *origin, const char *text,
                                 struct error *error);
