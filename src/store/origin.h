/* Where results come from: the driver, the compiler, and the git commit that holds the spec. */
#pragma once

#include "store/store.h"

struct database;

/*
 * Has git compare the files of a build with the commit, and notes both in the build's run. Call it
 * within the transaction that adds the build or lists more files for it, with the `sources` of a
 * new build, or else NULL. Files that the run has asked about already start no process.
 */
void origin_note(struct database *database, int64_t build, const struct snapshot *sources);
