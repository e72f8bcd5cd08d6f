/* The versions of the schema, and the steps between them. */
#pragma once

#include "store/database.h"

/* Fails the database unless a file with these two marks is one that this ktune can use. */
void schema_accept(struct database *database, int64_t application_id, int64_t version);

/* Whether it needs no upgrade. Fails the database as above. One that holds nothing is version 0. */
bool schema_is_current(struct database *database);

bool schema_upgrade(struct database *database, struct error *error);
