/*
 * Running SQL. The first failure sticks: later calls do nothing, and queries give no rows, until
 * database_check() or database_commit() reports it. So a transaction is checked once, at its end.
 */
#pragma once

#include <jansson.h>
#include <sqlite3.h>

#include "store/store.h"

#define SQL_NOW "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"

struct database {
    const char *path; /* as it was given */
    char *file;       /* absolute, once the file has been opened */
    struct store_options options;
    double patience;      /* seconds to wait for a lock, if the options leave that open */
    double waiting_since; /* by clock_seconds() */

    sqlite3 *handle;
    struct prepared *prepared;
    size_t prepared_count;
    struct strbuf scratch;
    int failure; /* an extended result code, or SQLITE_OK */
    char reason[512];
};

/* A value for a statement's parameter. A NULL pointer, or a real that is not finite, is NULL. */
struct binding {
    enum { BIND_END, BIND_INTEGER, BIND_REAL, BIND_TEXT, BIND_JSON, BIND_BLOB } kind;
    int64_t integer; /* or a blob's size */
    double real;
    const void *pointer;
};

#define SQL_INTEGER(value) ((struct binding){BIND_INTEGER, .integer = (int64_t)(value)})
#define SQL_REAL(value) ((struct binding){BIND_REAL, .real = (value)})
#define SQL_TEXT(text) ((struct binding){BIND_TEXT, .pointer = (text)})
#define SQL_JSON(json) ((struct binding){BIND_JSON, .pointer = (json)})
#define SQL_BLOB(bytes, size) ((struct binding){BIND_BLOB, (int64_t)(size), .pointer = (bytes)})
#define SQL_HASH(key) SQL_BLOB(&(key), sizeof(struct hash))
#define WITH(...) ((const struct binding[]){__VA_ARGS__, {.kind = BIND_END}})

/*
 * `sql` is a literal, and is prepared once. `bindings` is WITH(...) or NULL. Call database_next()
 * until it is false, or else sqlite3_reset().
 */
sqlite3_stmt *database_query(struct database *database, const char *sql,
                             const struct binding *bindings);
bool database_next(struct database *database, sqlite3_stmt *query);

/* Runs a statement to its end. Gives the integer that starts its first row, or 0. */
int64_t database_run(struct database *database, const char *sql, const struct binding *bindings);

/* Any number of statements, which need not be literals. */
void database_script(struct database *database, const char *sql);

void database_fail(struct database *database, int code, const char *reason);

void database_begin(struct database *database);
bool database_commit(struct database *database, struct error *error); /* or rolls back */
bool database_check(struct database *database, struct error *error);  /* for what only reads */

/* Replaces the handle with one to a temporary copy, unless it is one. The copy may be written. */
void database_use_copy(struct database *database);

/* Leaves it ready for another handle. */
void database_close(struct database *database);

const char *column_text(sqlite3_stmt *query, int column) NEVER_NULL;              /* "" for NULL */
const char *column_text_in(struct arena *arena, sqlite3_stmt *query, int column); /* or NULL */
char *column_text_copy(sqlite3_stmt *query, int column);  /* or NULL; free() it */
double column_real(sqlite3_stmt *query, int column);      /* NAN for NULL */
struct hash column_hash(sqlite3_stmt *query, int column); /* zero for NULL */
json_t *column_json(struct database *database, sqlite3_stmt *query, int column);
