/*
 * Warns of idle parameters: those that have several values, and change neither a program nor a
 * launch. A search over one compares equal kernels. A parameter that may matter anywhere in the
 * task's spaces is never named. Each warning is a note that reads "FILE:LINE...: warning: ...".
 */
#pragma once

#include "tune/local/compile_pool.h"
#include "tune/observer.h"
#include "tune/task.h"

/* Those that the text of the spec and its sources shows, which takes no device and no compile. */
void idle_warn_from_text(const struct task *task, const struct sources *sources,
                         enum backend_kind backend, struct observer *observer);

/*
 * The others, which only the compiler can tell. It comes after the search of a planned task, so
 * that it can use the binaries of that. A parameter that is in use costs about one more compile
 * at most. It gives up at the observer's `stop`, after `seconds`, or if the compiler breaks.
 */
void idle_warn_from_compiler(const struct task *task, struct compile_pool *pool, double seconds,
                             struct observer *observer);

/* For the CPU's sources: directives that no option turns on. idle_warn_from_text() calls it. */
void idle_warn_of_openmp(const struct sources *sources, struct observer *observer);
