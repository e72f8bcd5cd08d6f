/* What the program `git` says of the repository that holds a file. */
#pragma once

#include "base/snapshot.h"

struct git_state {
    char commit[65]; /* in hexadecimal; "" with no git, no repository or no commit */
    bool is_dirty;   /* one of the files is not in that commit as it is on the disk */
};

/*
 * The commit that is checked out around `file`. Of the `paths`, only those in that repository
 * count, and if there is none, git is not asked. The repository is not written to.
 */
struct git_state git_inspect(const char *file, const char *const *paths, size_t count);

/*
 * Visits HEAD and each local branch of the repository around the first of the `paths`, if the
 * branch has that file, and does not have the file `excluding`. `files` holds those of the paths
 * that it has, and may be taken if it is left zeroed. False if there is a repository, but git
 * fails.
 */
bool git_visit_branches(const char *const *paths, size_t count, const char *excluding,
                        void (*visit)(const char *branch, struct snapshot *files, void *context),
                        void *context);
