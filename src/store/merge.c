#include "store/merge.h"

#include "store/private.h"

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

/* They are taken one at a time, since no view can be dropped while a query is under way. */
static void refresh_revisions(struct store *store)
{
    static const char TAKE_NEXT[] =
        "DELETE FROM revision_map"
        " WHERE theirs = (SELECT min(theirs) FROM revision_map) RETURNING ours";
    for (int64_t revision; (revision = database_run(store->database, TAKE_NEXT, NULL));) {
        front_rebuild(store->database, revision);
        columns_update_view(store, revision);
    }
    columns_settle_views(store);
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
