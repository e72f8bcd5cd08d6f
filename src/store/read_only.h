/*
 * For a command that records what it finds, but also works where it cannot: open the store in the
 * mode that its file allows, and then call store_copy_if_read_only().
 */
#pragma once

#include "store/store.h"

/*
 * STORE_READ if the file or its folder cannot be written. One that gives nobody the permission to
 * write counts as such for root too.
 */
enum store_mode store_allowed_mode(const char *path);

/* From here on, a store that was opened for reading takes writes, in a copy that ends with it. */
bool store_copy_if_read_only(struct store *store, struct error *error);
