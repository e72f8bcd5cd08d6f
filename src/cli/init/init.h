/* A first spec for a kernel, from what its compiler tells and from how it uses its arguments. */
#pragma once

#include "tune/task.h"

struct init_request {
    struct spec_texts files;   /* which are joined; the last one's ending gives the language */
    struct spec_texts folders; /* with headers */
    const char *kernel;        /* or NULL for the first */
    const char *spec_path;     /* where the spec will lie, or NULL for the current folder */
    struct snapshot *snapshot; /* that the files are read through */

    /* Compiles the baseline of a task that is loaded, and appends the binary or else the log. */
    bool (*compile)(void *context, struct task *task, enum backend_kind backend, bool *compiled,
                    struct strbuf *output, struct error *error);
    void *context;
};

/* Whether a file's name ends as a kernel's does. */
bool init_takes(const char *path);

/* Appends the spec. */
bool init_write_spec(const struct init_request *request, struct strbuf *out, struct error *error);
