#include "store/merge.h"

#include <stdlib.h>

#include "store/columns.h"
#include "store/front.h"

extern const char embedded_merge_sql[];

/* A private copy is of one moment, and takes no lock on a file that a run may still be writing. */
static void attach_copy(struct database *database, struct database *other)
{
    database_script(database, "ATTACH '' AS other");
    sqlite3_backup *backup = sqlite3_backup_init(database->handle, "other", other->handle, "main");
    int result = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(database->handle);
    sqlite3_backup_finish(backup);
    if (result != SQLITE_DONE)
        database_fail(database, result, sqlite3_errstr(result));
}

static void refresh_revisions(struct store *store)
{
    struct database *database = store->database;
    int64_t *revisions = NULL;
    size_t count = 0;
    sqlite3_stmt *query = database_query(database, "SELECT ours FROM revision_map", NULL);
    while (database_next(database, query))
        ARRAY_PUSH(revisions, count, sqlite3_column_int64(query, 0));
    for (size_t k = 0; k < count; k++) {
        front_rebuild(database, revisions[k]);
        columns_update_view(store, revisions[k]);
    }
    columns_settle_views(store);
    free(revisions);
}

bool store_merge(struct store *store, struct store *other, struct merge_counts *counts,
                 struct error *error)
{
    struct database *database = store->database;
    attach_copy(database, other->database);
    database_begin(database);
    database_script(database, embedded_merge_sql);
    *counts = (struct merge_counts){
        .added = database_run(database, "SELECT sum(is_new) FROM row_map", NULL),
        .known = database_run(database, "SELECT sum(NOT is_new) FROM row_map", NULL),
        .diverging = database_run(database, "SELECT sum(diverges) FROM target_map", NULL),
    };
    refresh_revisions(store);
    database_script(database, "DROP TABLE run_map; DROP TABLE target_map; DROP TABLE revision_map;"
                              " DROP TABLE row_map");
    bool ok = store_commit(store, error);
    sqlite3_exec(database->handle, "DETACH other", NULL, NULL, NULL);
    return ok;
}
