/* T1, the input format that KTT and Kernel Tuner share, as the tree of the spec that it means. */
#pragma once

#include "spec/node.h"
#include "spec/spec.h"

/* Whether the text is meant as T1, even if it is no valid JSON. */
bool t1_recognizes(const char *text);

/*
 * Each node of the result has the place of the field that it came from. The result's text is part
 * of the digest, so a file that loads today must keep its translation.
 *
 * Of `spec`, this uses the arena, the path and the folder, and sets the warnings.
 */
struct node *t1_translate(struct spec *spec, const struct snapshot *snapshot, const char *text,
                          struct error *error);
