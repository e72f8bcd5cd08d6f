/*
 * A configuration's buffers on the device. Each lies between two guard zones, and has a copy of
 * what it starts with that kernels are never given. Arrays have an item for each argument.
 */
#pragma once

#include "measure/steps/contents.h"
#include "measure/worker/inspector.h"

enum { GUARD_SIZE = 64 << 10 };

/*
 * The word that fills a buffer's guards, in each of the surroundings. In the usual ones, 0, it is
 * small in every format, as adding to a NaN or a huge number would leave no trace. The others are
 * loud, so that a stray read changes a sum, a maximum or a minimum. Buffers differ, so that a
 * kernel that copies one guard to another, or subtracts them, is caught too.
 */
uint32_t surroundings_word(unsigned surroundings, size_t argument);

enum { SURROUNDINGS_COUNT = 4 };

struct buffers {
    struct device_cache *cache;
    const struct binding *binding;
    struct cached_buffer **live;  /* guards and all; NULL for an argument that is no buffer */
    struct cached_buffer **start; /* the starting contents; NULL too if those are only poison */
    struct view *views;           /* the memory that each name refers to, which a swap changes */
};

/* Finds or makes the device memory for `contents->binding`. */
bool buffers_prepare(struct inspector *inspector, struct arena *arena, struct contents *contents,
                     struct buffers *buffers, struct error *error);

/*
 * Queues what brings every buffer back to its start, and undoes swaps. Buffers that are not
 * `writable` are skipped from then on, until buffers_invalidate(). NULL makes all writable.
 */
bool buffers_restore(struct buffers *buffers, const bool *writable, unsigned surroundings,
                     struct error *error);

/* After a kernel has misbehaved: the next restore rewrites all, guards included. */
void buffers_invalidate(struct buffers *buffers);

/* The memory between the guards of an argument's own buffer, whether or not it is swapped. */
struct view buffers_data(const struct buffers *buffers, size_t argument);

/* Writes each as FOLDER/NAME.npy. */
bool buffers_save(const struct buffers *buffers, const char *folder, struct error *error);
