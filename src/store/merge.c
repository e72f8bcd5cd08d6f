#include "store/merge.h"

#include <stdlib.h>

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
        ties_settle(store->database, revision);
        columns_update_view(store, revision);
    }
    columns_settle_views(store);
}

/* Pruning keeps all such rows, so the return of what it has removed is no news. */
static const char HAS_NEWS[] =
    "SELECT 1 FROM dispatch_map UNION ALL SELECT 1 FROM main.kt_current"
    " WHERE measurement_id IN (SELECT ours FROM row_map WHERE is_new) AND revision_id IN ("
    "SELECT shown_revision_id FROM main.kt_target"
    " UNION SELECT revision_id FROM main.kt_dispatch_size) LIMIT 1";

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
        .has_news = database_run(database, HAS_NEWS, NULL),
    };
    refresh_revisions(store);
    database_script(database, "DROP TABLE run_map; DROP TABLE target_map; DROP TABLE revision_map;"
                              " DROP TABLE row_map; DROP TABLE dispatch_map");
    bool ok = store_commit(store, error);
    sqlite3_exec(database->handle, "DETACH other", NULL, NULL, NULL);
    return ok;
}

bool store_keep_dispatches(struct store *store, struct kept_dispatches *kept, struct error *error)
{
    struct database *database = store->database;
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT n.name, backend, device, shape, sets, d.id FROM kt_dispatch AS d"
                       " JOIN kt_name AS n ON n.id = d.name_id WHERE most_variants ORDER BY d.id",
                       NULL);
    bool ok = true;
    while (ok && database_next(database, query)) {
        struct kept_dispatch one = {sqlite3_column_int64(query, 5),
                                    .sets = column_json(database, query, 4)};
        const char **texts[] = {&one.name, &one.backend, &one.device, &one.shape};
        ok = store_read_dispatch(store, one.id, &one.dispatch, error);
        for (int k = 0; k < (int)COUNT_OF(texts); k++) {
            *texts[k] = arena_strdup(&one.dispatch.arena, column_text(query, k));
            hash_add_text(&one.place, *texts[k]);
        }
        hash_add_text(&one.place, column_text(query, 4));
        ARRAY_PUSH(kept->items, kept->count, one);
    }
    sqlite3_reset(query);
    return ok && database_check(database, error);
}

void kept_dispatches_release(struct kept_dispatches *kept)
{
    for (size_t k = 0; k < kept->count; k++) {
        json_decref(kept->items[k].sets);
        dispatch_release(&kept->items[k].dispatch);
    }
    free(kept->items);
    *kept = (struct kept_dispatches){0};
}

bool store_replace_dispatch(struct store *store, const struct kept_dispatch *old,
                            const struct dispatch *dispatch, struct error *error)
{
    struct database *database = store->database;
    struct arena arena = {0};
    int64_t run = 0, id;
    const char *made_at = NULL;
    sqlite3_stmt *query = database_query(
        database, "SELECT run_id, made_at FROM kt_dispatch WHERE id = ? AND most_variants",
        WITH(SQL_INTEGER(old->id)));
    while (database_next(database, query)) {
        run = sqlite3_column_int64(query, 0);
        made_at = arena_strdup(&arena, column_text(query, 1));
    }
    /* Without one, another process has replaced it meanwhile. */
    bool ok = !run || store_add_dispatch(store, run, old->sets, dispatch, &id, error);
    if (ok && run)
        database_run(database, "UPDATE kt_dispatch SET made_at = ? WHERE id = ?",
                     WITH(SQL_TEXT(made_at), SQL_INTEGER(id)));
    arena_release(&arena);
    return ok && database_check(database, error);
}
