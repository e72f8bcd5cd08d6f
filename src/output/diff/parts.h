/* What the files behind diff.h share. */
#pragma once

#include "output/diff/diff.h"

/* Each fills its part of a diff whose sides have their first four members. */
bool changes_read(struct diffs *diffs, struct diff *diff, struct error *error);
bool times_read(struct arena *arena, struct diff *diff, struct error *error);

/* Adds the keys that differ between two texts of a spec, if both can be parsed. */
void changes_add_keys(struct arena *arena, const struct snapshot_file *const specs[2],
                      struct changes *changes);

/* Sets the fewest lines that must be added and removed. Either file may be NULL. */
void change_count_lines(const struct snapshot_file *const files[2], struct change *change);
