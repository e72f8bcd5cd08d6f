#include "store/store.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/private.h"

enum { OPENING_PATIENCE_SECONDS = 60 };

static bool open_for_writing(struct database *database, struct error *error)
{
    connection_open(database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "");
    connection_inspect(database);
    if (!database->failure && sqlite3_db_readonly(database->handle, "main"))
        database_fail(database, SQLITE_READONLY, "it is not writable");
    /* Before WAL mode, so that the marks are in the file's own header from its first byte on. */
    if (!schema_is_current(database) && !database->failure && !schema_upgrade(database, error))
        return false;
    journal_start(database);
    return database_check(database, error);
}

static bool open_for_reading(struct database *database, struct error *error)
{
    connection_open_reader(database);
    if (!schema_is_current(database) && !database->failure) {
        database_use_copy(database);
        if (!schema_upgrade(database, error))
            return false;
    }
    database_script(database, "PRAGMA query_only = ON");
    return database_check(database, error);
}

static void store_free(struct store *store)
{
    table_release(&store->key_places);
    table_release(&store->scorer_places);
    table_release(&store->viewed_columns);
    table_release(&store->known_columns);
    free(store->database->file);
    arena_release(&store->arena);
    free(store);
}

struct store *store_open_with(const char *path, const struct store_options *options,
                              struct error *error)
{
    struct store *store = xcalloc(1, sizeof *store);
    struct database *database = store->database = arena_alloc(&store->arena, 1, sizeof *database);
    *database = (struct database){arena_strdup(&store->arena, path), .options = *options,
                                  .patience = OPENING_PATIENCE_SECONDS};
    if ((options->mode == STORE_WRITE ? open_for_writing : open_for_reading)(database, error)) {
        database->patience = INFINITY;
        return store;
    }
    /* A log beside a file that is refused stays as it is. */
    if (database->handle)
        sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    database_close(database);
    store_free(store);
    return NULL;
}

struct store *store_open(const char *path, enum store_mode mode, struct error *error)
{
    return store_open_with(path, &(struct store_options){.mode = mode}, error);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    journal_finish(store->database);
    store_free(store);
}

bool store_commit(struct store *store, struct error *error)
{
    if (database_commit(store->database, error))
        return true;
    table_release(&store->known_columns);
    table_release(&store->viewed_columns);
    return false;
}

/* SQLite seeds its generator once, so processes forked from one another would repeat it. */
static struct hash new_run_key(void)
{
    struct hash key;
    if (getentropy(&key, sizeof key) != 0)
        sqlite3_randomness(sizeof key, &key);
    return key;
}

bool store_begin_run(struct store *store, const struct store_run *run, int64_t *id,
                     struct error *error)
{
    struct hash key = new_run_key();
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    database_begin(store->database);
    columns_settle_views(store);
    *id = database_run(store->database,
                       "INSERT INTO kt_run (key, name, command, searcher, seed, host, started_at)"
                       " VALUES (?1, ?2, ?3, ?4, iif(?5 < 0, printf('%llu', ?5), ?5), ?6, " SQL_NOW
                       ") RETURNING id",
                       WITH(SQL_HASH(key), SQL_TEXT(run->name), SQL_TEXT(run->command),
                            SQL_TEXT(run->searcher), SQL_INTEGER(run->seed), SQL_TEXT(host)));
    return store_commit(store, error);
}

bool store_end_run(struct store *store, int64_t id, struct error *error)
{
    database_begin(store->database);
    columns_settle_views(store);
    database_run(store->database, "UPDATE kt_run SET finished_at = " SQL_NOW " WHERE id = ?",
                 WITH(SQL_INTEGER(id)));
    return store_commit(store, error);
}
