/*
 * A file is in WAL mode only while it is being written on a local disk. At rest it has a rollback
 * journal, since reading a WAL file takes the right to make files beside it.
 */
#pragma once

#include "store/connection.h"

/* By statfs()'s f_type: whether all that use a file there can share memory, as WAL needs. */
bool journal_wal_suits(uint32_t file_system);

/* Puts a writer's file in the mode that suits it. */
void journal_start(struct connection *connection);

/* Closes the handle, and puts the file at rest unless others still use it. */
void journal_finish(struct connection *connection);
