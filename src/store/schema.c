/* The versions of the schema, and the steps between them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/connection.h"
#include "store/encode.h"

extern const char embedded_schema_1_sql[], embedded_schema_2_sql[], embedded_schema_2_origins_sql[],
    embedded_schema_2_trials_sql[], embedded_schema_2_dispatch_sql[],
    embedded_schema_2_yardsticks_sql[];

/* The scripts of step k take version k to k + 1. A step that has been released never changes. */
static const char *const *const STEPS[] = {
    (const char *const[]){embedded_schema_1_sql, NULL},
    (const char *const[]){embedded_schema_2_sql, embedded_schema_2_origins_sql,
                          embedded_schema_2_trials_sql, embedded_schema_2_dispatch_sql,
                          embedded_schema_2_yardsticks_sql, NULL},
};

enum { APPLICATION_ID = 0x6b74756e /* "ktun" */, VERSION = COUNT_OF(STEPS) };

void schema_accept(struct database *database, int64_t application_id, int64_t version)
{
    if (application_id != APPLICATION_ID || version < 1) {
        database_fail(database, SQLITE_NOTADB, "it is not a ktune database");
    } else if (version > VERSION) {
        char reason[128];
        snprintf(reason, sizeof reason,
                 "a newer ktune wrote it (schema version %" PRId64 "; this one knows up to %d)",
                 version, VERSION);
        database_fail(database, SQLITE_NOTADB, reason);
    }
}

static int64_t read_version(struct database *database)
{
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
                       " FROM pragma_application_id, pragma_user_version",
                       NULL);
    int64_t version = 0;
    while (database_next(database, query)) {
        int64_t application_id = sqlite3_column_int64(query, 0);
        version = sqlite3_column_int64(query, 1);
        if (application_id || version || sqlite3_column_int64(query, 2))
            schema_accept(database, application_id, version);
    }
    return version;
}

bool schema_is_current(struct database *database)
{
    return read_version(database) == VERSION;
}

static void identity_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    json_t *json = json_loads((const char *)sqlite3_value_text(arguments[0]), JSON_ALLOW_NUL, NULL);
    struct hash key = encode_identity(json);
    if (json)
        sqlite3_result_blob(context, xmemdup(&key, sizeof key), sizeof key, free);
    else
        sqlite3_result_error(context, "a row holds damaged JSON", -1);
    json_decref(json);
}

bool schema_upgrade(struct database *database, struct error *error)
{
    sqlite3_create_function(database->handle, "kt_identity", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                            NULL, identity_function, NULL, NULL);
    database_begin(database);
    for (int64_t version = read_version(database); version < VERSION && !database->failure;
         version++) {
        char marks[96];
        snprintf(marks, sizeof marks, "PRAGMA application_id = %d; PRAGMA user_version = %" PRId64,
                 APPLICATION_ID, version + 1);
        for (const char *const *script = STEPS[version]; *script; script++)
            database_script(database, *script);
        database_script(database, marks);
    }
    return database_commit(database, error);
}
