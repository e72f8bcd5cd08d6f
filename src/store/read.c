#include "store/read.h"

#include <stdlib.h>
#include <string.h>

#include "store/columns.h"
#include "store/encode.h"
#include "store/row.h"

static bool visit_rows(struct database *database, const char *sql, int64_t revision,
                       void (*visit)(const struct measurement *measurement, void *context),
                       void *context, struct error *error)
{
    sqlite3_stmt *query = database_query(database, sql, WITH(SQL_INTEGER(revision)));
    struct measurement row;
    while (row_next(database, query, &row)) {
        visit(&row, context);
        measurement_release(&row);
    }
    return database_check(database, error);
}

bool store_visit_current(struct store *store, int64_t revision,
                         void (*visit)(const struct measurement *measurement, void *context),
                         void *context, struct error *error)
{
    return visit_rows(store->database,
                      "SELECT " ROW_BRIEF FROM_CURRENT
                      " WHERE c.revision_id = ? ORDER BY c.first_id",
                      revision, visit, context, error);
}

bool store_visit_failures(struct store *store, int64_t revision,
                          void (*visit)(const struct measurement *measurement, void *context),
                          void *context, struct error *error)
{
    return visit_rows(store->database,
                      "SELECT " ROW_BRIEF FROM_CURRENT
                      " WHERE c.revision_id = ? AND c.cost IS NULL AND m.status != 'ok'"
                      " ORDER BY c.first_id",
                      revision, visit, context, error);
}

static bool collect_rows(struct database *database, sqlite3_stmt *query,
                         const struct row_filter *filter, size_t limit, struct measurement **rows,
                         size_t *count, struct error *error)
{
    *rows = NULL;
    *count = 0;
    struct measurement row;
    while (*count < limit && row_next(database, query, &row)) {
        if (filter && !filter->accepts(&row, filter->context)) {
            measurement_release(&row);
            continue;
        }
        row_read_samples(database, &row);
        ARRAY_PUSH(*rows, *count, row);
    }
    sqlite3_reset(query);
    if (database_check(database, error))
        return true;
    measurements_free(*rows, *count);
    *rows = NULL;
    *count = 0;
    return false;
}

bool store_leaders(struct store *store, int64_t revision, const struct row_filter *filter,
                   size_t limit, struct measurement **leaders, size_t *count, struct error *error)
{
    struct database *database = store->database;
    sqlite3_stmt *query = database_query(
        database,
        "SELECT " ROW_WHOLE FROM_CURRENT " WHERE c.revision_id = ?"
        " AND c.cost IS NOT NULL AND (? OR NOT c.excluded) ORDER BY c.cost, c.first_id",
        WITH(SQL_INTEGER(revision), SQL_INTEGER(filter && filter->sees_excluded)));
    return collect_rows(database, query, filter, limit, leaders, count, error);
}

bool store_leader(struct store *store, int64_t revision, const struct row_filter *filter,
                  struct measurement *leader, struct error *error)
{
    struct measurement *rows;
    size_t count;
    bool ok = store_leaders(store, revision, filter, 1, &rows, &count, error);
    *leader = count ? rows[0] : (struct measurement){0};
    free(rows);
    return ok;
}

bool store_rows(struct store *store, int64_t revision, struct measurement **rows, size_t *count,
                struct error *error)
{
    sqlite3_stmt *query = database_query(store->database,
                                         "SELECT " ROW_WHOLE FROM_CURRENT
                                         " WHERE c.revision_id = ? ORDER BY c.first_id",
                                         WITH(SQL_INTEGER(revision)));
    return collect_rows(store->database, query, NULL, SIZE_MAX, rows, count, error);
}

bool store_front(struct store *store, int64_t revision, const struct row_filter *filter,
                 struct measurement **front, size_t *count, struct error *error)
{
    sqlite3_stmt *query =
        database_query(store->database,
                       "SELECT " ROW_WHOLE " FROM kt_front AS f"
                       " CROSS JOIN kt_measurement AS m ON m.id = f.measurement_id"
                       " CROSS JOIN kt_current AS c USING (revision_id, config_key)"
                       " WHERE f.revision_id = ? ORDER BY c.cost, c.first_id",
                       WITH(SQL_INTEGER(revision)));
    return collect_rows(store->database, query, filter, SIZE_MAX, front, count, error);
}

