/* Storing a recording. */
#pragma once

#include "store/recording/recording.h"
#include "store/store.h"

/*
 * Adds the rows that no earlier import has, all or none,. A stored row stands for one row with its
 * configuration, status and time; the time may have been rounded to seven digits. With nothing to
 * add, it writes nothing. Otherwise it begins `*run` if that is 0, and the caller ends it.
 */
bool recording_import(const struct recording *recording, struct store *store, const char *command,
                      int64_t *run, size_t *added, struct error *error);
