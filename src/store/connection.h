/* Opening and closing the file: its header, its journal and schema, and other processes' locks. */
#pragma once

#include "store/database.h"

/* Replaces the handle with one to the file. `flags` are SQLite's, and `query` is a URI's or "". */
void connection_open(struct database *database, int flags, const char *query);

/* read_only.c: opens and inspects a file, and changes it only if it has no write obstacle. */
void connection_open_reader(struct database *database);

/* Why a file that exists, or could be made, may not be written; or NULL. */
const char *connection_write_obstacle(const char *path);

/*
 * Fails the database if the file's header shows it to be foreign or too new. SQLite's own first
 * read could replay another program's journal, or leave side files. Says if the file is in WAL
 * mode.
 */
bool connection_inspect(struct database *database);

/* Sleeps briefly before another try at a lock. False if it is time to give up. */
bool connection_wait(struct database *database, double since);

/* By statfs()'s f_type: whether all that use a file there can share memory, as WAL needs. */
bool journal_wal_suits(uint32_t file_system);

/* Puts a writer's file in the mode that suits it. */
void journal_start(struct database *database);

/* Closes the handle, and puts the file at rest unless others still use it. */
void journal_finish(struct database *database);

/* Fails the database unless a file with these two marks is one that this ktune can use. */
void schema_accept(struct database *database, int64_t application_id, int64_t version);

/* Whether it needs no upgrade. Fails the database as above. One that holds nothing is version 0. */
bool schema_is_current(struct database *database);

bool schema_upgrade(struct database *database, struct error *error);
