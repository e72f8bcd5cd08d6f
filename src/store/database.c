#include "store/database.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "store/encode.h"

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

void database_fail(struct database *database, int code, const char *reason)
{
    if (database->failure)
        return;
    database->failure = code;
    snprintf(database->reason, sizeof database->reason, "%s", reason);
}

static const char *explanation(sqlite3 *handle, int code)
{
    if (code == SQLITE_READONLY_DIRECTORY)
        return "its folder is not writable";
    if ((code & 0xff) == SQLITE_BUSY)
        return "another program holds it open in a transaction";
    if (code == SQLITE_IOERR_WRITE || code == SQLITE_IOERR_SHMSIZE)
        return "a write failed; is the disk full, or a quota or size limit reached?";
    return sqlite3_errmsg(handle);
}

static bool succeeded(struct database *database, int code)
{
    if (code != SQLITE_OK)
        database_fail(database, code, explanation(database->handle, code));
    return code == SQLITE_OK;
}

static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
    for (size_t k = 0; k < database->prepared_count; k++) {
        const struct prepared *known = &database->prepared[k];
        if (known->sql == sql && !sqlite3_stmt_busy(known->statement))
            return known->statement;
    }
    struct prepared fresh = {.sql = sql};
    if (!succeeded(database, sqlite3_prepare_v3(database->handle, sql, -1,
                                                SQLITE_PREPARE_PERSISTENT, &fresh.statement, NULL)))
        return NULL;
    ARRAY_PUSH(database->prepared, database->prepared_count, fresh);
    return fresh.statement;
}

static int bind(struct strbuf *scratch, sqlite3_stmt *query, int index, const struct binding *value)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's constant
    const sqlite3_destructor_type copy = SQLITE_TRANSIENT;
    if (value->kind == BIND_INTEGER)
        return sqlite3_bind_int64(query, index, value->integer);
    if (value->kind == BIND_REAL && isfinite(value->real))
        return sqlite3_bind_double(query, index, value->real);
    if (!value->pointer)
        return sqlite3_bind_null(query, index);
    if (value->kind == BIND_BLOB)
        return sqlite3_bind_blob64(query, index, value->pointer, (uint64_t)value->integer, copy);
    strbuf_set_length(scratch, 0);
    if (value->kind == BIND_JSON)
        encode_json(scratch, value->pointer);
    else
        utf8_add_mended(scratch, value->pointer);
    return sqlite3_bind_text64(query, index, strbuf_text(scratch), scratch->length, copy,
                               SQLITE_UTF8);
}

sqlite3_stmt *database_query(struct database *database, const char *sql,
                             const struct binding *bindings)
{
    sqlite3_stmt *query = database->failure ? NULL : prepare(database, sql);
    for (int k = 0; query && bindings && bindings[k].kind != BIND_END; k++)
        if (!succeeded(database, bind(&database->scratch, query, k + 1, &bindings[k])))
            return NULL;
    return query;
}

bool database_next(struct database *database, sqlite3_stmt *query)
{
    int code = database->failure ? SQLITE_DONE : sqlite3_step(query);
    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        succeeded(database, code);
    sqlite3_reset(query);
    return false;
}

int64_t database_run(struct database *database, const char *sql, const struct binding *bindings)
{
    sqlite3_stmt *query = database_query(database, sql, bindings);
    int64_t first = 0;
    for (size_t row = 0; database_next(database, query); row++)
        if (row == 0)
            first = sqlite3_column_int64(query, 0);
    return first;
}

void database_script(struct database *database, const char *sql)
{
    if (!database->failure)
        succeeded(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

/* IMMEDIATE, because a transaction that reads first cannot wait for the right to write. */
void database_begin(struct database *database)
{
    database_run(database, "BEGIN IMMEDIATE", NULL);
}

static bool report(struct database *database, const char *verb, struct error *error)
{
    if (!database->failure)
        return true;
    database->failure = SQLITE_OK;
    return error_set(error, ERROR_MACHINE, "cannot %s the database %s: %s", verb, database->path,
                     database->reason);
}

bool database_commit(struct database *database, struct error *error)
{
    database_run(database, "COMMIT", NULL);
    if (!sqlite3_get_autocommit(database->handle))
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    return report(database, "write to", error);
}

bool database_check(struct database *database, struct error *error)
{
    return report(database, "use", error);
}

void database_close(struct database *database)
{
    for (size_t k = 0; k < database->prepared_count; k++)
        sqlite3_finalize(database->prepared[k].statement);
    free(database->prepared);
    strbuf_release(&database->scratch);
    sqlite3_close(database->handle);
    *database = (struct database){database->path, database->file, database->options,
                                  .patience = database->patience};
}

void database_use_copy(struct database *database)
{
    if (database->failure)
        return;
    if (!*sqlite3_db_filename(database->handle, "main")) {
        database_script(database, "PRAGMA query_only = OFF");
        return;
    }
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

const char *column_text(sqlite3_stmt *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text ? text : "";
}

char *column_text_copy(sqlite3_stmt *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text ? xstrdup(text) : NULL;
}

static bool is_null(sqlite3_stmt *query, int column)
{
    return sqlite3_column_type(query, column) == SQLITE_NULL;
}

const char *column_text_in(struct arena *arena, sqlite3_stmt *query, int column)
{
    return is_null(query, column) ? NULL : arena_strdup(arena, column_text(query, column));
}

double column_real(sqlite3_stmt *query, int column)
{
    return is_null(query, column) ? NAN : sqlite3_column_double(query, column);
}

struct hash column_hash(sqlite3_stmt *query, int column)
{
    struct hash hash = {0};
    const void *bytes = sqlite3_column_blob(query, column);
    if (sqlite3_column_bytes(query, column) == sizeof hash)
        memcpy(&hash, bytes, sizeof hash);
    return hash;
}

json_t *column_json(struct database *database, sqlite3_stmt *query, int column)
{
    if (is_null(query, column))
        return NULL;
    json_t *json = json_loads(column_text(query, column), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!json)
        database_fail(database, SQLITE_CORRUPT, "a row holds damaged JSON");
    return json;
}
