/* The columns of each revision, and the view NAME_results that is made from them. */
#pragma once

#include "store/private.h"

/* Databases hold these numbers. The view's columns come in this order. */
enum column_kind { COLUMN_PARAMETER, COLUMN_PROBLEM, COLUMN_METRIC };

/* Records the columns that the spec names, in its order. */
void columns_declare(struct store *store, int64_t id, const struct store_revision *revision);

/* Records the columns that a row has values for. Says whether any is new. */
bool columns_note(struct store *store, int64_t revision, const struct measurement *measurement);

void columns_forget_metrics(struct store *store, int64_t revision);

/*
 * Gives the view of the revision's name all of that revision's columns. Rebuilding a view reads
 * every problem, so it is done only for a set of columns that is new since the views were last
 * settled.
 */
void columns_update_view(struct store *store, int64_t revision);

/* Also drops the columns that no shown revision has any more. */
void columns_settle_views(struct store *store);
