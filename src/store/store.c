#include "store/store.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/private.h"
#include "store/survey.h"

enum { OPENING_PATIENCE_SECONDS = 60 };

static bool open_for_writing(struct connection *connection, struct error *error)
{
    struct database *database = &connection->database;
    connection_open(connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "");
    connection_inspect(connection);
    if (!database->failure && sqlite3_db_readonly(database->handle, "main"))
        database_fail(database, SQLITE_READONLY, "it is not writable");
    /* Before WAL mode, so that the marks are in the file's own header from its first byte on. */
    if (!schema_is_current(database) && !database->failure && !schema_upgrade(database, error))
        return false;
    journal_start(connection);
    return database_check(database, error);
}

/* A reader changes no file, so it upgrades or scores a temporary copy. */
static void replace_with_copy(struct database *database)
{
    sqlite3 *copy = NULL;
    int code = sqlite3_open("", &copy);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", database->handle, "main");
    if (backup)
        code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    database_close(database);
    database->handle = copy;
    if (code != SQLITE_DONE)
        database_fail(database, SQLITE_ERROR, sqlite3_errstr(code));
}

/* A WAL file that has no log is whole, and nobody is writing to it. */
static bool lacks_only_side_files(const struct connection *connection)
{
    int code = connection->database.failure & 0xff;
    char *log = xasprintf("%s-wal", connection->file);
    bool lacks = (code == SQLITE_READONLY || code == SQLITE_CANTOPEN) && access(log, F_OK) != 0;
    free(log);
    return lacks;
}

static bool open_for_reading(struct connection *connection, struct error *error)
{
    struct database *database = &connection->database;
    /* Writable where it may be, so that SQLite can undo a transaction that a kill cut short. */
    connection_open(connection, SQLITE_OPEN_READWRITE, "");
    bool wal = connection_inspect(connection);
    bool current = schema_is_current(database);
    if (wal && lacks_only_side_files(connection)) {
        connection_open(connection, SQLITE_OPEN_READONLY, "?immutable=1");
        current = schema_is_current(database);
    }
    if (!current && !database->failure) {
        replace_with_copy(database);
        if (!schema_upgrade(database, error))
            return false;
    }
    database_script(database, "PRAGMA query_only = ON");
    return database_check(database, error);
}

static void store_free(struct store *store)
{
    table_release(&store->scorer_places);
    table_release(&store->viewed_columns);
    table_release(&store->known_columns);
    arena_release(&store->arena);
    free(store->connection.file);
    free(store);
}

struct store *store_open_with(const char *path, const struct store_options *options,
                              struct error *error)
{
    struct store *store = xcalloc(1, sizeof *store);
    struct connection *connection = &store->connection;
    connection->options = *options;
    connection->patience = OPENING_PATIENCE_SECONDS;
    store->database = &connection->database;
    store->database->path = arena_strdup(&store->arena, path);
    if ((options->mode == STORE_WRITE ? open_for_writing : open_for_reading)(connection, error)) {
        connection->patience = INFINITY;
        return store;
    }
    /* A log beside a file that is refused stays as it is. */
    if (store->database->handle)
        sqlite3_db_config(store->database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    database_close(store->database);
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
    journal_finish(&store->connection);
    store_free(store);
}

void store_prepare_change(struct store *store)
{
    if (store->connection.options.mode == STORE_READ) {
        replace_with_copy(store->database);
        store->connection.options.mode = STORE_WRITE;
    }
    store_end_survey(store);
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
