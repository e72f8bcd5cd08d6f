/* Adding measurements that were made elsewhere, and that may have been added before. */
#pragma once

#include "store/store.h"

/*
 * Adds, as a run of its own and in one transaction, the rows that the revision lacks. A stored row
 * stands for one given row with its configuration, status and time; the time may have been rounded
 * to seven digits. With nothing to add, it writes nothing. The rows are left in another order.
 */
bool store_import(struct store *store, const char *command, const struct store_revision *revision,
                  struct measurement *rows, size_t count, size_t *added, struct error *error);
