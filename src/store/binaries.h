/*
 * The binaries that were validated, for `export --embed`. A configuration has them as long as it
 * has its verdict (store/verdict.h), and a variant of a dispatch also at each size that it serves,
 * if sizes are compiled in. Only the last few revisions of a device and problem keep theirs. Equal
 * ones are stored once.
 */
#pragma once

#include "store/store.h"

/* A row's take the place of its configuration's. store_add() does this for one that `is_tried`. */
bool store_add_binaries(struct store *store, int64_t revision, const struct measurement *row,
                        struct error *error);

/* The same, within a transaction. */
void binaries_add(struct store *store, int64_t revision, const struct measurement *row);

/*
 * False if the configuration must pass a JOB_TRIALS again before it can be embedded. A failure of
 * the database is left for store_check().
 */
bool store_has_binaries(struct store *store, int64_t revision, const struct config *config);

/* Copies one kernel's into `arena`. `*size` is 0 if there is none. */
bool store_read_binary(struct arena *arena, struct store *store, int64_t revision,
                       const struct config *config, const char *kernel, const void **bytes,
                       size_t *size, struct error *error);
