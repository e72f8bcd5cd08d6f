#pragma once

#include <stddef.h>

#include "base/error.h"

/* The cores that this process may run on, by its affinity; at least 1. */
unsigned parallel_cores(void);

/* The CPUs that this process may keep busy: those cores, within its control group's quota. */
unsigned parallel_cpus(void);

typedef bool parallel_work(size_t begin, size_t end, void *context, struct error *error);

/*
 * Calls `work` on ranges that cover [0, count), from several threads at once, each with the
 * caller's locale. If some fail, the error is that of the lowest range.
 */
bool parallel_for(size_t count, parallel_work *work, void *context, struct error *error);

/* The same for items so slow that even one is worth a thread. */
bool parallel_for_slow(size_t count, parallel_work *work, void *context, struct error *error);
