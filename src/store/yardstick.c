#include "store/yardstick.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "store/encode.h"
#include "store/private.h"

/* A failure has this in place of a configuration's key. */
#define FAILURE "zeroblob(16)"

#define SELECT_ROWS                                                                                \
    "SELECT name, position, key, files, status, message, time_ms, winner_ms, speed_up_low,"        \
    " speed_up_high, metrics, config_key FROM kt_yardstick WHERE revision_id = ?"

static void add_row(struct database *database, int64_t revision, const struct yardstick_row *row)
{
    struct hash rival = row->status == STATUS_OK ? encode_config_key(row->rival) : (struct hash){0};
    struct strbuf message = {0};
    if (row->message)
        utf8_add_mended(&message, row->message);
    database_run(database,
                 "DELETE FROM kt_yardstick WHERE revision_id = ? AND name = ?"
                 " AND (key != ? OR ? OR config_key = " FAILURE ")",
                 WITH(SQL_INTEGER(revision), SQL_TEXT(row->name), SQL_HASH(row->key),
                      SQL_INTEGER(row->status != STATUS_OK)));
    database_run(
        database,
        "INSERT OR REPLACE INTO kt_yardstick (revision_id, config_key, name, position, key,"
        " files, status, message, time_ms, winner_ms, speed_up_low, speed_up_high, metrics,"
        " measured_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, " SQL_NOW ")",
        WITH(SQL_INTEGER(revision), SQL_HASH(rival), SQL_TEXT(row->name),
             SQL_INTEGER(row->position), SQL_HASH(row->key), SQL_JSON(row->files),
             SQL_TEXT(status_name(row->status)), SQL_TEXT(message.data), SQL_REAL(row->time_ms),
             SQL_REAL(row->rival_ms), SQL_REAL(row->low), SQL_REAL(row->high),
             SQL_JSON(row->metrics)));
    strbuf_release(&message);
}

bool store_add_yardsticks(struct store *store, int64_t revision, const struct yardstick_row *rows,
                          size_t count, struct error *error)
{
    database_begin(store->database);
    for (size_t k = 0; k < count; k++)
        add_row(store->database, revision, &rows[k]);
    return store_commit(store, error);
}

/* It lasts until the query's next step. Release it. */
static struct yardstick_row read_row(struct database *database, sqlite3_stmt *query)
{
    struct yardstick_row row = {
        .name = column_text(query, 0),
        .position = sqlite3_column_int(query, 1),
        .key = column_hash(query, 2),
        .files = column_json(database, query, 3),
        .message = (const char *)sqlite3_column_text(query, 5),
        .time_ms = column_real(query, 6),
        .rival_ms = column_real(query, 7),
        .low = column_real(query, 8),
        .high = column_real(query, 9),
        .metrics = column_json(database, query, 10),
    };
    if (!status_from_name(column_text(query, 4), &row.status))
        row.status = STATUS_CRASHED;
    return row;
}

static void release_row(const struct yardstick_row *row)
{
    json_decref((json_t *)row->files);
    json_decref((json_t *)row->metrics);
}

bool store_visit_yardsticks(struct store *store, int64_t revision, const struct config *rival,
                            void (*visit)(const struct yardstick_row *row, void *context),
                            void *context, struct error *error)
{
    struct hash key = encode_config_key(rival);
    sqlite3_stmt *query = database_query(store->database,
                                         SELECT_ROWS " AND config_key IN (?, " FAILURE
                                                     ") AND position >= 0 ORDER BY position",
                                         WITH(SQL_INTEGER(revision), SQL_HASH(key)));
    while (database_next(store->database, query)) {
        struct yardstick_row row = read_row(store->database, query);
        visit(&row, context);
        release_row(&row);
    }
    return database_check(store->database, error);
}

struct move {
    const char *name;
    struct hash rival;
    int position;
};

bool store_place_yardsticks(struct store *store, int64_t revision,
                            int (*place)(const struct yardstick_row *row, void *context),
                            void *context, struct error *error)
{
    struct database *database = store->database;
    struct arena arena = {0};
    struct move *moves = NULL;
    size_t count = 0;
    sqlite3_stmt *query = database_query(database, SELECT_ROWS, WITH(SQL_INTEGER(revision)));
    while (database_next(database, query)) {
        struct yardstick_row row = read_row(database, query);
        struct move move = {arena_strdup(&arena, row.name), column_hash(query, 11),
                            place(&row, context)};
        if (move.position != row.position)
            ARENA_PUSH(&arena, moves, count, move);
        release_row(&row);
    }
    if (count)
        database_begin(database);
    for (size_t k = 0; k < count; k++)
        database_run(database,
                     "UPDATE kt_yardstick SET position = ? WHERE (revision_id, config_key, name) = "
                     "(?, ?, ?)",
                     WITH(SQL_INTEGER(moves[k].position), SQL_INTEGER(revision),
                          SQL_HASH(moves[k].rival), SQL_TEXT(moves[k].name)));
    arena_release(&arena);
    return count ? store_commit(store, error) : database_check(database, error);
}
