/* Opening the file, looking at it without touching it, and waiting for other processes' locks. */
#pragma once

#include "store/database.h"
#include "store/store.h"

struct connection {
    struct database database;
    struct store_options options;
    char *file;           /* absolute, once the file has been opened */
    double patience;      /* seconds to wait for a lock, if the options leave that open */
    double waiting_since; /* by clock_seconds() */
};

/* Replaces the handle with one to the file. `flags` are SQLite's, and `query` is a URI's or "". */
void connection_open(struct connection *connection, int flags, const char *query);

/*
 * Fails the database if the file's header shows it to be foreign or too new. SQLite's own first
 * read could replay another program's journal, or leave side files. Says if the file is in WAL
 * mode.
 */
bool connection_inspect(struct connection *connection);

/* Sleeps briefly before another try at a lock. False if it is time to give up. */
bool connection_wait(struct connection *connection, double since);