bool store_find(struct store *store, int64_t revision, const struct config *config,
                struct measurement *measurement, struct error *error)
{
    struct hash key = encode_config_key(config);
    sqlite3_stmt *query = database_query(store->database,
                                         "SELECT " ROW_WHOLE FROM_CURRENT
                                         " WHERE c.revision_id = ? AND c.config_key = ?",
                                         WITH(SQL_INTEGER(revision), SQL_HASH(key)));
    struct measurement *rows;
    size_t count;
    bool ok = collect_rows(store->database, query, NULL, 1, &rows, &count, error);
    *measurement = count ? rows[0] : (struct measurement){0};
    free(rows);
    return ok;
}

/* A row with a cost is ok, which spares reading most of them. */
bool store_count(struct store *store, int64_t revision, size_t counts[STATUS_COUNT],
                 struct error *error)
{
    memset(counts, 0, STATUS_COUNT * sizeof *counts);
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT 'ok', count(*) FROM kt_current WHERE revision_id = ?1 AND cost IS NOT NULL"
        " UNION ALL SELECT m.status, count(*)" FROM_CURRENT
        " WHERE c.revision_id = ?1 AND c.cost IS NULL GROUP BY m.status",
        WITH(SQL_INTEGER(revision)));
    enum status status;
    while (database_next(store->database, query))
        if (status_from_name(column_text(query, 0), &status))
            counts[status] += (size_t)sqlite3_column_int64(query, 1);
    return database_check(store->database, error);
}

static bool holds_json(const char *column)
{
    static const char *const NAMES[] = {"problem",    "config",      "metrics",
                                        "objectives", "device_info", "parameters"};
    for (size_t k = 0; k < COUNT_OF(NAMES); k++)
        if (strcmp(column, NAMES[k]) == 0)
            return true;
    return false;
}

static json_t *cell_json(struct database *database, sqlite3_stmt *query, int column)
{
    const char *name = sqlite3_column_name(query, column);
    switch (sqlite3_column_type(query, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return strcmp(name, "maximize") == 0 ? json_boolean(sqlite3_column_int(query, column))
                                             : json_integer(sqlite3_column_int64(query, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(query, column));
    default:
        return holds_json(name) ? column_json(database, query, column)
                                : json_string(column_text(query, column));
    }
}

static json_t *rows_json(struct database *database, sqlite3_stmt *query, struct error *error)
{
    json_t *rows = json_array();
    while (database_next(database, query)) {
        json_t *row = json_object();
        for (int k = 0; k < sqlite3_column_count(query); k++)
            json_object_set_new(row, sqlite3_column_name(query, k), cell_json(database, query, k));
        json_array_append_new(rows, row);
    }
    if (database_check(database, error))
        return rows;
    json_decref(rows);
    return NULL;
}

/* Of a query for the `kind` of thing that has this id. */
static json_t *one_row_json(struct database *database, sqlite3_stmt *query, const char *kind,
                            int64_t id, struct error *error)
{
    json_t *rows = rows_json(database, query, error);
    json_t *row = json_incref(json_array_get(rows, 0));
    if (rows && !row)
        error_format(error, ERROR_MACHINE, "the database %s has no %s %lld", database->path, kind,
                     (long long)id);
    json_decref(rows);
    return row;
}

json_t *store_row_json(struct store *store, int64_t measurement, struct error *error)
{
    sqlite3_stmt *query = database_query(store->database, "SELECT * FROM kt_row WHERE id = ?",
                                         WITH(SQL_INTEGER(measurement)));
    return one_row_json(store->database, query, "measurement", measurement, error);
}

#define DECLARED_NAMES(kind)                                                                       \
    "(SELECT json_group_array(name) FROM (SELECT name FROM kt_column WHERE revision_id = ?1"       \
    " AND kind = " kind " AND position IS NOT NULL ORDER BY position))"

json_t *store_describe(struct store *store, int64_t revision, struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT " DECLARED_NAMES("?2") " AS parameters, " DECLARED_NAMES(
            "?3") " AS metrics,"
                  " n.name, t.backend, t.device, r.device_info, t.problem, r.objective, r.maximize,"
                  " r.objectives FROM kt_revision AS r JOIN kt_target AS t ON t.id = r.target_id"
                  " JOIN kt_name AS n ON n.id = t.name_id WHERE r.id = ?1",
        WITH(SQL_INTEGER(revision), SQL_INTEGER(COLUMN_PARAMETER), SQL_INTEGER(COLUMN_METRIC)));
    return one_row_json(store->database, query, "revision", revision, error);
}
