/* Storing a recording. */
#pragma once

#include "recording/recording.h"
#include "store/store.h"

/*
 * What the database shows as the back end. They keep a recording from ever displacing a winner that
 * ktune has validated, and a replay from displacing an import.
 */
#define BACKEND_OF_IMPORT "import"
#define BACKEND_OF_REPLAY "replay"

/* Adds the rows that no earlier import has, all or none. With nothing to add, it writes nothing. */
bool recording_import(const struct recording *recording, struct store *store, const char *command,
                      size_t *added, struct error *error);
