/*
 * A shared library of callers, loaded into this process. What its functions print goes where the
 * worker's own output does, of which the coordinator keeps only the end. One that calls exit() ends
 * the worker, and so counts as a crash.
 */
#pragma once

#include "device/backend.h"
#include "device/host/call.h"

struct host_library;

/* One that the loader turns down is ERROR_REFUSED. */
struct host_library *host_library_load(const void *bytes, size_t size, struct error *error);
void host_library_unload(struct host_library *library); /* takes NULL */

/* For find_kernel(). The kernel lives as long as the library. */
struct kernel *host_library_kernel(struct host_library *library, const char *entry);
struct host_library *host_library_of(const struct kernel *kernel);

/* The address of one of the library's symbols, or of one in a library that it needs; or NULL. */
void *host_library_symbol(const struct host_library *library, const char *name);

/* A call that is ready, so that timing it includes nothing else. */
struct host_call {
    struct arena arena;
    struct host_library *library;
    call_function *function;
    void **arguments;
    size_t *extents;
    int home; /* the folder to return to, or -1 */
};

/*
 * The launch's kernel is from host_library_kernel(). `address` gives a view as the function is to
 * see it. Scalars are copied, since a function may change them. End the call even if this fails.
 */
bool host_call_prepare(struct host_call *call, const struct launch *launch,
                       void *(*address)(struct view view), struct error *error);

static inline int host_call_make(const struct host_call *call)
{
    return call->function(call->arguments, call->extents);
}

/* Undoes what the function may have set for the process: its folder, rounding, and OpenMP's thread
 * count. */
void host_call_end(struct host_call *call);
