#include "store/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

/* Offsets into the first page, from SQLite's file format. */
enum {
    WRITE_VERSION_AT = 18,
    USER_VERSION_AT = 60,
    APPLICATION_ID_AT = 68,
    TABLE_COUNT_AT = 103,
    HEADER_SIZE = 108,
};

bool connection_wait(struct database *database, double since)
{
    const struct store_options *options = &database->options;
    double waited = clock_seconds() - since;
    if (options->keep_waiting ? !options->keep_waiting(waited, options->context)
                              : waited >= database->patience)
        return false;
    /* At random, so that two processes do not keep colliding. */
    unsigned random;
    sqlite3_randomness(sizeof random, &random);
    usleep(100 + random % (waited < 1 ? 2000 : 20000));
    return true;
}

static int on_busy(void *context, int earlier_calls)
{
    struct database *database = context;
    if (earlier_calls == 0)
        database->waiting_since = clock_seconds();
    return connection_wait(database, database->waiting_since);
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

static bool refuses_writing(const char *path)
{
    return eaccess(path, F_OK) == 0 && eaccess(path, W_OK) != 0;
}

/* Root could write to a file whose mode lets nobody, but is not meant to. */
static bool is_marked_read_only(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH));
}

/* SQLite keeps its side files beside the file that a link leads to. */
const char *connection_write_obstacle(const char *path)
{
    char *real = realpath(path, NULL), *folder = path_folder(real ? real : path);
    const char *reason = refuses_writing(path) || is_marked_read_only(path) ? "it is not writable"
                         : refuses_writing(folder) ? "its folder is not writable"
                                                   : NULL;
    free(folder);
    free(real);
    return reason;
}

/* Why the file cannot be opened, which SQLite does not say; or NULL. */
static const char *obstacle(const char *path, bool may_create)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (eaccess(path, R_OK) == 0)
        return may_create ? connection_write_obstacle(path) : NULL;
    if (errno != ENOENT)
        return strerror(errno);
    if (!may_create || !*path)
        return "no such file";
    char *folder = path_folder(path);
    int code = eaccess(folder, W_OK) == 0 ? 0 : errno;
    free(folder);
    if (code == ENOENT)
        return "its folder does not exist";
    return code ? "its folder is not writable" : connection_write_obstacle(path);
}

void connection_open(struct database *database, int flags, const char *query)
{
    const char *path = database->file ? database->file : database->path;
    database_close(database);
    const char *reason = obstacle(path, flags & SQLITE_OPEN_CREATE);
    if (reason) {
        database_fail(database, SQLITE_CANTOPEN, reason);
        return;
    }
    char *uri = file_uri(path, query);
    int code = sqlite3_open_v2(uri, &database->handle, flags | SQLITE_OPEN_URI, NULL);
    free(uri);
    if (code != SQLITE_OK) {
        database_fail(database, code, sqlite3_errstr(code));
        return;
    }
    sqlite3_extended_result_codes(database->handle, true);
    sqlite3_busy_handler(database->handle, on_busy, database);
    if (!database->file)
        database->file = xstrdup(sqlite3_db_filename(database->handle, "main"));
}

static uint32_t big_endian(const unsigned char *bytes, size_t size)
{
    uint32_t number = 0;
    for (size_t k = 0; k < size; k++)
        number = number << 8 | bytes[k];
    return number;
}

/* It reads through SQLite's descriptor: closing one of its own would drop this process's locks. */
bool connection_inspect(struct database *database)
{
    static const char MAGIC[] = "SQLite format 3";
    /* SQLite gives the size of a file of one byte as 0, and would write over it. */
    struct stat status;
    if (database->failure || (stat(database->file, &status) == 0 && status.st_size == 0))
        return false;

    sqlite3_file *file = NULL;
    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    unsigned char header[HEADER_SIZE] = {0};
    bool is_sqlite = file->pMethods->xRead(file, header, sizeof header, 0) == SQLITE_OK &&
                     memcmp(header, MAGIC, sizeof MAGIC) == 0;
    bool wal = header[WRITE_VERSION_AT] == 2;
    uint32_t application_id = is_sqlite ? big_endian(header + APPLICATION_ID_AT, 4) : 0;
    uint32_t version = big_endian(header + USER_VERSION_AT, 4);
    bool unused = is_sqlite && !wal && !application_id && !version &&
                  big_endian(header + TABLE_COUNT_AT, 2) == 0;
    if (!unused)
        schema_accept(database, application_id, version);
    return wal;
}
