/* Reading a database that may not be changed, without a change to it or a new file beside it. */
#include "store/read_only.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "store/private.h"

enum store_mode store_allowed_mode(const char *path)
{
    return connection_write_obstacle(path) ? STORE_READ : STORE_WRITE;
}

bool store_copy_if_read_only(struct store *store, struct error *error)
{
    struct database *database = store->database;
    if (database->options.mode == STORE_READ)
        database_use_copy(database);
    database->options.mode = STORE_WRITE;
    return database_check(database, error);
}

/* Whether the first read needs a write: to make side files, or to undo or replay a transaction. */
static bool read_needs_write(struct database *database)
{
    if (database->failure)
        return false;
    database_run(database, "SELECT count(*) FROM sqlite_master", NULL);
    int code = database->failure & 0xff;
    return code == SQLITE_READONLY || code == SQLITE_CANTOPEN;
}

static bool copy_if_present(const char *from, const char *to, struct error *error)
{
    struct mapping file;
    if (!path_is_file(from))
        return true;
    if (!mapping_open(from, &file, error))
        return false;
    bool ok = file_write(to, file.bytes, file.size, error);
    mapping_close(&file);
    return ok;
}

/* What a killed writer has left is put in order elsewhere. */
static void recover_in_copy(struct database *database)
{
    static const char *const ENDINGS[] = {"", "-wal", "-journal"};
    struct arena arena = {0};
    struct error error;
    const char *parent = getenv("TMPDIR");
    char *folder = arena_printf(&arena, "%s/ktune-XXXXXX", parent && *parent ? parent : "/tmp");
    char *original = database->file, *copy = NULL;
    database_close(database);
    if (mkdtemp(folder))
        copy = arena_printf(&arena, "%s/copy", folder);
    bool ok = copy || error_set(&error, ERROR_MACHINE, "cannot make a temporary folder %s: %s",
                                folder, strerror(errno));
    for (size_t k = 0; ok && k < COUNT_OF(ENDINGS); k++)
        ok = copy_if_present(arena_printf(&arena, "%s%s", original, ENDINGS[k]),
                             arena_printf(&arena, "%s%s", copy, ENDINGS[k]), &error);
    if (ok) {
        database->file = copy;
        connection_open(database, SQLITE_OPEN_READWRITE, "");
        database_use_copy(database);
        database->file = original;
    } else {
        database_fail(database, SQLITE_CANTOPEN, error.message);
    }
    if (copy)
        folder_remove(folder);
    arena_release(&arena);
}

static bool has_log(const struct database *database)
{
    char *log = xasprintf("%s-wal", database->file);
    bool has = access(log, F_OK) == 0;
    free(log);
    return has;
}

void connection_open_reader(struct database *database)
{
    /* Writable where it may be, so that SQLite can undo a transaction that a kill cut short. */
    if (!database->options.leaves_as_is && !connection_write_obstacle(database->path)) {
        connection_open(database, SQLITE_OPEN_READWRITE, "");
        connection_inspect(database);
        if (!read_needs_write(database))
            return;
    }
    connection_open(database, SQLITE_OPEN_READONLY, "?readonly_shm=1");
    bool wal = connection_inspect(database);
    /* A WAL file that has no log is whole, and nobody is writing to it. */
    if (wal && !database->failure && !has_log(database))
        connection_open(database, SQLITE_OPEN_READONLY, "?immutable=1");
    else if (read_needs_write(database))
        recover_in_copy(database);
}
