/* The kinds of file that ktune writes, told by how they start. */
#pragma once

struct file_kind {
    const char *key;         /* a format of ktune export, or report, junit, npy, --json or text */
    const char *description; /* such as "a header of ktune export" */
    const char *starts[5];   /* regular expressions, in which @ stands for the back ends' names */
};

/* Each gives NULL if ktune writes no such file. `path` names a regular file. */
const struct file_kind *file_kind_named(const char *key);
const struct file_kind *file_kind_of(const char *path);
