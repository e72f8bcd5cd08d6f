#include "store/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "store/schema.h"

/* Offsets into the first page, from SQLite's file format. */
enum {
    WRITE_VERSION_AT = 18,
    USER_VERSION_AT = 60,
    APPLICATION_ID_AT = 68,
    TABLE_COUNT_AT = 103,
    HEADER_SIZE = 108,
};

bool connection_wait(struct connection *connection, double since)
{
    const struct store_options *options = &connection->options;
    double waited = clock_seconds() - since;
    if (options->keep_waiting ? !options->keep_waiting(waited, options->context)
                              : waited >= connection->patience)
        return false;
    /* At random, so that two processes do not keep colliding. */
    unsigned random;
    sqlite3_randomness(sizeof random, &random);
    usleep(100 + random % (waited < 1 ? 2000 : 20000));
    return true;
}

static int on_busy(void *context, int earlier_calls)
{
    struct connection *connection = context;
    if (earlier_calls == 0)
        connection->waiting_since = clock_seconds();
    return connection_wait(connection, connection->waiting_since);
}

/* With every special character escaped, so that ":memory:" and "file:x" are files like others. */
static char *file_uri(const char *path, const char *query)
{
    struct strbuf uri = {0};
    strbuf_puts(&uri, path[0] == '/' ? "file://" : "file:./");
    for (; *path; path++)
        if (strchr("%?#", *path))
            strbuf_printf(&uri, "%%%02x", *path);
        else
            strbuf_putc(&uri, *path);
    strbuf_puts(&uri, query);
    return strbuf_detach(&uri);
}

void connection_open(struct connection *connection, int flags, const char *query)
{
    struct database *database = &connection->database;
    const char *path = connection->file ? connection->file : connection->path;
    database_close(database);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists ? !S_ISREG(status.st_mode) : errno != ENOENT || !(flags & SQLITE_OPEN_CREATE)) {
        database_fail(database, SQLITE_CANTOPEN,
                      exists            ? "it is not a regular file"
                      : errno == ENOENT ? "no such file"
                                        : strerror(errno));
        return;
    }
    char *uri = file_uri(path, query);
    int code = sqlite3_open_v2(uri, &database->handle, flags | SQLITE_OPEN_URI, NULL);
    free(uri);
    if (code != SQLITE_OK) {
        /* SQLite reports the error of its second try, for reading only, which misleads. */
        char *folder = path_folder(path);
        bool denied = access(exists ? path : folder, exists ? R_OK : W_OK) != 0;
        database_fail(database, code, denied ? strerror(errno) : sqlite3_errstr(code));
        free(folder);
        return;
    }
    sqlite3_extended_result_codes(database->handle, true);
    sqlite3_busy_handler(database->handle, on_busy, connection);
    if (!connection->file)
        connection->file = xstrdup(sqlite3_db_filename(database->handle, "main"));
}

static uint32_t big_endian(const unsigned char *bytes, size_t size)
{
    uint32_t number = 0;
    for (size_t k = 0; k < size; k++)
        number = number << 8 | bytes[k];
    return number;
}

/* It reads through SQLite's descriptor: closing one of its own would drop this process's locks. */
bool connection_inspect(struct connection *connection)
{
    static const char MAGIC[] = "SQLite format 3";
    struct database *database = &connection->database;
    if (database->failure)
        return false;
    sqlite3_file *file = NULL;
    sqlite3_int64 size = 0;
    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (file->pMethods->xFileSize(file, &size) == SQLITE_OK && size == 0)
        return false;

    unsigned char header[HEADER_SIZE] = {0};
    file->pMethods->xRead(file, header, sizeof header, 0);
    bool is_sqlite = memcmp(header, MAGIC, sizeof MAGIC) == 0, wal = header[WRITE_VERSION_AT] == 2;
    uint32_t application_id = is_sqlite ? big_endian(header + APPLICATION_ID_AT, 4) : 0;
    uint32_t version = big_endian(header + USER_VERSION_AT, 4);
    bool unused = is_sqlite && !wal && !application_id && !version &&
                  big_endian(header + TABLE_COUNT_AT, 2) == 0;
    if (!unused)
        schema_accept(database, application_id, version);
    return wal;
}
