/*
 * A file is in WAL mode only while it is being written on a local disk. At rest it has a rollback
 * journal, since reading a WAL file takes the right to make files beside it.
 */
#include <sys/vfs.h>

#include "base/clock.h"
#include "store/connection.h"

static const uint32_t SHARED_FILE_SYSTEMS[] = {
    0x00006969, /* NFS */
    0x0000517b, /* SMB */
    0xfe534d42, /* SMB2 */
    0xff534d42, /* CIFS */
    0x65735546, /* FUSE: sshfs, GlusterFS, virtiofs and more */
    0x01021997, /* 9P */
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x19830326, /* BeeGFS */
    0x00c36400, /* Ceph */
    0xaad7aaea, /* PanFS */
    0x20030528, /* OrangeFS */
    0x18031977, /* Weka */
    0x5346414f, /* OpenAFS */
    0x6b414653, /* kAFS */
    0x73757245, /* Coda */
    0x01161970, /* GFS2 */
    0x7461636f, /* OCFS2 */
    0x786f4256, /* VirtualBox shared folders */
};

enum { CLOSING_TRIES = 8 };

/*
 * The lock stays until the handle is closed. Otherwise a reader could come between the log's
 * removal and the header's change, and make side files that nobody removes.
 */
static const char LEAVE_WAL[] =
    "PRAGMA query_only = OFF; PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE";

bool journal_wal_suits(uint32_t file_system)
{
    for (size_t k = 0; k < COUNT_OF(SHARED_FILE_SYSTEMS); k++)
        if (file_system == SHARED_FILE_SYSTEMS[k])
            return false;
    return true;
}

static bool wants_wal(const struct database *database)
{
    struct statfs status;
    return !database->options.rollback_journal && statfs(database->file, &status) == 0 &&
           journal_wal_suits((uint32_t)status.f_type);
}

static bool answers_wal(struct database *database, const char *pragma)
{
    sqlite3_stmt *query = database_query(database, pragma, NULL);
    bool wal = false;
    while (database_next(database, query))
        wal = sqlite3_stricmp(column_text(query, 0), "wal") == 0;
    return wal;
}

/* The read opens the log, after which no other process can change the mode. */
static bool is_in_wal(struct database *database)
{
    database_run(database, "SELECT count(*) FROM sqlite_master", NULL);
    return answers_wal(database, "PRAGMA journal_mode");
}

static bool was_busy(struct database *database)
{
    bool busy = (database->failure & 0xff) == SQLITE_BUSY;
    if (busy)
        database->failure = SQLITE_OK;
    return busy;
}

/* A change of mode does not call the busy handler, and a writer that closes may undo it. */
static bool enter_wal(struct database *database)
{
    double since = clock_seconds();
    do {
        bool granted = answers_wal(database, "PRAGMA journal_mode = WAL");
        if (granted && is_in_wal(database))
            return true;
        if (!was_busy(database) && (!granted || database->failure))
            return false;
    } while (connection_wait(database, since));
    database_fail(database, SQLITE_BUSY, "another program holds it open in a transaction");
    return false;
}

/* With an exclusive lock SQLite needs no shared memory, and so can leave WAL mode without any. */
static void escape_wal(struct database *database)
{
    connection_open(database, SQLITE_OPEN_READWRITE, "");
    database_script(database, LEAVE_WAL);
    if (!database->failure)
        connection_open(database, SQLITE_OPEN_READWRITE, "");
}

void journal_start(struct database *database)
{
    if (database->failure)
        return;
    if (!wants_wal(database)) {
        database_script(database, "PRAGMA journal_mode = DELETE");
        was_busy(database);
    } else if (enter_wal(database)) {
        /* A checkpoint is the only time that a commit waits for the disk. */
        database_script(database, "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000;"
                                  "PRAGMA journal_size_limit = 33554432");
    } else if ((database->failure & 0xff) == SQLITE_IOERR) {
        escape_wal(database);
    }
}

/* The handle is closed between tries, or two that finish together would block each other. */
void journal_finish(struct database *database)
{
    database->options.keep_waiting = NULL;
    for (int tries = 1; !database->failure && !sqlite3_db_readonly(database->handle, "main");
         tries++) {
        sqlite3_busy_handler(database->handle, NULL, NULL);
        if (is_in_wal(database))
            database_script(database, LEAVE_WAL);
        if (!was_busy(database) || tries == CLOSING_TRIES)
            break;
        database_close(database);
        connection_wait(database, clock_seconds());
        connection_open(database, SQLITE_OPEN_READWRITE, "");
    }
    database_close(database);
}
