/*
 * A worker's folder for temporary files. A worker may be killed at any moment, so the coordinator
 * picks the name, from a random key, and removes the folder when it stops the worker. If the
 * coordinator ends first, the worker removes it.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* In a worker, before its threads start. */
void temporary_folder_set_key(uint64_t key);

/* In a worker: makes the folder at the first call, and gives its path. NULL on an error. */
const char *temporary_folder_get(struct error *error);

/* With all that it holds. It need not exist. */
void temporary_folder_remove(uint64_t key);
